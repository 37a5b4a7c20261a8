create schema shop;
create table shop.customers (
    id integer, first_name text, last_name text, email text, country varchar(2), active boolean,
    born date, score double precision, "LoyaltyTier" text
);
insert into shop.customers values
    (1, 'Ann', 'Lee', 'ann@example.com', 'US', true, '1990-02-28', 2.5, 'gold'),
    (2, 'bob', 'O''Hara', 'Bob.OHara@Example.org', 'GB', false, '1984-12-31', 3.5, null),
    (3, 'Chloé', null, null, 'FR', true, '2000-02-29', null, 'silver'),
    (4, '  Dev ', 'van der berg', 'dev_01@mail.example.com', null, null, null, -0.5, 'gold'),
    (5, 'Eve', 'Lee', 'not an email', 'US', true, '1969-07-20', 10, 'bronze'),
    (6, '', 'a\b 100%', 'x+y@z.io', 'DE', false, '2010-01-01', 1.005, null);
create table shop.orders (
    id integer, customer_id integer, status text, amount decimal(10, 2), rate decimal(6, 4), quantity integer,
    cents bigint, ordered_on date, shipped_on date, created_at timestamp, paid_at timestamptz
);
insert into shop.orders values
    (1, 1, 'completed', 10.01, 0.0825, 7, 1001, '2023-12-31', '2024-01-03', '2023-12-31 23:59:59.5', '2024-01-01 00:30:00+00'),
    (2, 1, 'returned', 2.01, 0.2000, 2, 250, '2024-01-01', '2024-01-01', '2024-01-01 00:00:00', null),
    (3, 2, 'completed', 1234567.89, 0.0000, 3, 123456789012, '2024-01-31', '2024-03-01', '2024-01-31 12:30:45.123456', '2024-03-10 07:15:00+00'),
    (4, 2, 'placed', null, null, 0, null, '2024-02-29', null, '2024-02-29 08:05:09', null),
    (5, 3, 'completed', -7.50, 0.0550, -7, -750, '2024-03-03', '2024-03-04', '2024-03-03 17:45:00', '2024-07-01 22:00:00+00'),
    (6, 3, null, 0.00, 0.1250, null, 0, '2024-03-04', '2024-03-18', null, '2024-11-03 05:59:59+00'),
    (7, 5, 'shipped', 99.99, 0.0725, 12, 9999, '2024-12-30', '2025-01-02', '2024-12-30 06:00:00', '2024-12-31 23:00:00+00'),
    (8, null, 'placed', 0.50, 0.0010, 1, 50, null, null, '2025-06-15 13:00:01', null),
    (9, 1, 'completed', 10.02, 0.0825, 5, 1002, '2024-01-07', '2024-01-08', '2024-01-07 09:10:11', '2024-01-07 09:10:12+00');
create table shop.payments (method text, id integer, order_id integer, amount integer);
insert into shop.payments values
    ('card', 1, 1, 1000), ('coupon', 2, 1, 1), ('card', 3, 2, 250), ('transfer', 4, 3, 2599),
    ('card', 5, 5, -750), (null, 6, 7, 9999), ('coupon', 7, 99, null);
create table shop.events (id integer, user_id integer, timestamp timestamp, payload json, tags text[], raw text);
insert into shop.events values
    (1, 1, '2024-01-01 10:00:00', '{"kind": "click", "n": 3, "price": 9.95, "ok": true, "page": {"path": "/a"}, "items": [1, 2, 3]}', array['a', 'b'], '42'),
    (2, 1, '2024-01-01 10:20:00', '{"kind": "view", "n": null, "price": "0.1234", "a.b": "dotted", "items": []}', array['b', null, 'c'], ' 7.5 '),
    (3, 1, '2024-01-01 12:00:00', '{"kind": "buy", "n": 10, "ok": false, "items": [{"sku": "x"}, {"sku": "y"}]}', cast(array[] as text[]), 'n/a'),
    (4, 2, '2024-01-02 00:00:00', null, null, null),
    (5, 2, '2024-01-02 00:29:59', '{"items": [5]}', array['z'], '99999999999');
