"""Runs a query on a real warehouse, and gives rows that can be compared with another's."""

import json
import math
import re
import struct
from datetime import UTC, datetime
from decimal import Decimal

from psycopg.adapt import Loader
from sqlglot import exp

from ots_adapters.duckdb import from_postgres
from ots_adapters.postgres import from_duckdb
from ots_engine.translation import translate


class Warehouse:
    def __init__(self, connection):
        self.connection = connection

    def translate(self, sql, **options):
        return translate(sql, self.other, self.dialect, self.rules, self, **options)

    def columns(self, table):
        rows = self.connection.execute(self.describe.format(table=exp.table_name(table))).fetchall()
        return {name: exp.DataType.build(type_, dialect=self.dialect) for name, type_, *_ in rows}


class Postgres(Warehouse):
    dialect, other, rules = "postgres", "duckdb", from_duckdb.RULES
    describe = """select attname, format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = '{table}'::regclass and attnum > 0 order by attnum"""

    def run(self, sql):
        cursor = self.connection.cursor()
        cursor.adapters.register_loader("interval", IntervalLoader)
        cursor.adapters.register_loader("float4", RealLoader)
        cursor.execute(sql)
        return [column.name for column in cursor.description], cursor.fetchall()


class DuckDB(Warehouse):
    dialect, other, rules = "duckdb", "postgres", from_postgres.RULES
    describe = "describe {table}"

    def run(self, sql):
        """DuckDB's driver leaves JSON as text, and needs pytz for time zones, so both are read here."""
        relation = self.connection.sql(sql)
        readers = [_READERS.get(str(type_)) for type_ in relation.types]
        columns = (f"#{n}::text" if reader else f"#{n}" for n, reader in enumerate(readers, 1))
        rows = [
            tuple(read(value) if read and value else value for read, value in zip(readers, row, strict=True))
            for row in relation.project(", ".join(columns)).fetchall()
        ]
        return relation.columns, rows


class IntervalLoader(Loader):
    def load(self, data):
        return _interval(bytes(data).decode())


class RealLoader(Loader):
    """Widens a real exactly, as DuckDB's driver does."""

    def load(self, data):
        return struct.unpack("f", struct.pack("f", float(bytes(data))))[0]


def _interval(text):
    """Months, days and seconds apart: the drivers disagree on how long a year is."""
    parts = {unit: int(count) for count, unit in re.findall(r"([-+]?\d+) (year|mon|day)", text)}
    clock = re.search(r"(-?)(\d+):(\d+):([\d.]+)", text)
    seconds = int(clock[2]) * 3600 + int(clock[3]) * 60 + Decimal(clock[4]) if clock else 0
    months = parts.get("year", 0) * 12 + parts.get("mon", 0)
    return f"{months} months {parts.get('day', 0)} days {clock[1] if clock else ''}{seconds:.6f} seconds"


_READERS = {"JSON": json.loads, "TIMESTAMP WITH TIME ZONE": datetime.fromisoformat, "INTERVAL": _interval}


def same(left, right):
    """Exact, except that a float may differ from its counterpart in the twelfth digit."""
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same, left, right))
    if _is_number(left) and _is_number(right):
        if isinstance(left, float) or isinstance(right, float):
            return math.isclose(left, right, rel_tol=1e-12) or (math.isnan(left) and math.isnan(right))
        return left == right
    return type(left) is type(right) and left == right


def in_any_order(rows):
    def key(value):
        if _is_number(value):
            return f"{float(value) + 0.0:.9g}"
        if isinstance(value, datetime) and value.tzinfo:
            return str(value.astimezone(UTC))
        return json.dumps(value, sort_keys=True, default=str)

    return sorted(rows, key=lambda row: [key(value) for value in row])


def _is_number(value):
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)
