"""Names in OTS fields, on warehouses that fold in different ways."""

import pytest

from ots_engine.columns import Column, Columns, parse_type
from ots_engine.names import Naming, split_name


@pytest.mark.parametrize(
    ("naming", "written", "found"),
    [
        (Naming("upper"), "id", "ID"),
        (Naming("upper"), '"id"', "id"),
        (Naming("lower"), "ID", "id"),
        (Naming("lower"), '"ID"', "ID"),
        (Naming("lower"), "Unit price", "Unit price"),
        (Naming("lower"), "unit price", None),
        (Naming("lower", case_sensitive=False), "unit price", "Unit price"),
    ],
)
def test_a_key_is_folded_and_then_matched(naming, written, found):
    columns = Columns((Column(name, "int", parse_type("int", "")) for name in ("ID", "id", "Unit price")), naming)
    assert getattr(columns.find(written), "name", None) == found


@pytest.mark.parametrize("text", ["", "a.", ".a", "a..b", 'a."b', 'a"b"'])
def test_what_is_not_a_name_has_no_parts(text):
    assert split_name(text) == ()
