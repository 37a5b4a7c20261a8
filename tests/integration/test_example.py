"""The shop in examples/."""

import shutil
from decimal import Decimal
from pathlib import Path

SHOP = Path(__file__).parents[2] / "examples" / "shop"


def test_the_shop_builds_and_follows_a_change_in_its_seeds(site):
    shutil.copytree(SHOP, site.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.duckdb*"))
    assert not site.build().warnings
    assert site.rows("marts.customers")[0] == (1, "Ada", 3, Decimal("93.70"), "loyal")

    for seed, old, new in [("products", "24.00", "126.00"), ("orders", "10:20:00,placed", "10:20:00,returned")]:
        file = site.folder / "seeds" / "raw" / f"{seed}.csv"
        file.write_text(file.read_text().replace(old, new))
    site.build()
    assert site.rows("marts.customers")[0] == (1, "Ada", 2, Decimal("64.00"), "active")
    assert site.rows("marts.daily_sales", "orders, revenue")[0] == (1, Decimal("7.50"))
    assert site.rows("marts.order_log where order_id = 106", "status") == [("placed",)]
    assert site.rows("marts.product_history where sku = 'POT-01'", "price, valid_to is null") == [
        (24, False),
        (126, True),
    ]
