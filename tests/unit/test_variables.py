"""Variables in SQL."""

import pytest

from ots_engine import InvalidError
from ots_engine.sql.template import Template


def render(sql, dialect="postgres", **values):
    return Template(f"select {sql}", dialect).render(values).removeprefix("select ")


@pytest.mark.parametrize(
    ("sql", "values", "expected"),
    [
        ("@x, '@x', {{ x }}, '{{x}}'", {"x": "5"}, "5, '5', 5, '5'"),
        ("@x, '@x'", {"x": "it's"}, "'it''s', 'it''s'"),
        ("10-@x", {"x": "-5"}, "10-(-5)"),
        ("@x:10, @y:'a b', '@z:New York', @d:2024-01-31, @b:true", {}, "10, 'a b', 'New York', '2024-01-31', TRUE"),
        ("@x:10, '@x:10'", {"x": "3"}, "3, '3'"),
        ("@x::int, '@x'::date", {"x": "3"}, "3::int, '3'::date"),
        ("interval '@n:7 days'", {}, "interval '7 days'"),
        ("interval '@n:7 days'", {"n": 3}, "interval '3 days'"),
        ("'@day 00:00', 'from @day on'", {"day": "2024-01-01"}, "'2024-01-01 00:00', 'from 2024-01-01 on'"),
        ("'@@acme', '@@x'", {"x": "1"}, "'@acme', '@x'"),
        ("a<@x, a>=@x", {"x": "1"}, "a<1, a>=1"),
        ("a in (@x), a in @x", {"x": ["1", 2]}, "a in ('1', 2), a in ('1', 2)"),
        ("$$@x$$, E'@x\\n'", {"x": "$$\\"}, "'$$\\', '$$\\\n'"),
        ("@x", {"x": "@y"}, "'@y'"),
        ("e@x", {"x": "\\"}, "e '\\'"),
    ],
)
def test_values_become_literals(sql, values, expected):
    assert render(sql, **values) == expected


@pytest.mark.parametrize(
    "sql",
    [
        "'%@%.%', 'ann@example.com', 'hello @nobody', '{{1,2},{3,4}}'",
        "a @> b, a <@ b, a<@b, a @@ b, a@@b, @ a",
        '"@example" /* @example */, 1 -- @example {{ example }}\n, 2',
    ],
)
def test_addresses_operators_names_and_comments_are_left_alone(sql):
    assert render(sql, example="x") == sql


@pytest.mark.parametrize("sql", ["@strat", "'@strat'", "{{ strat }}"])
def test_an_unset_variable_is_an_error_with_a_suggestion(sql):
    with pytest.raises(InvalidError, match=r"'strat' has no value\. Did you mean 'start'"):
        render(sql, start="1")


def test_a_backslash_is_escaped_where_the_dialect_reads_it():
    assert render("@x", "bigquery", x="\\' or 1") == "'\\\\\\' or 1'"


@pytest.mark.parametrize(
    "sql",
    [
        "select 1; select 2",
        "drop table x",
        "insert into x select 1",
        "with gone as (delete from x returning *) select * from gone",
        "with a as (select 1) update x set n = 1",
        "select * into y from x",
        "select 1) as a, (select 2",
        "select 'open",
        " -- nothing",
    ],
)
def test_anything_but_one_reading_query_is_refused(sql):
    with pytest.raises(InvalidError):
        Template(sql, "postgres")


@pytest.mark.parametrize(
    "sql", ["select max(update), (delete) from x", "select ';' as into", "values (1);;", "(select 1)"]
)
def test_queries_that_only_look_like_more_are_accepted(sql):
    assert Template(sql, "postgres").render({}) == sql.rstrip(";")
