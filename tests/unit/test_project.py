"""Discovery, profiles, the graph and selection. Nothing here connects."""

import pytest

from ots_engine import InvalidError, Project
from tests.projects import function, incremental, model, module, scd2, use, write


@pytest.fixture
def project(tmp_path):
    def project(*transformations, files=(), **fields):
        for name, content in {"a.ots.yaml": module(*transformations, **fields), **dict(files)}.items():
            write(tmp_path / name, content)
        return Project.load(tmp_path)

    return project


def parents(project):
    return {node.id: node.depends_on for node in project.ls()}


def messages(project, **options):
    return [problem.message for problem in project.validate(**options)]


def ids(project, *arguments, **options):
    return [node.id for node in project.ls(*arguments, **options)]


def test_only_ots_files_outside_hidden_and_installed_folders_are_parsed(project):
    broken = "ots_version: ["
    ignored = [".git/x.ots.yaml", "env/lib/x.ots.yaml", "node_modules/x.ots.json", "x.ots.yaml.bak", "._a.ots.yaml"]
    files = {
        **dict.fromkeys(ignored, broken),
        "env/pyvenv.cfg": "",
        "ci.yaml": "a: [",
        "b/any.yml": module(model("b.t", "select 1")),
    }
    assert ids(project(model("a.t", "select 1"), files=files)) == ["a.t", "b.t"]


def test_a_path_selects_within_its_project_and_stands_alone_without_one(project, tmp_path):
    project(model("a.t", "select 1"), files={"b/b.ots.yaml": module(model("b.t", "select * from a.t"))})
    assert parents(Project.load(tmp_path / "b")) == {"b.t": []}
    write(tmp_path / "ots.yaml", "")
    assert parents(Project.load(tmp_path / "b")) == {"b.t": ["a.t"]}


def test_a_bare_name_means_a_cte_a_neighbour_a_seed_or_the_only_other_node(project):
    others = {"b.ots.yaml": module(*(model(f"b.{name}", "select 1") for name in ("near", "seeded", "far")), schema="b")}
    built = project(
        model("a.near", "select 1"),
        model(
            "a.t", "with cte as (select * from near), near as (select 1) select * from cte, near, seeded, far, unknown"
        ),
        model("a.u", "with near as (select 1) select * from near"),
        model("a.far_away", "select * from far_away"),
        files={**others, "seeds/raw/seeded.csv": "n\n1\n"},
    )
    found = parents(built)
    assert (sorted(found["a.t"]), found["a.u"], found["a.far_away"]) == (["a.near", "b.far", "raw.seeded"], [], [])
    assert messages(built) == ["the table 'far' is taken to mean b.far. Add its schema."]


def test_listed_sources_add_only_the_nodes_that_they_name_in_full(project):
    node = model("a.t", "select 1")
    node["code"]["sql"] |= {"source_tables": ["a.u", "v", "a.t", "x.y", "count(*)"], "source_functions": ["a.f", "*"]}
    built = project(node, model("a.u", "select 1"), model("a.v", "select 1"), functions=[function("a.f", "1")])
    assert parents(built)["a.t"] == ["a.u", "a.f"]


def test_a_bare_name_in_sql_that_cannot_be_parsed_is_an_error(project):
    built = project(model("a.t", "select * from u where bit varying '1' is null"), model("a.u", "select 1"))
    assert messages(built) == ["this SQL could not be parsed, so 'u' must be written as a.u."]


def test_cycles_and_duplicates_are_named_in_one_pass(project):
    built = project(
        model("a.x", "select * from a.y"),
        model("a.y", "select * from a.x"),
        model("a.after", "select * from a.x"),
        model("a.me", "select * from a.me"),
        model("A.X", "select 1"),
    )
    first, second, third = messages(built)
    assert ("a.x -> a.y -> a.x" in first, "a.me -> a.me" in second) == (True, True)
    assert "duplicate id: it is also defined at" in third


def test_a_chain_of_thousands_needs_no_recursion(project):
    chain = [model(f"a.t{n}", f"select * from a.t{n - 1}") for n in range(1500)]
    assert ids(project(*reversed(chain)), "+a.t1499") == [f"a.t{n}" for n in range(1500)]


@pytest.mark.parametrize(
    ("select", "exclude", "expected"),
    [
        ("a.mid", (), "mid"),
        ("A.MID+", (), "mid end"),
        ("+a.mid", (), "start mid"),
        (["a.s*", "a.end"], (), "start side end"),
        ("a.start,a.end a.side", (), "start side end"),
        ("tag:core+", "a.mid", "start end"),
        ("tag:all", "+a.mid", "side end"),
        ((), "module:a", ""),
    ],
)
def test_selectors(project, select, exclude, expected):
    built = project(
        model("a.start", "select 1", metadata={"tags": ["core"]}),
        model("a.mid", "select * from a.start"),
        model("a.end", "select * from a.mid"),
        model("a.side", "select 1"),
        tags=["all"],
    )
    assert ids(built, select, exclude) == [f"a.{name}" for name in expected.split()]


@pytest.mark.parametrize("option", ["select", "exclude"])
def test_a_selector_that_matches_nothing_is_an_error(project, option):
    with pytest.raises(InvalidError, match=r"matches nothing\. Did you mean 'a\.orders'"):
        project(model("a.orders", "select 1")).ls(**{option: "a.order"})


def test_an_undefined_profile_is_an_error_and_never_a_fallback(project):
    built = project(
        model("a.t", "select 1"),
        profile="prod",
        files={"profiles.yaml": {"profiles": {"production": {"type": "duckdb"}}}},
    )
    (problem,) = built.validate()
    assert (problem.location.line, problem.message.endswith("Choose from: production.")) == (6, True)
    assert messages(built, profile="local") == []


