ots_version: "0.2.1"
module_name: marts
module_description: What the shop's reports read.
tags: [marts]
test_library_path: ../tests/library.ots.yaml

target: {database: shop, schema: marts, sql_dialect: postgres}

singular_tests:
  revenue_adds_up:
    type: sql
    level: table
    description: Customers' revenue is that of the orders that were not returned.
    target_transformation: marts.customers
    sql: |
      select 1
      where (select sum(revenue) from marts.customers)
         <> (select sum(amount) from marts.orders where status <> 'returned')

functions:
  - function_id: marts.tier
    description: A customer's tier, by the number of orders.
    function_type: scalar
    language: sql
    deterministic: true
    code:
      generic_sql: |
        create function tier(orders bigint) returns text as $$
          select case when orders >= @loyal_from then 'loyal' when orders > 0 then 'active' else 'new' end
        $$

transformations:
  - transformation_id: marts.orders
    description: One row for each order, updated when the order changes.
    code:
      sql:
        original_sql: |
          select o.order_id, o.customer_id, o.placed_on, o.status, sum(l.amount) as amount
          from staging.orders o
          join staging.order_lines l using (order_id)
          group by o.order_id, o.customer_id, o.placed_on, o.status
    schema:
      indexes:
        - columns: [customer_id]
    materialization:
      type: incremental
      incremental_details:
        strategy: merge
        merge_key: [order_id]
        on_schema_change: append_new_columns
    tests:
      columns:
        order_id: [not_null, unique]
        amount: [at_least]

  - transformation_id: marts.customers
    description: One row for each customer.
    code:
      sql:
        original_sql: |
          select c.customer_id, c.name, count(o.order_id) as orders, coalesce(sum(o.amount), 0) as revenue,
                 tier(count(o.order_id)) as tier
          from staging.customers c
          left join marts.orders o on o.customer_id = c.customer_id and o.status <> 'returned'
          group by c.customer_id, c.name
          order by c.customer_id
    schema:
      columns:
        - {name: customer_id, datatype: number}
        - {name: revenue, datatype: number, description: Paid for the orders that were kept.}
    materialization: {type: table}
    tests:
      columns:
        customer_id: [not_null, unique]
      table: [row_count_gt_0, revenue_adds_up]

  - transformation_id: marts.order_log
    description: Each order as we first saw it.
    code:
      sql:
        original_sql: select order_id, placed_at, status from staging.orders
    materialization:
      type: incremental
      incremental_details:
        strategy: append
        filter_condition: placed_at >= '@since' # with no value, the newest placed_at in the table
    tests:
      columns:
        order_id: [unique]

  - transformation_id: marts.daily_sales
    description: Sales by day. Each run works out the last two days again.
    code:
      sql:
        original_sql: |
          select placed_on, count(*) as orders, sum(amount) as revenue
          from marts.orders
          where status <> 'returned'
          group by placed_on
    materialization:
      type: incremental
      incremental_details:
        strategy: delete_insert
        filter_condition: placed_on >= '@since'
        delete_condition: placed_on >= '@since'
        x-lookback: 1 day
    tests:
      columns:
        placed_on: [not_null, unique]

  - transformation_id: marts.product_history
    description: Every price that a product has had. Change one in the seed and build again.
    code:
      sql:
        original_sql: select sku, name, category, price from raw.products
    materialization:
      type: scd2
      scd2_details:
        unique_key: [sku]
    tests:
      columns:
        sku: [not_null, unique]
