ots_version: "0.2.1"
description: Tests that any module of the shop may use.

generic_tests:
  at_least:
    type: sql
    level: column
    description: No value is below a minimum.
    sql: select * from @table_name where @column_name < @minimum
    parameters:
      minimum: {type: number, default: 0}
