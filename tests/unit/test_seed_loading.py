"""The normalised CSV gives the same rows through DuckDB and Postgres."""

from datetime import UTC, datetime
from decimal import Decimal

import duckdb
import psycopg
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from ots_engine.seeds import SeedOptions, read_seed

READ_CSV = r"""read_csv(?, columns = ?, auto_detect = false, header = true, delim = ',', quote = '"',
    escape = '"', new_line = '\n', allow_quoted_nulls = false, max_line_size = 33554432)"""

AWKWARD = ["", " ", "\\.", "\r", "\n", "\r\n", '"', '""', ",", ";", "null", "\\N", "#", "é", "\ufeff", "\t"]
KINDS = [
    st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join),
    st.booleans(),
    st.integers(-(2**63), 2**63 - 1),
    st.decimals(-(10**20), 10**20, places=4),
    st.dates(),
    st.datetimes(),
]
COLUMNS = st.integers(1, 6).flatmap(
    lambda rows: st.lists(
        st.one_of([st.lists(st.none() | kind, min_size=rows, max_size=rows) for kind in KINDS]),
        min_size=1,
        max_size=4,
    )
)


def from_duckdb(table, select="*"):
    columns = {name: kind.sql("duckdb") for name, kind in table.columns}
    with duckdb.connect() as connection:
        return connection.execute(f"select {select} from {READ_CSV}", [str(table.file), columns]).fetchall()


def from_postgres(table, url):
    columns = ", ".join(f"{name} {kind.sql('postgres')}" for name, kind in table.columns)
    with psycopg.connect(url) as connection:
        connection.execute(f"create temporary table seed ({columns})")
        with connection.cursor().copy("copy seed from stdin (format csv, header)") as copy:
            copy.write(table.file.read_bytes())
        return connection.execute("select * from seed").fetchall()


@pytest.fixture(params=["duckdb", "postgres"])
def load(request):
    if request.param == "duckdb":
        return from_duckdb
    url = request.getfixturevalue("postgres_database")
    return lambda table: from_postgres(table, url)


def spell(value):
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return "" if value is None else format(value, "f") if isinstance(value, Decimal) else str(value)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(columns=COLUMNS, delimiter=st.sampled_from(",;|\t"), end=st.sampled_from(["\n", "\r\n", "\r"]))
@example(columns=[[None, "", "\\.", None, "a\rb", "a\nb", " ", "null"]], delimiter=",", end="\n")
@example(columns=[[None, None, 1]], delimiter=",", end="\n")
@example(columns=[["x" * 3_000_000]], delimiter=",", end="\n")
def test_any_table_comes_back_from_the_warehouse_unchanged(tmp_path, load, columns, delimiter, end):
    rows = [row for row in zip(*columns, strict=True) if len(row) == 1 or set(row) != {None}]
    while rows and rows[-1] == (None,):
        rows.pop()
    lines = [[f"c{i}" for i in range(len(columns))], *(map(spell, row) for row in rows)]
    (tmp_path / "seed.csv").write_bytes("".join(delimiter.join(line) + end for line in lines).encode())
    table = read_seed(tmp_path / "seed.csv", SeedOptions(header_line=1), tmp_path / "out.csv")
    assert (load(table), table.rows) == (rows, len(rows))


def test_times_with_a_zone_are_the_same_instants_in_both_warehouses(tmp_path, postgres_database):
    values = ["2024-01-31T10:00:00Z", "2024-01-31 10:00 UTC", "2024-01-31 15:30 +0530", "31 Jan 2024 5:00-05"]
    (tmp_path / "seed.csv").write_text("\n".join(["moment", *values]))
    table = read_seed(tmp_path / "seed.csv", SeedOptions(), tmp_path / "out.csv")
    instant = datetime(2024, 1, 31, 10, tzinfo=UTC)
    assert from_postgres(table, postgres_database) == [(instant,)] * 4
    assert from_duckdb(table, "epoch(moment)") == [(instant.timestamp(),)] * 4
