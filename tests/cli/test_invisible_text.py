"""Characters that reorder or hide text, from a node's description to each way out."""

import json
import subprocess
import sys
import unicodedata
from xml.etree import ElementTree

import packets
import pytest
from support import ibscope

HIDDEN = "\u202e\u2066\u200b\u2028\ufeff\ufffe\uffff\ufdd0\U000e0041\U0010ffff"


def escaped(text):
    return "".join(f"\\x{byte:02x}" for byte in text.encode())


def sweep_with(folder, description):
    (folder / "plan.topo").write_text("MTS3600 leaf\nP1 -> MT23108 h1 P1\n")
    ibscope("generate", "--topology", folder / "plan.topo", "-o", folder / "plain.pcapng")
    ibscope("export", folder / "plain.pcapng", "-o", folder / "plain.pcap")
    old, new = (text.encode().ljust(64, b"\0") for text in ("h1/U1", description))
    trace = packets.Trace()
    for frame in packets.frames_of_pcap(folder / "plain.pcap"):
        rest = frame[24:-6].replace(old, new)
        trace.add(frame[9] & 1, packets.infiniband(0xFFFF, 0xFFFF, rest, 15))
    trace.add(0, packets.infiniband(1, 2, packets.transport(packets.SEND_ONLY, 9, 0)))
    return trace.save(folder / "sweep.pcap")


def test_no_way_out_has_them(tmp_path):
    trace = sweep_with(tmp_path, f"a{HIDDEN}z")
    (tmp_path / "tell.lua").write_text(
        'function on_packet(p) local name = p["nodedescription.nodestring"]\n'
        "if name then fail(name) end end"
    )
    field = ["--fields", "nodedescription.nodestring"]
    junit = ibscope("verify", trace, tmp_path / "tell.lua", "--junit", "-", status=1).stdout
    dot = ibscope("fabric", trace, "--format=dot").stdout
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True)
    for text in (
        ibscope("decode", trace).stdout,
        ibscope("decode", trace, "--detail").stdout,
        ibscope("decode", trace, "--level=mad").stdout,
        ibscope("decode", trace, *field).stdout,
        ibscope("export", trace, *field, "--format=csv", "-o", "-").stdout,
        ibscope("fabric", trace, "--diff", tmp_path / "plain.pcap", status=1).stdout,
        ibscope("verify", trace, tmp_path / "tell.lua", status=1).stdout,
        "".join(ElementTree.fromstring(junit).itertext()),
        "".join(ElementTree.fromstring(drawn.stdout).itertext()),
    ):
        assert f"a{escaped(HIDDEN)}z" in text and not set(text) & set(HIDDEN)
    as_json = ibscope("fabric", trace, "--json").stdout
    assert as_json.isascii()
    assert f"a{HIDDEN}z" in [node["description"] for node in json.loads(as_json)["nodes"]]


def shown(text):
    """How the shell shows a string."""
    source = "".join(f"\\x{byte:02x}" for byte in text.encode())
    return ibscope("shell", input=f'error("<{source}>")\n', status=1).stderr


def test_each_that_unicode_lists_is_escaped():
    kinds = ("Cf", "Zl", "Zp")
    listed = [chr(n) for n in range(sys.maxunicode) if unicodedata.category(chr(n)) in kinds]
    assert "<" + escaped("".join(listed)) + ">" in shown("".join(listed))


@pytest.mark.parametrize("text", ["Größe 节点 מתג", "می\u200cرود", "👩\u200d💻 ❤\ufe0f"])
def test_words_of_any_script_stay(text):
    assert f"<{text}>" in shown(text)
