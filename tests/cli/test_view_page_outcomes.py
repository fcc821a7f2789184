"""What the page makes of failed and unknown transactions, and of invisible text."""

from support import ibscope
from upli import replay, request, response
from viewer import Server


def test_a_failed_transaction_is_an_error_and_an_unknown_one_is_none(page, tmp_path):
    cycles = {n: request(n) for n in (1, 2, 3)}
    cycles |= {4: response(1), 5: response(2, RdRspStatus=2), 6: response(3, RdRspStatus=9)}
    trace, _, _ = replay(tmp_path, cycles)
    with Server(trace, tmp_path / ".config") as server:
        page.open(server.url).find("[data-done=true]", "1 error ")
        page.press("6")
        page.find("#flow th", "Failed")
        assert page.texts("#flow td")[1:5] == ["3", "1", "1", "1"]


def test_a_nodes_name_cannot_reorder_the_page(page, tmp_path):
    plan, sweep = tmp_path / "plan.topo", tmp_path / "sweep.pcapng"
    plan.write_text("MTS3600 leaf\nP1 -> MT23108 a\u202ez P1\n")
    ibscope("generate", "--topology", plan, "-o", sweep)
    with Server(sweep, tmp_path / ".config") as server:
        page.open(server.url).find("#list .line")
        page.press("5")
        page.find(".tile", "a\\xe2\\x80\\xaez")
        assert "\u202e" not in page.run("return document.body.textContent")