def test_profiles_come_from_the_option_the_environment_the_project_and_the_user_in_turn(project, tmp_path, monkeypatch):
    built = project(model("a.t", "select 1"))

    def found(path, **options):
        write(path, {"profiles": {"w": {"type": "duckdb", "path": "x.duckdb"}}})
        return built.debug("w", **options)[0].message.startswith(str(path.parent / "x.duckdb"))

    assert found(tmp_path / "config/ots/profiles.yaml")
    assert found(tmp_path / "profiles.yaml")
    monkeypatch.setenv("OTS_PROFILES", str(tmp_path / "env/p.yaml"))
    assert found(tmp_path / "env/p.yaml")
    assert found(tmp_path / "given/p.yaml", profiles=tmp_path / "given/p.yaml")


def test_an_unset_environment_variable_stops_a_build_but_not_a_check(project):
    profiles = {"profiles": {"w": {"type": "duckdb", "path": "${OTS_TEST_UNSET}"}, "unused": {"type": "absent"}}}
    built = project(model("a.t", "select 1"), profile="w", files={"profiles.yaml": profiles})
    assert [problem.severity for problem in built.validate()] == ["warning"]
    with pytest.raises(InvalidError, match="OTS_TEST_UNSET is not set"):
        built.build()


def test_reading_a_node_in_another_warehouse_is_an_error(project):
    profiles = {"profiles": {name: {"type": "duckdb", "path": f"{name}.duckdb"} for name in "xy"}}
    files = {"profiles.yaml": profiles, "b.ots.yaml": module(model("b.t", "select * from a.t"), profile="y")}
    assert "another warehouse" in messages(project(model("a.t", "select 1"), profile="x", files=files))[0]


def test_an_unset_variable_matters_only_in_the_selection(project):
    built = project(model("a.t", "select @x"), model("a.u", "select 1"))
    assert "'x' has no value" in messages(built)[0]
    assert messages(built, select="a.u") == messages(built, vars={"x": 1}) == []


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (model("a.t", "select 1", table=["not_null"]), "not_null is a column test"),
        (model("a.t", "select 1", columns={"n": ["row_count_gt_0"]}), "row_count_gt_0 is a table test"),
        (model("a.t", "select 1", columns={"n": ["accepted_values"]}), "needs 'values'"),
        (model("a.t", "select 1", table=[use("unique", column=["n"])]), "Did you mean 'columns'?"),
        (model("a.t", "select 1", table=["per_column"]), "per_column is a column test"),
        (model("a.t", "select 1", columns={"n": [use("per_column", most="many")]}), "must be a number"),
        (model("a.t", "select 1", columns={"n": ["per_column"]}), "'most' has no value"),
        (model("a.t", "select 1", table=["writes"]), "must be a query"),
        (model("a.t", "select 1", sql_dialect="postgers"), "Did you mean 'postgres'?"),
        (model("a.t", "select 1", materialized="view"), "Did you mean 'materialization'?"),
        (model("a.t", "select 1", tests={"id": ["unique"]}), "Did you mean 'columns.<name>'?"),
        (model("a.t", "select 1", table=[{"name": "unique", "columns": ["n"]}]), "Did you mean 'params.columns'?"),
        (model("a.t", "select 1", table=["by_text"]), "not the candidate"),
        (model("a.b.c.d", "select 1"), "must be a name"),
        (model("a.t", "select 1", "incremental"), "needs `incremental_details`"),
        (incremental("a.t", "select 1 as id", "merge"), "needs a `merge_key`"),
        (
            incremental("a.t", "select 1 as order_id", "merge", details={"merge_key": "order_no"}),
            "Did you mean 'order_id'?",
        ),
        (incremental("a.t", "select 1 as id", "append", details={"merge_keys": "id"}), "Did you mean 'merge_key'?"),
        (incremental("a.t", "select 1 as id", "delete_insert"), "needs a `delete_condition`"),
        (incremental("a.t", "select 1 as id", "append", "id > 0; drop table x"), "second statement"),
        (incremental("a.t", "select 1 as id", "append", "id > 0 limit 1"), "what follows WHERE"),
        (
            incremental("a.t", "select 1 as id", "append", details={"x-lookback": "a while"}),
            "must be a number, or an interval",
        ),
        (scd2("a.t", "select 1 as id", None), "needs a `unique_key`"),
    ],
)
def test_a_mistake_in_a_transformation_is_found_offline(project, node, expected):
    per_column = {
        "sql": "select 1 from @table_name where @column_name > @most",
        "parameters": {"most": {"type": "number"}},
    }
    others = {"writes": {"sql": "truncate x"}, "by_text": {"sql": "from query_table('@table_name')"}}
    (message,) = messages(project(node, generic_tests={"per_column": per_column, **others}))
    assert expected in message


def test_a_singular_test_warns_if_unlisted_and_fails_on_another_transformation(project):
    singular = {"singular_tests": {"s": {"sql": "select 1", "target_transformation": "a.t"}}}
    assert "does not run" in messages(project(model("a.t", "select 1"), **singular))[0]
    assert "written for a.t" in messages(project(model("a.u", "select 1", table=["s"]), **singular))[0]


def test_a_linked_folder_is_read_once(project, tmp_path, tmp_path_factory):
    elsewhere = write(tmp_path_factory.mktemp("elsewhere") / "b.ots.yaml", module(model("b.t", "select 1"))).parent
    (tmp_path / "models").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(tmp_path)
    assert ids(project(model("a.t", "select 1"))) == ["a.t", "b.t"]
