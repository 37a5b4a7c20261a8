-- Friendly SQL
from shop.payments;
select * exclude (payload, tags) from shop.events;
select p.* replace (p.amount / 100 as amount) rename (method as kind), o.status from shop.payments p join shop.orders o on o.id = p.order_id;
select status, year(ordered_on) as y, 'x' as tag, count() as n from shop.orders group by all order by all;
select status, amount from shop.orders order by all desc;
select id, amount * rate as tax, amount + tax as gross, gross / 2 as half, tax as again from shop.orders where gross > 5;
select id, amount * 2 as amount, amount + 1 as next from shop.orders where amount < 11;
select customer_id, sum(amount) as amount, count(*) as n from shop.orders group by 1 having amount > 5 and n > 0 order by n * -1, 1;
select * from shop.orders qualify row_number() over (partition by customer_id order by amount desc, id) = 1;
select id, rank() over (order by quantity desc) as r from shop.orders qualify r <= 3 order by created_at desc limit 2;
select distinct status from shop.orders qualify count(*) over (partition by status) > 1 order by status;
select customer_id as who, sum(amount) as total from shop.orders group by who qualify rank() over (order by total desc) <= 2;
select distinct on (customer_id) customer_id, id from shop.orders order by amount desc, id;
select id, status from shop.orders union all by name select method as status, amount, id from shop.payments;
select c.id from shop.customers c anti join shop.orders o on o.customer_id = c.id;
select n from (select count(*) as n from shop.orders);
select col0 + col1 as s from (values (1, 2));
select loyaltytier as tier, "FIRST_NAME" from shop.customers where LoyaltyTier is not null;
with "Totals" as (select id as "OrderId" from shop.orders) select t.orderid from totals "T";
select user from (select id as user from shop.customers);

-- Numbers
select id, quantity // 2 as a, amount // 2 as b, cents // 7 as c, quantity ** 2 as d from shop.orders;
select sum(cents) // 7 as a, sum(quantity) // count(*) as b, sum(quantity > 2) as c, count_if(amount > 5) as d from shop.orders;
select id, amount / quantity as a, quantity / 0 as b, sqrt(quantity) as c, ln(quantity) as d from shop.orders;
select id, round(score, 2) as a, round(score / 4, 2) as b, round(score * 10, -1) as c, trunc(score, 1) as d from shop.customers;
select id, try_cast(raw as int) as a, try_cast(raw as double) as b, try_cast(raw as decimal(4, 1)) as c, try_cast(raw as bigint) as d from shop.events;
select id, '2.5'::int as a, active::bigint as b, score::boolean as c, if(active, 'y', 'n') as d, ifnull(country, '?') as e from shop.customers;
select median(amount) as a, median(quantity) as b, quantile_cont(amount, 0.3) as c, quantile_disc(status, 0.5) as d from shop.orders;
select customer_id, arg_max(status, amount) as a, min_by(id, quantity) as b, first(status order by id desc) as c, last(amount order by id) as d, any_value(status order by id desc) as e from shop.orders group by 1;
select list(id order by id desc) filter (id > 5) as a, string_agg(id order by id) as b, group_concat(amount, ';' order by id) as c from shop.orders;

-- Dates
select id, date_diff('day', ordered_on, shipped_on) as d, date_diff('week', ordered_on, shipped_on) as w, datediff('month', ordered_on, shipped_on) as m, date_diff('quarter', ordered_on, shipped_on) as q, date_diff('year', shipped_on, ordered_on) as y from shop.orders;
select id, date_diff('hour', created_at, paid_at) as h, date_diff('second', created_at, paid_at) as s, date_sub('day', created_at, paid_at) as d from shop.orders;
select id, year(ordered_on) * 100 + month(ordered_on) as a, dayofweek(ordered_on) as b, hour(ordered_on) as c, dayname(ordered_on) as d, monthname(created_at) as e, last_day(ordered_on) as f from shop.orders;
select id, strftime(created_at, '%Y-%m-%dT%H:%M:%S.%g') as a, strftime(ordered_on, '%A %-d %B, week %V') as b, strftime('%y%m%d%%', ordered_on) as c from shop.orders;
select strptime('05/03/2024 14:07', '%d/%m/%Y %H:%M') as a, strptime('20240305', '%Y%m%d')::date as b;
select id, ordered_on + interval 7 day as a, ordered_on + interval (quantity) month as b, date_add(ordered_on, interval 1 quarter) as c, created_at - to_days(id) as d from shop.orders;
select id, time_bucket(interval 15 minute, created_at) as a, time_bucket(interval '1 week', ordered_on) as b, epoch_ms(created_at) as c, epoch_ms(cents) as d, epoch(ordered_on) as e from shop.orders;
select make_date(year(ordered_on), month(ordered_on), 1) as a, today() > ordered_on as b from shop.orders;
select * from range(3);
select range as day from range(date '2024-01-01', date '2024-01-04', interval 1 day);
select unnest(range(5, 0, -2)) as n, generate_series(1, 3) as l;

-- Strings
select id, contains(email, '.com') as a, ends_with(email, '.org') as b, email ^@ 'ann' as c, len(email) as d, instr(email, '@') as e from shop.customers;
select id, regexp_extract(email, '@(\w+)', 1) as a, regexp_extract(email, '\d+') as b, regexp_matches(email, 'EXAMPLE', 'i') as c, regexp_full_match(email, '.*com') as d, email similar to 'ann.*' as e from shop.customers;
select id, email[1] as a, email[2:4] as b, email[-3:] as c, substring(email, 5, -2) as d, sha256(email) as e from shop.customers;
select id, string_split(email, '.')[-1] as a, len(string_split(last_name, ' ')) as b, coalesce(score, 0) || '' as c from shop.customers;

-- JSON and lists
select id, payload ->> '$.page.path' as a, json_extract_string(payload, '$.items[1].sku') as b, json_extract(payload, '$.n')::int as c, json_exists(payload, '$.n') as d from shop.events;
select id, json_array_length(payload, '$.items') as a, json_object('id', id, 'raw', raw) as b from shop.events;
select id, list_contains(tags, 'a') as a, len(tags) as b, tags[:-2] as c, [id, 2][1] as d from shop.events;

-- refused: ASOF JOIN
select e.id from shop.events e asof join shop.orders o on e.timestamp >= o.created_at;
-- refused: IGNORE NULLS
select last_value(amount ignore nulls) over (order by id) as a from shop.orders;
-- refused: PIVOT
pivot shop.payments on method using sum(amount);
-- refused: STRUCT
select {'a': id} as a from shop.orders;
-- refused: list_transform()
select list_transform(tags, lambda t: upper(t)) as a from shop.events;
-- refused: try a cast to a date
select try_cast(raw as date) as a from shop.events;
-- refused: MEDIAN(amount) OVER
select median(amount) over () as a from shop.orders;
-- refused: %U
select strftime(ordered_on, '%U') as a from shop.orders;
-- refused: hash()
select hash(id) as a from shop.orders;
-- refused: remainder of floating-point
select score % 2 as a from shop.customers;
-- refused: columns()
select columns('.*_on') from shop.orders;
-- refused: PERCENT
select id from shop.orders limit 10 percent;
-- refused: drawn twice
select 1 / random() as r;

-- Spellings that are easily misread
select list(id order by id desc)[1] as a, min(id > 1) as b, max(id > 1) as c from shop.orders;
select (id || ' days')::interval c from shop.orders;
-- refused: DISTINCT over a window
select count(distinct status) over () as n from shop.orders;
