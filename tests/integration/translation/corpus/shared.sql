-- Valid in both dialects, often with different answers, so each runs in both directions.

-- The specification's examples
select id, first_name, email from shop.customers where active = true;
SELECT 1 as violation FROM shop.orders GROUP BY 1 HAVING COUNT(*) < 10;
SELECT 1 as violation FROM (select * from shop.orders where false) o GROUP BY 1 HAVING COUNT(*) < 10;
SELECT id, email FROM shop.customers WHERE email NOT LIKE '%@%.%';
select id from shop.orders where ordered_on < CURRENT_DATE - INTERVAL '7' DAY;
SELECT id, timestamp, user_id FROM shop.events WHERE timestamp >= '2024-01-01 11:00';
select id from shop.orders where cast(created_at as date) = '2024-01-31';
select case when quantity = 0 or quantity is null then null else (amount / quantity) * 100.0 end as pct from shop.orders;

-- A jaffle shop
with source as (select * from shop.payments), renamed as (select id as payment_id, order_id, method, amount / 100 as amount from source) select * from renamed;
with customer_orders as (select customer_id, min(ordered_on) as first_order, max(ordered_on) as most_recent_order, count(id) as number_of_orders from shop.orders group by customer_id),
customer_payments as (select orders.customer_id, sum(payments.amount) as total_amount from shop.payments left join shop.orders on payments.order_id = orders.id group by orders.customer_id)
select customers.id, customer_orders.first_order, customer_orders.most_recent_order, customer_orders.number_of_orders, customer_payments.total_amount / number_of_orders as per_order
from shop.customers left join customer_orders on customers.id = customer_orders.customer_id left join customer_payments on customers.id = customer_payments.customer_id;
select order_id, sum(case when method = 'card' then amount else 0 end) as card_amount, sum(amount) as total from shop.payments group by order_id;

-- Division and numbers
select 7 / 2 as a, -7 / 2 as b, 7 / 2.0 as c, 7 % 2 as d, -7 % 2 as e, 7.5 % 2 as f;
select id, quantity / 2 as half, cents / 100 as whole, cents / 100.0 as exact from shop.orders;
select id, amount / nullif(quantity, 0) as unit from shop.orders;
select id, cents / quantity as unit from shop.orders;
select id from shop.orders where quantity <> 0 and amount / quantity > 1;
select sum(quantity) / count(*) as a, sum(cents) / count(*) as b, sum(amount) / count(*) as c from shop.orders;
select 100 * count(*) filter (where status = 'completed') / count(*) as pct from shop.orders;
select round(100.0 * count(shipped_on) / count(*), 1) as pct from shop.orders;
select customer_id, round(avg(amount), 2) as mean from shop.orders group by 1;
select id, round(amount / 2, 2) as half from shop.orders;
select id, 10 * quantity / 4 * 4 as a, quantity / 4 / 2 as b, 100 / (quantity + 20) as c, -quantity / 3 as d from shop.orders;
select id, amount * rate as tax, amount * (1 - rate) as net, round(amount * rate, 2) as rounded from shop.orders;
select id, round(score) as r, cast(score as integer) as i, floor(score) as f, ceil(score) as c, trunc(score) as t from shop.customers;
select id, round(amount) as r, cast(amount as integer) as i, floor(amount) as f, trunc(amount, 1) as t, round(amount, -1) as tens from shop.orders;
select id, cast(score as decimal(10, 2)) as d from shop.customers;
select id, (cents / 100.0)::int as dollars, floor(quantity / 2) as f, ceil(quantity / 2.0) as c from shop.orders;
select id, rate::numeric as r, quantity::numeric / 4 as q from shop.orders;
select id, round(score::numeric, 2) as s from shop.customers;
select id, quantity::float / 4 as a, quantity::real / 4 as b, quantity::double precision / 3 as c from shop.orders;
select id, abs(quantity) / 2 as a, sign(amount) / 2 as s, mod(quantity, 3) as m from shop.orders;
select id, power(quantity, 2) / 3 as p, quantity ^ 2 as q, sqrt(abs(amount)) as r, exp(rate) as e from shop.orders;
select id, ln(amount) as a, log(amount) as b, log(2, amount) as c from shop.orders where amount > 0;
select 1e3 / 7 as a, 2.5e0::int as b, 1.5e-2 as c;
select id, greatest(quantity, 3) as g, least(amount, rate, null) as l, coalesce(amount, 0) as c from shop.orders;
select customer_id, coalesce(sum(amount), sum(amount * rate), 0.125) as a, case when count(*) > 1 then sum(amount * rate) else 1.5 end as b from shop.orders where id <> 4 group by 1;
select amount * rate as v from shop.orders union all select quantity from shop.orders;
select (select sum(quantity) from shop.orders) / (select count(*) from shop.customers) as ratio;
select x / y as q from (select quantity as x, 2 as y from shop.orders) t;
select a / b as q from (values (7, 2), (9, 4)) as t(a, b);
with recursive n(i) as (select 100 union all select i - 30 from n where i > 10) select i / 8 as q from n;
select o.id, (select max(p.amount) / o.id from shop.payments p where p.order_id = o.id) as q from shop.orders o;
select id, active::int + 1 as a, id::boolean as b from shop.customers;

