"""Files with the quirks of those that Tee for Transform exports."""

import json

LIBRARY = {
    "ots_version": "0.1.0",
    "test_library_version": "1.0",
    "generic_tests": {
        "at_least": {
            "type": "sql",
            "level": "table",
            "sql": "select 1 from @table_name having count(*) < @n",
            "parameters": [],
        }
    },
}
EMPTY = {
    "ots_version": "0.1.0",
    "module_name": "none",
    "target": {"database": "shop", "schema": "x"},
    "transformations": [],
}
MODULE = """
ots_version: 0.1.0
module_name: shop.mart
test_library_path: shop_tests.ots.json
target: {database: shop, schema: mart, sql_dialect: duckdb}
transformations:
- transformation_id: mart.summary
  description: '{{ doc("summary") }}'
  transformation_type: sql
  code:
    sql:
      original_sql: SELECT 1
      resolved_sql: WITH people AS (SELECT * FROM users) SELECT count(*) AS n, max(day) AS last FROM people
      operation_type: select
      source_tables: [people, users, users, summary]
      source_functions: ['*', n, 'CAST(day AS DATE)', 'a."b', '']
  schema:
    columns:
    - {name: n, datatype: string, description: null}
    - {name: absent, datatype: number, description: null}
    partitioning: []
  materialization: &id001
    type: table
  tests: {table: [{name: at_least, params: {n: 1}}]}
  metadata: {file_path: models/summary.sql}
- transformation_id: mart.users
  description: null
  code:
    sql:
      resolved_sql: SELECT id, day, mart.share(id, 4) AS share FROM users
        UNION ALL SELECT id + 2, day, 0 FROM shop.users
      source_tables: [users, summary]
      source_functions: [share, id]
  schema: null
  materialization: *id001
- transformation_id: mart.recent
  code: {sql: {resolved_sql: SELECT * FROM shop.users, source_tables: [users]}}
  materialization: {type: incremental, incremental_details: {strategy: append, filter_condition: day >= auto}}
functions:
- function_id: mart.share
  function_type: scalar
  language: sql
  parameters: [{name: part, type: DOUBLE, mode: IN, default: null}, {name: whole, type: DOUBLE}]
  code:
    generic_sql: |
      -- A part of a whole, in percent
      CREATE OR REPLACE FUNCTION share(part DOUBLE, whole DOUBLE) RETURNS DOUBLE AS $$ part / whole * 100 $$;
    database_specific: {}
  dependencies: {tables: [], functions: [cast]}
"""


def test_an_export_builds(site):
    site.write("out/shop_tests.ots.json", json.dumps(LIBRARY, indent="\t"))
    site.write("out/none.ots.json", json.dumps(EMPTY))
    site.write("out/shop__mart.ots.yaml", MODULE)
    site.write("seeds/users.csv", "id,day\n1,2024-01-01\n2,2024-01-02\n")
    for _ in range(2):
        result = site.build()
    assert site.rows("mart.summary", "n") == [(4,)]
    assert site.rows("mart.users", "id, share") == [(1, 25), (2, 50), (3, 0), (4, 0)]
    assert site.rows("mart.recent", "id") == [(1,), (2,)]
    assert [warning.location.line for warning in result.warnings] == [19, 20]
