-- Whole reports, of the kind that a project holds.

select to_char(created_at, 'YYYY-MM') as month, to_char(sum(amount), 'FM$999,999,990.00') as revenue, to_char(avg(rate) * 100, '990.0') || '%' as rate from shop.orders group by 1 order by 1;
select id, to_char(ordered_on, 'FMMonth FMDD, YYYY') as a, trim(to_char(ordered_on, 'Day')) as b, to_char(created_at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"') as c, to_char(id, 'FM0000') as d from shop.orders;
select id, date_part('day', paid_at - created_at) * 24 + date_part('hour', paid_at - created_at) as hours, date_part('year', age(born)) > 5 as grown from shop.orders join shop.customers using (id);
select round(percentile_cont(0.25) within group (order by amount desc)::numeric, 2) as q, percentile_disc(0.25) within group (order by ordered_on desc) as d, percentile_cont(0.5) within group (order by quantity) filter (where quantity > 0) as m from shop.orders;
select day::date, coalesce(sum(amount), 0) as revenue from generate_series((select min(ordered_on) from shop.orders), date '2024-01-03', '1 day'::interval) as day left join shop.orders on ordered_on = day group by day order by day;
select id, format('%s <%s>', first_name, email) as a from shop.customers;
-- refused: OVERLAY
select overlay(email placing '***' from 2 for 3) as a from shop.customers;
select id, regexp_split_to_table(last_name, '\s+') as word from shop.customers;
select id, regexp_split_to_array(email, '[@.]') as parts from shop.customers;
select id, tags @> array['a'] as a, tags && array['c', 'z'] as b from shop.events;
select id, string_agg(key, ',' order by key) as keys from shop.events, json_object_keys(payload) as key group by id;
select id, make_date(extract(year from ordered_on)::int, 1, 1) as jan, date_trunc('day', paid_at at time zone 'Asia/Kolkata') as day, extract(epoch from created_at)::bigint as unix from shop.orders;
select id, amount::numeric / quantity::numeric as a, cast(quantity as decimal) / 3 as b, (quantity::numeric / 8)::numeric(10, 2) as c, ceil(quantity::numeric / 5)::int as d from shop.orders where quantity <> 0;
-- refused: width_bucket()
select id, width_bucket(amount, 0, 100, 4) as bucket from shop.orders;
-- refused: array is written as a string
select id from shop.orders where status = any ('{placed,shipped}');
-- refused: jsonb_object_agg()
select jsonb_object_agg(id, status) as statuses from shop.orders;
-- refused: JSON prints differently
select id, (payload::jsonb -> 'n')::text as n from shop.events where false;
select id, num_nulls(amount, status, shipped_on) as missing, num_nonnulls(amount, status) as present from shop.orders;
-- refused: encode()
select id, encode(sha256(email::bytea), 'hex') as digest from shop.customers where id = 1;
