"""A property test of where a comparison stands in the text, which sqlglot does not say."""

import sqlglot
from hypothesis import given
from hypothesis import strategies as st

from ots_engine.compiler.incremental.bounds import find_bounds
from ots_engine.sql.query import Query
from ots_engine.sql.template import Template

WRAPPERS = [
    *("({})", "cast({} as date)", "{}::timestamp(3)", "cast({} as timestamp with time zone)", "date({})"),
    *("{} - interval '1' day", "{} + interval '2 days'", "coalesce({}, current_date)", "coalesce(null, {})"),
    *("date_trunc('day', {})", "{} /* ) */", "(array[{}])[1]", "case when true then {} end", "extract(year from {})"),
]


def wrapped(core):
    return st.recursive(core, lambda inner: st.builds(str.format, st.sampled_from(WRAPPERS), inner), max_leaves=1)


COLUMN = wrapped(st.sampled_from(["d", "t.d", '"d"']))
VALUE = wrapped(st.sampled_from(["@x", "'@x'", "{{ x }}", "date '@x'"]))
COMPARISON = st.one_of(
    st.builds("{} {} {}".format, COLUMN, st.sampled_from([">=", "<", "="]), VALUE),
    st.builds("{} <= {}".format, VALUE, COLUMN),
    st.builds("{} between {} and {}".format, COLUMN, VALUE, VALUE),
    st.builds("{} in ({})".format, COLUMN, VALUE),
)


@given(
    COMPARISON,
    st.sampled_from(["{}", "a and {} and b", "({}) order by 1", "{} group by a"]),
    st.sampled_from(["postgres", "duckdb"]),
)
def test_dropping_a_bound_removes_the_whole_comparison_and_nothing_else(comparison, clause, dialect):
    query = Query(Template(f"select a from t where {clause.format(comparison)}", dialect), {}, {}, tuple)
    (bound,) = find_bounds(query, lambda column: column.name)
    expected = f"select a from t where {clause.format('1 = 1')}"
    assert sqlglot.parse_one(query.sql(edits=[bound.dropped]).text, dialect) == sqlglot.parse_one(expected, dialect)
