"""Each recipe of the cookbook passes its cases, on the model and on the RTL."""

from support import ROOT, objects

COOKBOOK = ROOT / "docs/cookbook"
RECIPES = sorted(COOKBOOK.glob("*.trigger"))


def test_each_recipe_is_quiet_on_a_healthy_link_and_fires_on_its_fault():
    outcome = objects("trigger", "test", COOKBOOK)[0]
    assert {case["result"] for case in outcome["cases"]} == {"pass"}
    for recipe in RECIPES:
        cases = [case for case in outcome["cases"] if case["trigger"] == str(recipe)]
        on_rtl = {case["expected"] for case in cases if case["device"] == "sim"}
        assert "not fire" in on_rtl, recipe
        assert any(text.startswith(("fire on frame", "fire between")) for text in on_rtl), recipe
    assert outcome["unreached"] == [
        {"trigger": one["trigger"], "states": [], "branches": [], "timeouts": []}
        for one in outcome["unreached"]
    ]


def test_the_index_lists_each_recipe():
    index = (COOKBOOK / "README.md").read_text()
    assert RECIPES and [one.name for one in RECIPES if f"]({one.name})" not in index] == []
