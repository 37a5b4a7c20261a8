"""Property tests: any value and any name come back from a real warehouse as they went in."""

import duckdb
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ots_engine.names import Naming, Word, single_name, split_name
from ots_engine.sql.dialects import quote
from ots_engine.sql.template import Template

AWKWARD = st.sampled_from(
    ["'", '"', "\\", "%", "%s", ":x", "$1", "$$", "--", "/*", ";", "@x", "{{ x }}", "\n", ".", " ", "`", "A"]
)
TEXT = st.lists(AWKWARD | st.characters(codec="utf-8", exclude_characters="\0"), max_size=8).map("".join)


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def warehouse(request):
    if request.param == "duckdb":
        connection = duckdb.connect()
    else:
        connection = psycopg.connect(request.getfixturevalue("postgres_url"), autocommit=True)
    with connection:
        yield request.param, connection


@given(TEXT)
def test_a_value_stays_text_in_every_kind_of_string(warehouse, value):
    dialect, connection = warehouse
    template = Template("select '@x', '<{{ x }}>', $$<@x>$$, e'\\t@x', @y -- @x", dialect)
    row = connection.execute(template.render({"x": value, "y": f"a{value}"})).fetchone()
    assert row == (value, f"<{value}>", f"<{value}>", f"\t{value}", f"a{value}")


@given(st.integers(-(10**9), 10**9) | st.decimals(-1000, 1000, places=2))
def test_a_bare_number_stays_one_operand(warehouse, number):
    dialect, connection = warehouse
    sql = Template("select 10-@x, -@x, @x::text", dialect).render({"x": str(number + 0)})
    assert connection.execute(sql).fetchone() == (10 - number, -number, str(number + 0))


@given(TEXT.filter(bool))
def test_a_quoted_name_reaches_the_warehouse_exactly(warehouse, name):
    dialect, connection = warehouse
    written = '"{}"'.format(name.replace('"', '""'))
    assert split_name(f"Sales.{written}") == (Word("Sales"), Word(name, quoted=True))
    stored = Naming().fold(single_name(written))
    assert connection.execute(f"select 1 as {quote(stored, dialect)}").description[0][0] == name


@given(st.from_regex(r"x[A-Za-zÄé_0-9]{0,8}_", fullmatch=True))
def test_an_unquoted_name_folds_as_the_warehouse_folds_it(warehouse, name):
    dialect, connection = warehouse
    stored = quote(Naming().fold(single_name(name)), dialect)
    assert connection.execute(f"select {stored} from (select 7 as {name}) t").fetchone() == (7,)
