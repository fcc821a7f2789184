"""`decode`, `info` and `generate`, judged by tshark where it knows the answer."""

import json
import re
import subprocess

import pytest
from samples import SESSION_FRAMES
from support import ROOT, decode, ibscope, tshark
from wireshark import as_we_print, selections

# Wireshark 4.0 has no XRC or flush header, and names these otherwise or not at all.
NOT_IN_WIRESHARK = {"xrceth.xrcsrq", "bth.reserved8", "atomiceth.va", "atomiceth.r_key"}
NOT_IN_WIRESHARK |= {"feth.sel", "feth.plt", "bth.fecn", "bth.becn"}
FIELDS_PAGE = (ROOT / "docs/reference/fields.md").read_text()
HEADER_FIELDS = [
    name
    for name in re.findall(r"^\| `([a-z_.0-9]+)` \| \d+ \| [A-Z0-9]", FIELDS_PAGE, re.M)
    if name not in NOT_IN_WIRESHARK
]


def their_name(name):
    return f"infiniband_{name}" if name.startswith("link.") else f"infiniband.{name}"


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    path = tmp_path_factory.mktemp("decode") / "varied.pcapng"
    mix = ["--mix", "any=9,link=1", "--payload", "0..60", "--grh", "30%"]
    ibscope("generate", "-o", path, "--count", 2000, *mix)
    return path


def test_headers_of_every_opcode_are_tsharks(varied):
    assert len(HEADER_FIELDS) > 50
    fields = [name for name in HEADER_FIELDS if not name.startswith("mad.")]
    theirs = tshark(varied, *map(their_name, fields))
    # Wireshark 4.0 gives RD a BTH of 20 bytes, and does not decode XRC, FLUSH or ATOMIC WRITE.
    known = "not bth.opcode in {0x1c, 0x1d, 0x40..0x5f, 0xa0..0xbf}"
    ours = decode(varied, "frame.number", *fields, where=known)
    assert len(ours) > 500
    for number, *row in ours:
        expected = map(as_we_print, theirs[int(number) - 1])
        assert dict(zip(fields, row, strict=True)) == dict(zip(fields, expected, strict=True))


def test_where_selects_what_wireshark_selects(session_pcap):
    expressions = [
        "infiniband.bth.opcode in {4, 6..11} or infiniband.lrh.slid == 2 and infiniband.aeth",
        "not infiniband.grh and infiniband.bth.psn & 1 == 1",
        "infiniband.aeth.msn != 1",
        "infiniband.mad.attributeid >= 0x13",
        "infiniband.grh.dgid == ff12:401b:ffff::ffff:ffff",
        "frame[8] == 11 || frame[6:2] == 00:05",
    ]
    for expression, chosen in zip(expressions, selections(session_pcap, expressions), strict=True):
        assert 0 < len(chosen) < SESSION_FRAMES, expression
        ours = decode(session_pcap, "frame.number", where=expression)
        assert [int(number) for (number,) in ours] == chosen, expression


def test_json_has_one_object_per_frame(varied):
    objects = [json.loads(line) for line in ibscope("decode", varied, "--json").stdout.splitlines()]
    columns = decode(varied, "frame.number", "bth.psn", "link.fccl", "payload")
    keys = ["frame.number", "bth.psn", "link.fccl", "payload"]
    assert [[str(one.get(key, "")) for key in keys] for one in objects] == columns
    chosen = ibscope("decode", varied, "--json", "--fields", "dir, BTH.psn", "--where", "link")
    assert json.loads(chosen.stdout.splitlines()[0])["bth.psn"] is None


def test_a_comment_stays_text(varied, tmp_path):
    comment = 'a\x1b[2J\tb"\n'
    subprocess.run(["editcap", "-a", f"2:{comment}", varied, tmp_path / "out"], check=True)
    selection = ["decode", tmp_path / "out", "--where", "frame.comment"]
    assert ibscope(*selection).stdout.endswith('[a\\x1b[2J\\x09b"\\x0a]\n')
    assert json.loads(ibscope(*selection, "--json").stdout)["frame.comment"] == comment


def test_a_cut_file_is_read_up_to_the_cut(varied, tmp_path):
    cut = tmp_path / "cut"
    cut.write_bytes(varied.read_bytes()[:-3])
    result = ibscope("decode", cut, "--fields", "frame.number", status=2)
    assert result.stdout.split()[-1] == "1999"
    assert re.search(r"cut: offset \d+: the file is cut off", result.stderr)
    info = json.loads(ibscope("info", cut, "--json", status=2).stdout)
    assert info["packets"] + info["link_packets"] == 1999


def test_a_misspelt_field_gets_a_suggestion(varied):
    assert "'lrh.slid'" in ibscope("decode", varied, "--fields", "lrh.sild", status=2).stderr


def test_generated_traffic_is_seeded_and_well_formed(tmp_path):
    files = []
    for seed in (1, 1, 2):
        flags = ["--size", "300KiB", "--mtu", 256, "--grh", "20%", "--seed", seed]
        ibscope("generate", "-o", tmp_path / "out", *flags)
        files.append((tmp_path / "out").read_bytes())
    assert files[0] == files[1] != files[2]
    info = json.loads(ibscope("info", tmp_path / "out", "--json").stdout)
    assert 300 * 1024 <= info["bytes"] < 301 * 1024
    assert info["errors"] == 0
    opcodes = {int(row[0]) for row in tshark(tmp_path / "out", "infiniband.bth.opcode") if row[0]}
    assert opcodes >= {0, 1, 2, 4, 6, 7, 8, 10, 12, 13, 14, 15, 17, 18, 19, 20, 100}


def test_link_bursts_come_per_direction(tmp_path):
    flags = ["--mix", "stream", "--payload", 0, "--link-burst", "2/3", "--count", 20]
    ibscope("generate", "-o", tmp_path / "out", *flags)
    lengths = decode(tmp_path / "out", "frame.len", where="dir == 1")
    assert [int(row[0]) for row in lengths] == [26, 26, 26, 6, 6] * 2


def test_times_before_the_first_frame_keep_their_column(varied, tmp_path):
    later, joined = tmp_path / "later.pcapng", tmp_path / "joined.pcapng"
    subprocess.run(["editcap", "-r", "-t", "12", varied, later, "1"], check=True)
    subprocess.run(["mergecap", "-a", "-w", joined, later, varied], check=True)
    first, second = ibscope("decode", joined, "--to", 2).stdout.splitlines()
    assert first.startswith("      1     0.000000000  ")
    assert second.startswith("      2   -12.000000000  ")
