ots_version: "0.2.1"
module_name: staging
module_description: The raw files, renamed and tidied.
tags: [staging]
test_library_path: ../tests/library.ots.yaml

target: {database: shop, schema: staging, sql_dialect: postgres}

transformations:
  - transformation_id: staging.customers
    code:
      sql:
        original_sql: select id as customer_id, name, lower(email) as email, city, joined_on from raw.customers
    materialization: {type: view}
    tests:
      columns:
        customer_id: [not_null, unique]
        email:
          - unique
          - {name: not_null, severity: warning} # one customer has none, so every build warns

  - transformation_id: staging.orders
    code:
      sql:
        original_sql: |
          select id as order_id, customer_id, placed_at, placed_at::date as placed_on, status
          from raw.orders
    materialization: {type: view}
    tests:
      columns:
        order_id: [not_null, unique]
        customer_id:
          - {name: relationships, params: {to: staging.customers, field: customer_id}}
        status:
          - {name: accepted_values, params: {values: [placed, shipped, returned]}}

  - transformation_id: staging.order_lines
    code:
      sql:
        original_sql: select order_id, sku, quantity, quantity * unit_price as amount from raw.order_lines
    materialization: {type: view}
    tests:
      columns:
        quantity:
          - {name: at_least, params: {minimum: 1}}
        sku:
          - {name: relationships, params: {to: raw.products, field: sku}}
      table:
        - {name: unique, params: {columns: [order_id, sku]}}
