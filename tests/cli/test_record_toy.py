"""A front end that is made of new files and one line of registration works like any other."""

import re
import subprocess
import sys

import pytest
import support
from containers import interface, packet_block, pcapng
from support import BUILD, ROOT, decode, ibscope, objects, record, report, tshark

PING, PONG = 1, 2
LINK_TYPE = 162
OUTBOUND = 2
# The direction, opcode and value of each word.
WORDS = [(n % 2, PONG if n % 2 else PING, 1000 + n // 2) for n in range(40)]


@pytest.fixture
def words(tmp_path):
    frames = [
        packet_block(n, bytes([op]) + value.to_bytes(3, "big"), flags=OUTBOUND * direction)
        for n, (direction, op, value) in enumerate(WORDS)
    ]
    return pcapng(tmp_path / "words.pcapng", interface(LINK_TYPE), *frames)


@pytest.fixture
def with_toy(monkeypatch):
    monkeypatch.setattr(support, "PROGRAM", str(BUILD / "tests/ibscope"))


@pytest.mark.parametrize("device", ["sim", "model"])
def test_it_records_triggers_and_decodes(with_toy, words, device):
    when = "toy.ping and toy.value == 1005 then 2 times toy.pong"
    flags = "--device", device, "--when", when, "--drop", "toy.value in {1000..1001}"
    summary = record(words, "out.pcapng", *flags)
    assert (summary["packets"], summary["dropped"], summary["lost"]) == (36, 4, 0)
    found = decode("out.pcapng", "dir", "toy.op", "toy.value")
    assert [tuple(map(int, row)) for row in found] == WORDS[4:]
    assert decode("out.pcapng", "toy.op", "toy.value", where="trigger") == [["2", "1006"]]
    seen = "frame.time_epoch", "data.data"
    assert tshark("out.pcapng", *seen) == tshark(words, *seen)[4:]
    assert objects("info", "out.pcapng")[0]["settings"]["protocol"] == "toy"
    assert [one["link"] for one in summary["seen"]] == ["the toy bus"] * 2


def test_the_tools_show_it_without_code_of_its_own(with_toy, words):
    assert "toy.ping  toy.op 1  toy.value 1000" in ibscope("decode", words).stdout
    first = objects("decode", words)[0]
    assert (first["name"], first["toy.value"]) == ("toy.ping", 1000)
    assert [one["bytes"] for one in report("usage", words)["directions"]] == [80, 80]


def test_a_format_without_directions_is_refused(with_toy, words):
    assert "direction of frame 2" in ibscope("export", words, "-o", "x.pcap", status=2).stderr
    ibscope("export", words, "--where", "dir == 0", "-o", "x.pcap")
    assert len(decode("x.pcap", "toy.op")) == len(WORDS) // 2


def test_it_has_no_field_of_another_front_end(with_toy, words):
    other_names = ibscope("fields").stdout.split()
    headers = [name for name in other_names if re.fullmatch(r"bth\.psn|\w+\.(cmd|vc)", name)]
    assert len(headers) >= 3
    assert decode(words, *headers) == [[""] * len(headers)] * len(WORDS)
    refusal = ibscope("record", "--replay", words, "--when", "bth.psn == 1", "-o", "x", status=2)
    assert "is about InfiniBand, and the device taps Toy" in refusal.stderr


def test_the_product_does_not_have_it(words):
    assert "link type 162" in ibscope("record", "--replay", words, "-o", "x", status=2).stderr


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({f"host/{n}.cpp": "is_toy()" for n in range(9)}, ""),
        ({f"host/{n}.cpp": "kToyBus" for n in range(10)}, "11 files outside its own name toy"),
        ({f"host/toy/{n}.cpp": "toy" for n in range(20)}, ""),
        ({f"host/{n}.cpp": "toys of Tolstoy" for n in range(20)}, ""),
        ({"rtl/engine/merge.sv": "// For the toy"}, "the engine's RTL may not name toy"),
    ],
)
def test_the_linter_keeps_shared_code_from_naming_it(tmp_path, files, complaint):
    for name, text in {"front_ends.cmake": "ibscope_front_end(toy)\n", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-B", ROOT / "tools/front_end_rules.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert complaint in result.stderr and result.returncode == bool(complaint)