-- NULL order and sets
select id, amount from shop.orders order by amount, id;
select id, amount from shop.orders order by amount desc, id;
select id from shop.orders order by status desc nulls last, shipped_on nulls first, id limit 5 offset 1;
select id from shop.orders order by shipped_on desc, id fetch first 3 rows only;
select status from shop.orders union select method from shop.payments order by 1 desc;
select id from shop.customers except select customer_id from shop.orders;
select customer_id from shop.orders intersect all select user_id from shop.events;
select id from shop.customers where id not in (select customer_id from shop.orders);
select id from shop.orders where (customer_id, id) in (select customer_id, max(id) from shop.orders group by 1);
select id, status is distinct from 'placed' as a, status not in ('placed', 'shipped') as b, amount not between 1 and 50 as c from shop.orders;
select id, active is not true as a, (country not in ('US')) is null as b, not active as c from shop.customers;
select c.id from shop.customers c where not exists (select 1 from shop.orders o where o.customer_id = c.id);
select * from shop.payments join (select id as order_id, status from shop.orders) o using (order_id);
select * from shop.payments full join (select id as order_id, status from shop.orders) o using (order_id);
select c.id, last.amount from shop.customers c left join lateral (select amount from shop.orders o where o.customer_id = c.id order by amount desc limit 1) last on true;
select distinct on (customer_id) customer_id, id from shop.orders order by customer_id, amount desc, id;
select quantity::text from shop.orders order by quantity, id;
select status, customer_id, count(*) as n, grouping(status, customer_id) as g from shop.orders group by rollup (status, customer_id);
select count(distinct status) as a, count(distinct (customer_id, status)) as b from shop.orders;

-- Windows and aggregates
select id, row_number() over (order by amount desc, id) as n, rank() over (order by status desc) as r, dense_rank() over (order by status) as d from shop.orders;
select id, sum(quantity) over (partition by customer_id order by ordered_on desc) / 2 as running from shop.orders;
select id, avg(amount) over (order by id rows between 2 preceding and current row) as moving from shop.orders;
select id, amount - lag(amount) over w as change, lead(quantity, 2, 0) over w as later from shop.orders window w as (order by id);
select id, first_value(amount) over (partition by customer_id order by amount desc) as top, nth_value(id, 2) over (order by id) as second from shop.orders;
select id, ntile(4) over (order by id) / 2 as n, percent_rank() over (order by amount desc) as p, cume_dist() over (order by quantity) as c from shop.orders;
select id, count(*) over (order by ordered_on range between interval '7 days' preceding and current row) as week from shop.orders;
select status, sum(quantity) / sum(sum(quantity)) over () as share from shop.orders group by status;
select id, sum(quantity) filter (where quantity > 0) over (order by id) as a from shop.orders;
select customer_id, string_agg(status, ', ' order by amount desc, id) as s, array_agg(id order by shipped_on desc, id) as a from shop.orders group by 1;
select string_agg(distinct status, '|' order by status desc) as s from shop.orders;
select percentile_cont(0.5) within group (order by amount) as m, percentile_disc(0.9) within group (order by quantity) as p from shop.orders where id <> 3;
select customer_id, stddev(quantity) as s, var_pop(amount) as v, corr(amount, quantity) as c, bool_or(status = 'returned') as r from shop.orders group by 1;
select avg(quantity) as a, avg(shipped_on - ordered_on) as b, avg(paid_at - created_at) as c from shop.orders where id in (1, 9);

-- Dates
select id, shipped_on - ordered_on as days, (shipped_on - ordered_on) / 7 as weeks, ordered_on + 30 as due, ordered_on - 1 as eve from shop.orders;
select id, ordered_on + interval '1 month' as a, created_at - interval '1 year 2 days 03:00' as b, created_at + quantity * interval '1.5 hours' as c from shop.orders;
select id, date_trunc('month', ordered_on) as m, date_trunc('week', created_at) as w, date_trunc('quarter', paid_at) as q from shop.orders;
select date_trunc('month', ordered_on)::date as month, count(*) as n from shop.orders group by date_trunc('month', ordered_on)::date;
select id, extract(year from ordered_on) / 10 as y, extract(dow from ordered_on) as d, extract(isodow from ordered_on) as i, extract(week from ordered_on) as w, extract(doy from ordered_on) as o from shop.orders;
select id, extract(second from created_at) as s, extract(milliseconds from created_at) as ms, extract(epoch from created_at) as e, date_part('hour', paid_at) / 5 as h from shop.orders;
select id, extract(epoch from paid_at - created_at) / 3600 as hours, extract(day from paid_at - created_at) as days from shop.orders;
select id, extract(year from age(date '2024-02-28', born)) as years, age(timestamp '2024-03-01', born) as age from shop.customers;
select id, paid_at at time zone 'America/New_York' as a, created_at at time zone 'Europe/Paris' as b, ordered_on at time zone 'Asia/Tokyo' as c from shop.orders;
select id, created_at::date as d, created_at::time as t, date(paid_at) as p, make_date(2024, id, 1) as m, to_timestamp(cents) as e from shop.orders;
select id from shop.orders where created_at between '2024-01-01' and '2024-02-29' and created_at < now();
select (date_trunc('month', ordered_on) + interval '1 month' - interval '1 day')::date as month_end from shop.orders;
select d::date as day, count(o.id) as n from generate_series(date '2023-12-30', date '2024-01-02', interval '1 day') as g(d) left join shop.orders o on o.ordered_on = d::date group by 1;
select n / 2 as half from generate_series(1, 5) as g(n);
select * from generate_series(10, 1, -4) n;

