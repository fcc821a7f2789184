"""A card whose BusEngine has the UALink front end."""

from support import decode, vm
from upli import request, response, vcd


def test_a_card_tells_its_protocol(tmp_path):
    (tmp_path / "upli.vcd").write_text(vcd({1: request(5), 9: response(5)}))
    script = """
        ibscope-card link --replay upli.vcd
        ibscope record --device /dev/ibscope0 --when upli.read -o out
    """
    vm("--", "bash", "-ec", script, cwd=tmp_path)
    assert decode(tmp_path / "out", "upli.tag") == [["5"], ["5"]]
