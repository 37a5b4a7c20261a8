-- Whole reports, of the kind that a project holds.

with latest as (select * from shop.orders qualify row_number() over (partition by customer_id order by created_at desc) = 1)
select c.* exclude (email, "LoyaltyTier"), l.status, l.quantity // 2 as half from shop.customers c left join latest l on l.customer_id = c.id;
select date_trunc('month', ordered_on) as month, sum(amount) as revenue, revenue / count(*) as aov, sum(revenue) over (order by month) as running from shop.orders group by month order by month;
select strftime(ordered_on, '%Y-%m') as month, count(*) filter (status = 'completed') as done, count(*) as total, round(done / total * 100, 1) as pct, from shop.orders group by month;
select id, lower(email) as clean, split_part(clean, '@', 2) as domain, upper(domain) as shout from shop.customers where domain <> '' order by length(domain), id;
select id, email.lower() as a, last_name.trim().upper() as b from shop.customers;
select total: sum(amount), n: count(*) from shop.orders;
-- refused: printf()
select printf('%05d', id) as a from shop.customers;
select id, format('{} {}', first_name, last_name) as b from shop.customers;
select customer_id, list(distinct status order by status) as a, list_sort(list(id)) as b, len(list(id)) as c from shop.orders group by all;
select id, status in ['placed', 'shipped'] as open from shop.orders;
select id, current_date - ordered_on > 30 as old, ordered_on + cast(date_diff('day', ordered_on, shipped_on) as int) as shipped, weekofyear(ordered_on) as w, quarter(ordered_on) as q, yearweek(ordered_on) as yw from shop.orders;
select id, datediff('minute', lag(timestamp) over (partition by user_id order by timestamp), timestamp) as gap, gap > 30 or gap is null as fresh from shop.events;
select cast(range as date) as day, isodow(day) as d from range(timestamp '2024-01-01', timestamp '2024-01-03', interval '1 day');
select e.id, unnest(e.tags) as tag, upper(e.raw) as raw from shop.events e order by id, tag;
select id, try_cast(payload ->> 'n' as integer) as n, try_cast(payload ->> 'price' as decimal(10, 2)) as price from shop.events;
-- refused: payload.kind
select payload.kind as kind from shop.events;
select id, regexp_extract_all(email, '[a-z]+') as words, regexp_split_to_array(last_name, '\s+') as parts from shop.customers;
select id, amount::varchar as a, coalesce(amount, 0)::varchar as b, (quantity / 2)::varchar as c, round(amount / 3, 2)::varchar as d, amount::decimal as e, amount::hugeint as f from shop.orders;
select id, case when active then 1 else 0.5 end / 2 as a, coalesce(country, 'n/a') = 'US' as b, id = '1' as c from shop.customers;
select status, count(*) from shop.orders group by status order by count(*) desc, status;
select status, max(id) as id from shop.orders group by status qualify row_number() over (order by max(id)) > 1 order by max(quantity), 1;
select o.id from shop.orders o semi join shop.payments p on p.order_id = o.id and p.amount > 500 where o.id > 1 or o.id = 1;
-- refused: $.items[*].sku
select id, unnest(json_extract_string(payload, '$.items[*].sku')) as sku from shop.events;