-- Strings
select id, first_name || ' ' || last_name as a, concat(first_name, ' ', last_name) as b, concat_ws('-', country, last_name, id) as c from shop.customers;
select id, concat(active, score) as a, 'v' || score as b, active::text as c, born::text as d from shop.customers;
select id, amount::text as a, 'x' || created_at as b, paid_at::varchar as c, (amount * rate)::text as d, round(amount, 3)::text as e from shop.orders;
select id, lower(email) as l, upper(country) as u, length(first_name) / 2 as n, trim(first_name) as t, reverse(last_name) as r from shop.customers;
select id, trim(both 'e' from last_name) as a, ltrim(first_name) as b, trim(trailing from first_name) as c, trim(chr(160) || 'x ') as d from shop.customers;
select id, substring(email from 2 for 3) as a, substr(email, -3) as b, substring(email, 0, 3) as c, substr(email, id - 3, 4) as d from shop.customers;
select id, left(email, 3) as a, right(email, -3) as b, left(email, position('@' in email) - 1) as c, lpad(id::text, 3, '0') as d from shop.customers;
select id, split_part(email, '@', 2) as a, split_part(email, '.', -1) as b, split_part(email, '.', id) as c from shop.customers;
select id, replace(email, '.', '') as a, translate(last_name, 'ae', '4') as b, md5(email) as c, repeat('*', id) as d from shop.customers;
select id, email::varchar(5) as short from shop.customers;
select id, email like '%\_%' as a, last_name like '%\b%' as b, email ilike '%EXAMPLE%' as c, last_name like '%!%' escape '!' as d, 'a\b 100%' not like last_name as e from shop.customers;
select id, email ~ 'example' as a, email !~ '^[a-z]+@' as b, email ~* '\.ORG$' as c, E'a\nb' ~ 'a.b' as d from shop.customers;
select id, regexp_replace(email, '[aeiou]', '_') as a, regexp_replace(email, '[^a-z]+', '', 'g') as b, regexp_replace(email, '^(.*)@(.*)$', '\2:\1') as c from shop.customers;
select E'tab\there' as a, $$it's \n$$ as b, '5% :x' as c, 'back\' as d;
select "LoyaltyTier", count(*) as "Customers" from shop.customers group by "LoyaltyTier" order by "Customers" desc, 1;

-- JSON and arrays
select id, payload ->> 'kind' as kind, payload -> 'page' ->> 'path' as path, payload ->> 'n' as n, payload ->> 'a.b' as dotted from shop.events;
select id, (payload ->> 'n')::int / 2 as n, (payload ->> 'price')::numeric as price, (payload ->> 'ok')::boolean as ok from shop.events;
select id, payload -> 'items' -> 0 as first, payload -> 'items' -> -1 ->> 'sku' as sku, json_array_length(payload -> 'items') as n from shop.events;
select id, coalesce(payload -> 'page' ->> 'path', 'none') as path from shop.events where payload ->> 'kind' = 'click' or id = 4;
select id, tags[1] as a, tags[-1] as b, tags[2:3] as c, tags[id] as d, array_to_string(tags, '/') as e from shop.events;
select id, 'b' = any(tags) as a, 'q' <> all(tags) as b from shop.events;
select id, unnest(tags) as tag from shop.events;
select e.id, t.tag, t.n from shop.events e cross join unnest(e.tags) with ordinality as t(tag, n);
select e.id, t.tag from shop.events e left join lateral unnest(e.tags) as t(tag) on true;
select id, string_to_array(first_name, 'e') as parts, array[id, 1] || array[2] as joined from shop.customers;

-- refused: rows that hold a NULL
select id from shop.orders where (customer_id, status) = (1, 'placed');
-- refused: interval prints differently
select (paid_at - created_at)::text as a from shop.orders;
-- refused: not a string literal
select email ~ country as a from shop.customers;
-- refused: alternatives that can start alike
select regexp_replace(email, 'ex|example', '') as a from shop.customers;
-- refused: abbreviations and offsets
select paid_at at time zone 'CET' as a from shop.orders;
-- refused: can match an empty string
select regexp_replace(email, 'a*', '-', 'g') as a from shop.customers;
-- refused: a number in quotes
select id from shop.orders where amount >= '10.014';
-- refused: version()
select version() as a;
-- refused: century
select date_trunc('century', created_at) as a from shop.orders;
