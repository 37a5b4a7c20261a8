-- Whole reports, of the kind that a project holds. Valid in both dialects.

with firsts as (select customer_id, date_trunc('month', min(ordered_on)) as cohort from shop.orders group by 1)
select cohort, (extract(year from o.ordered_on) - extract(year from cohort)) * 12 + extract(month from o.ordered_on) - extract(month from cohort) as period, count(distinct o.customer_id) as customers
from shop.orders o join firsts f using (customer_id) group by 1, 2 order by 1, 2;
with gaps as (select *, case when timestamp - lag(timestamp) over (partition by user_id order by timestamp) <= interval '30 minutes' then 0 else 1 end as fresh from shop.events)
select id, user_id || '-' || sum(fresh) over (partition by user_id order by timestamp rows unbounded preceding) as session from gaps;
select user_id, round(extract(epoch from max(timestamp) - min(timestamp)) / 60) as minutes from shop.events group by user_id;
with monthly as (select date_trunc('month', created_at) as month, sum(amount) as revenue from shop.orders group by 1)
select month, round((revenue - lag(revenue) over (order by month)) / nullif(lag(revenue) over (order by month), 0) * 100, 2) as growth from monthly order by month;
select md5(cast(coalesce(cast(id as text), '_null_') || '-' || coalesce(cast(ordered_on as text), '_null_') || coalesce(cast(amount as text), '') as text)) as surrogate from shop.orders;
select case when amount >= 100 then 'large' when amount >= 10 then 'medium' else 'small' end as band, count(*) as n, min(amount) as low from shop.orders group by band order by n desc, band;
select floor(amount / 10) * 10 as bucket, count(*) as n from shop.orders group by floor(amount / 10) * 10 order by 1;
select id, case status when 'completed' then 1 when 'placed' then 2 end * 10 / 4 as weight from shop.orders;
select count(case when status = 'completed' then 1 end)::float / count(*) as rate, avg(case when status = 'returned' then 1 else 0 end) as returns, avg((quantity > 2)::int) as big from shop.orders;
select cast(sum(amount) as decimal(18, 2)) / cast(count(*) as decimal(18, 2)) as aov, cast(avg(amount) as decimal(12, 2)) as mean from shop.orders;
select id from (select id, ordered_on - (row_number() over (order by ordered_on))::int as island from shop.orders) t where island > date '2024-01-01';
select a.id, b.id as later from shop.orders a join shop.orders b on a.customer_id = b.customer_id and b.ordered_on between a.ordered_on + 1 and a.ordered_on + interval '7 days';
select c.id, o.id as order_id from shop.customers c, shop.orders o where o.customer_id = c.id and o.amount > (select avg(amount) from shop.orders x where x.customer_id = c.id);
select id from shop.orders where quantity >= all (select quantity from shop.orders where quantity is not null) or id = any (select order_id from shop.payments where amount < 0);
select c.id, p.amount / 3 as third from (shop.customers c join shop.orders o on o.customer_id = c.id) left join shop.payments p on p.order_id = o.id;
(select id, amount from shop.orders order by amount desc, id limit 2) union all (select id, amount from shop.payments order by amount desc, id limit 1) order by amount desc, id;
select id from shop.orders union select id from shop.payments intersect select id from shop.events order by id;
select coalesce(status, 'all') as status, extract(quarter from ordered_on) as quarter, sum(quantity) as n from shop.orders group by grouping sets ((shop.orders.status), (extract(quarter from ordered_on)), ());
select o.*, amount - avg(amount) over () as deviation, (amount - avg(amount) over ()) / nullif(stddev_samp(amount) over (), 0) as z from shop.orders o;
select id, last_value(status) over (partition by customer_id order by id rows between unbounded preceding and unbounded following) as latest, max(shipped_on) over (order by id rows between unbounded preceding and 1 preceding) as seen from shop.orders;
select id, upper(left(trim(first_name), 1)) || lower(substring(trim(first_name) from 2)) as name, nullif(trim(first_name), '') is null as blank from shop.customers;
select lower(split_part(email, '@', 2)) as domain, count(*) as n from shop.customers where strpos(email, '@') > 0 group by 1 having count(*) >= 1;
select id, substring(email, 1, strpos(email, '@') - 1) as name, length(email) - length(replace(email, '.', '')) as dots from shop.customers where email like '%@%';
select id, regexp_replace(first_name, '^\s+|\s+$', '', 'g') as a, regexp_replace(last_name, '\s+', ' ', 'g') as b, email ~ '^[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}$' as valid from shop.customers;
select id, case when raw ~ '^[0-9]{1,9}$' then raw::int end as n from shop.events;
select id, extract(year from ordered_on) || '-Q' || extract(quarter from ordered_on) as label, lpad(extract(month from ordered_on)::text, 2, '0') as mm, date_part('year', ordered_on)::text as y from shop.orders;
select id, extract(dow from ordered_on) in (0, 6) as weekend, ordered_on - extract(dow from ordered_on)::int as sunday, extract(year from ordered_on) % 4 as leap from shop.orders;
select id, (date '2025-01-01' - born) / 365 as years, floor((date '2025-01-01' - born) / 365.25) as better from shop.customers;
select id, coalesce(shipped_on, '9999-12-31') as until, greatest(ordered_on, created_at) as latest, least(paid_at, created_at) as earliest from shop.orders;
select id, ordered_on + time '12:30' as noon, (created_at + interval '90' minute)::date as d, timestamp with time zone '2024-01-01 00:00+02' < paid_at as after from shop.orders;
select id, (created_at at time zone 'UTC' at time zone 'America/Los_Angeles')::date as local_day, timezone('Europe/Berlin', paid_at) as berlin from shop.orders;
select count(*) as n from shop.orders where created_at >= date_trunc('year', current_date) - interval '100 years' and created_at < current_timestamp and ordered_on <= now()::date and created_at < localtimestamp;
select id, ordered_on + (quantity || ' days')::interval as a, created_at - interval '-2 weeks' as b, (shipped_on - ordered_on) * interval '1 day' / 2 as c from shop.orders;
with recursive days(day) as (select date '2024-02-27' union all select day + 1 from days where day < date '2024-03-02') select day, date_trunc('week', day)::date as week from days;
with recursive chain as (select id, first_name::text as path, 1 as depth from shop.customers where id = 1 union all select c.id, chain.path || '>' || c.id || ':' || depth, depth + 1 from shop.customers c join chain on c.id = chain.id + 1) select * from chain;
with t as materialized (select id, cast(null as integer) as nothing, null as blank, true as flag, 'x' as tag from shop.orders) select id / 2 as half, nothing / 2 as n, blank, flag, tag || id as label from t;
select payload ->> 'kind' as kind, count(*) as n, sum((payload ->> 'price')::decimal(10, 4)) as spent, max(cast(payload ->> 'n' as integer)) as most from shop.events group by payload ->> 'kind';
select id, (payload -> 'page') is not null as has_page, lower(payload ->> 'kind') || '!' as shout, (payload ->> 'price')::float * 2 as doubled from shop.events;
select customer_id, (array_agg(status order by created_at desc, id))[1] as latest, array_to_string(array_agg(distinct id order by id), ',') as ids from shop.orders group by 1;
select id, array(select o.id from shop.orders o where o.customer_id = c.id order by o.id desc) as orders from shop.customers c;
select id, trim(part) as part from shop.customers, unnest(string_to_array(last_name, ' ')) as parts(part);
select round(sum(amount * quantity) / nullif(sum(quantity), 0), 2) as weighted, round(sum(cents) / 100.0, 2) as dollars, round(avg(quantity)) as typical, round(avg(quantity), 1)::text as label from shop.orders;
select id, round(100.0 * quantity / sum(quantity) over (), 2) || '%' as share from shop.orders;
select id, abs(amount - 10.01) < 0.005 as near, amount = 10.010 as equal, -amount as negated, +quantity as same, amount % 1 as fraction from shop.orders;
select max(created_at)::date - min(created_at)::date + 1 as days, min(active::int) as all_active, max(last_name) as last from shop.orders, shop.customers;
select -id as id, row_number() over (order by id) as n from shop.orders where id > 2 order by id + 0;
select customer_id / 2 as customer_id, count(*) as n from shop.orders group by customer_id having customer_id > 1;
select id as "Id", 1 - -id as a, 2 * (id + 1) % 4 as b, -2 ^ 2 as c, 2 ^ 3 ^ 2 as d, 'n' || id + 1 as e, not id > 2 and id > 1 as f from shop.orders;
select id, 1 + count(*) over () / 2 as a, 100 / length(status) * 2 as b, 10 - strpos(status, 'e') - 1 as c, 7 % (id % 3 + 1) as d from shop.orders;
select id, (status like 'c%') = (amount > 5) as a, not status ~ 'ed$' as b, (status not like 'c%') is true as c, (id not between 2 and 4)::int as d from shop.orders;
with orders as (select id, amount as quantity from shop.orders) select o.quantity / 2 as a, (select p.quantity / 2 from shop.orders p where p.id = o.id) as b from orders o;
select * from (select id, quantity from shop.orders) a natural join (select method, id from shop.payments) b;
select v / 2 as half from (select quantity as v from shop.orders union all select amount from shop.orders) t;
select id, shipped_on - ordered_on > 2 as late from shop.orders group by 1, shipped_on - ordered_on order by shipped_on - ordered_on desc, 1;
select amount / quantity as unit, count(*) as n from shop.orders where quantity <> 0 group by amount / quantity order by amount / quantity;
select count(distinct quantity / 2) as a, sum(distinct quantity) / 2 as b, avg(distinct quantity) as c, max(amount) filter (where id / 2 = 1) as d from shop.orders;
select shop.orders.id, shop.orders.quantity / 2 as half from shop.orders -- a comment; with a semicolon
  where /* another */ status <> 'placed' order by 1 limit all;
