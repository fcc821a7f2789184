"""`trigger test`: its case files, its verdicts, and what it says that no case reached."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import containers
import packets
import pytest
from support import ROOT, decode, ibscope, objects, record

GOOD = 'when = "nak"\ncapture = "in.pcap"\n\n[[case]]\nname = "one"\nframe = 6\n'
SCRIPT = """
local a, b = pair()
if arg[1] then fault{arg[1], where = "rc.rdma_write_middle", skip = tonumber(arg[2])} end
ep_post_rdma_write{a, remote = lmr_create(b)}
complete(a)
"""


@pytest.fixture(autouse=True)
def traffic():
    """Frames 1 to 6 are 10 us apart: a credit, a send, its ACK, a credit, a send and a NAK."""
    link = packets.Trace()
    for psn, syndrome in enumerate((packets.OK, packets.NAK)):
        link.credit(0, 0, 100)
        link.request(packets.SEND_ONLY, psn)
        link.ack(psn, syndrome)
    for frame in link.frames:
        frame[0] *= 10
    link.save(Path("in.pcap"))
    Path("write.lua").write_text(SCRIPT)


def save(defaults, *cases, path="t.cases.toml"):
    tables = (f'[[case]]\nname = "{number}"\n{case}\n' for number, case in enumerate(cases))
    Path(path).write_text("\n".join([defaults, *tables]))
    return path


def outcome(defaults, *cases, flags=(), status=0):
    return objects("trigger", "test", save(defaults, *cases), *flags, status=status)[0]


def column(name, defaults, *cases, **more):
    return [case[name] for case in outcome(defaults, *cases, **more)["cases"]]


def test_the_guides_example_prints_what_the_guide_shows():
    guide = (ROOT / "docs/guide/trigger-tests.md").read_text()
    cases, printed = re.search(r"```toml\n(.*?)```\n\n```\n\$ .*?\n(.*?)```", guide, re.S).groups()
    Path("errors.cases.toml").write_text(cases)
    assert ibscope("trigger", "test", "errors.cases.toml").stdout == printed
    ibscope("generate", "--count", 500, "--faults", "10%", "-o", "noisy")
    assert f"frame = {decode('noisy', 'frame.number', where='error')[2][0]}\n" in cases


def test_each_kind_of_outcome_passes_on_both_devices():
    cases = "frame = 6", 'between = ["49.9us", "50.1us"]', "fires = true"
    found = outcome('when = "nak"\ncapture = "in.pcap"', *cases, 'when = "rnr"\nfires = false')
    assert found["passed"]
    assert [(case["device"], case["frame"]) for case in found["cases"]] == [
        (device, frame) for frame in (6, 6, 6, None) for device in ("model", "sim")
    ]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("frame = 5", "fire on frame 5, but it fired on frame 6, at 50us"),
        ("fires = false", "not fire, but it fired on frame 6, at 50us"),
        ('between = ["1us", "49999ns"]', "fire between 1us and 49.999us, but it fired on frame 6"),
        ('between = ["50001ns", "1s"]', "fire between 50.001us and 1000000us, but it fired on"),
        ('when = "rnr"\nframe = 6', "fire on frame 6, but it did not fire"),
        ('when = "rnr"\nfires = true', "fire, but it did not fire"),
        ('when = "ts1"\nbetween = ["0", "1h"]', "but it fired on the event 'ts1', at -"),
        ('when = "state a { on ack -> goto b } state b { after 1us -> trigger }"\nframe = 3',
         "but it fired on a time-out, at 21us"),
        ('when = "state a { after 1s -> trigger }"\nfires = true', "A timer still ran at the end"),
    ],
)  # fmt: skip
def test_a_failure_says_what_was_expected_and_what_happened(case, message):
    path = save('when = "nak"\ncapture = "in.pcap"', case)
    lines = ibscope("trigger", "test", path, "--device", "model", status=1).stdout.splitlines()
    assert lines[0] == "FAIL    model t.cases.toml:3: 0"
    assert lines[1].startswith("    it should ") and message in lines[1]
    assert lines[-1] == "0 passed, 1 failed"


def test_frames_are_numbered_as_in_the_file_whatever_the_trigger_drops():
    Path("t").write_text("drop link\nstate a { on ack -> drop  on nak -> trigger }")
    assert record("in.pcap", "out", "--trigger", "t")["trigger_packet"] == 3
    assert column("frame", 'trigger = "t"\ncapture = "in.pcap"', "frame = 6") == [6, 6]


def test_frames_are_numbered_as_in_the_file_whatever_order_the_rtl_gives_them():
    flags = "--count", 200, "--mix", "stream", "--payload", "0..200"
    ibscope("generate", *flags, "-o", "in")
    record("in", "out", "--timing", "flood")
    given, seen = (decode(path, "dir", "bth.psn") for path in ("in", "out"))
    frame = next(i for i in range(100, 200) if given[i] != seen[i])
    when = "dir == {} and bth.psn == {}".format(*given[frame])
    defaults = f'when = "{when}"\ncapture = "in"\nrecord.timing = "flood"\ndevice = "sim"'
    assert column("frame", defaults, "fires = true") == [frame + 1]


def test_frames_of_other_protocols_have_numbers_too():
    frames = [containers.packet_block(0, bytes(60), on=1)] + [
        containers.packet_block(1 + i, frame)
        for i, frame in enumerate(packets.frames_of_pcap(Path("in.pcap")))
    ]
    interfaces = map(containers.interface, (containers.ERF, containers.ETHERNET))
    containers.pcapng(Path("mixed"), *interfaces, *frames)
    assert column("frame", 'when = "nak"\ncapture = "mixed"', "frame = 7") == [7, 7]


def test_a_script_gets_its_arguments_and_its_frames_are_those_of_a_recording():
    arguments = "--script", "write.lua", "--script-arg", "lose", "--script-arg", 1
    ibscope("record", "--device", "model", *arguments, "-o", "out")
    [[frame]] = decode("out", "frame.number", where="nak")
    cases = "fires = false", f'args = ["lose", 1]\nframe = {frame}'
    assert column("fired", 'when = "nak"\nscript = "write.lua"', *cases) == [False] * 2 + [True] * 2
    assert "is for --script" in ibscope("record", *arguments[2:], "-o", "out", status=2).stderr


def test_a_case_that_needs_lanes_runs_only_on_the_rtl():
    defaults = 'when = "error.code"\nscript = "write.lua"\nargs = ["code", 0]\nfires = true'
    assert column("result", defaults, "", status=2) == ["error", "pass"]
    assert column("device", defaults, 'device = "sim"') == ["sim"]
    assert column("result", defaults, 'device = "sim"', flags=["--device", "model"]) == ["skipped"]


def test_flags_are_merged_and_paths_start_at_the_case_file():
    Path("sub").mkdir()
    Path("sub/pins").write_text("2ms trigger_in\n")
    Path("sub/t").write_text("trigger_in")
    defaults = (
        'trigger = "t"\ncapture = "../in.pcap"\nrecord = { inputs = "pins", at-end = "stop" }'
    )
    waits = 'record.at-end = "idle"\nbetween = ["1.9ms", "2ms"]'
    save(defaults, "fires = false", waits, path="sub/a.cases.toml")
    save('when = "link"\ngenerate = { count = 9, mix = "link" }', "frame = 1", path="b.cases.toml")
    Path("._b.cases.toml").write_bytes(b"\0\5\x16\7")
    cases = objects("trigger", "test", ".")[0]["cases"]
    assert [case["file"] for case in cases] == ["./b.cases.toml"] * 2 + ["./sub/a.cases.toml"] * 4


def test_it_lists_what_no_case_reached():
    Path("t").write_text("""
        state a { on 3 times ack -> goto c  on ack and lrh.vl == 9 -> goto c  on nak -> goto b }
        state b { on rnr -> goto a  after 1ms -> trigger }
        state c { after 1us -> trigger }""")
    save('trigger = "t"\ncapture = "in.pcap"', "fires = false", path="a.cases.toml")
    lines = [
        "No case reached these parts of 't':",
        "    state c",
        "    a: on 3 times ack -> goto c",
        "    a: on ack and lrh.vl == 9 -> goto c",
        "    b: on rnr -> goto a",
        "    b: after 1ms -> trigger",
        "    c: after 1us -> trigger",
    ]
    assert "\n".join(lines) in ibscope("trigger", "test", "a.cases.toml").stdout
    save('trigger = "./t"\ncapture = "in.pcap"', 'record.at-end = "idle"\nfires = true')
    for device in ("model", "sim"):
        arguments = "a.cases.toml", "t.cases.toml", "--device", device
        [unreached] = objects("trigger", "test", *arguments)[0]["unreached"]
        assert unreached["timeouts"] == [{"state": "c", "text": "after 1us -> trigger"}]
        assert (unreached["states"], len(unreached["branches"])) == (["c"], 3)


def test_junit_has_each_verdict_and_escapes_text():
    Path("bad.lua").write_text("pair() error('no')")
    name = 'a <b> & "c" é'
    cases = "frame = 6", "frame = 1", 'device = "sim"', 'script = "bad.lua"'
    path = Path(save('when = "nak"\ncapture = "in.pcap"\nfires = false', *cases, path="<&.toml"))
    path.write_text(path.read_text().replace('"0"', json.dumps(name + "\1")))
    result = ibscope("trigger", "test", path, "--device", "model", "--junit", "out.xml", status=2)
    assert "1 passed, 1 failed, 1 could not run, 1 skipped" in result.stdout
    assert "bad.lua failed with status 1" in result.stderr
    [suite] = ElementTree.parse("out.xml").getroot()
    counts = {"tests": "4", "failures": "1", "errors": "1", "skipped": "1"}
    assert suite.attrib == {"name": "<&.toml", **counts}
    assert suite[0].get("name") == name + "\\x01 [model]"
    assert [[one.tag for one in case] for case in suite] == [
        [],
        ["failure"],
        ["skipped"],
        ["error"],
    ]
    assert "it should fire on frame 1" in suite[1][0].get("message")


def test_junit_goes_to_stdout_alone_and_replaces_no_input():
    Path("t.toml").write_text(GOOD)
    printed = ibscope("trigger", "test", "t.toml", "--junit", "-").stdout
    assert len(ElementTree.fromstring(printed)[0]) == 2
    for flags in (["t.toml"], ["in.pcap"], ["-", "--json"]):
        ibscope("trigger", "test", "t.toml", "--junit", *flags, status=2)
    assert Path("t.toml").read_text() == GOOD


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(encoding):
    Path("t.toml").write_text(GOOD, encoding=encoding, newline="\r\n")
    assert "t.toml:4: one" in ibscope("trigger", "test", "t.toml", "--device", "model").stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("frame = 6", "frame = ", ":6:9: "),
        ("frame", "frames", ":6: unknown key 'frames'; did you mean 'frame'?"),
        ("when", "name", ":1: unknown key 'name'"),
        ("6", '"6"', ":6: frame: it must be a whole number"),
        ("6", "0", ":6: frame: it must be a whole number from 1 on"),
        ("frame = 6", 'fires = "no"', ":6: fires: it must be true or false"),
        ("frame = 6", "", ":4: the case needs 'fires' or 'frame' or 'between'"),
        ("frame = 6", "frame = 6\nfires = false", ":6: give 'fires' or 'frame', not both"),
        ("frame = 6", "between = [1, 2]", ":6: between: it must be two times"),
        ("frame = 6", 'between = ["1", "2us"]', ":6: between: '1'"),
        ("frame = 6", 'between = ["2us", "1us"]', ":6: between: the earlier time must come first"),
        ('name = "one"', "", ":4: the case needs 'name'"),
        ("6", '6\n[[case]]\nname = "one"\nframe = 1', ":7: an earlier case is named 'one' too"),
        ("[[case]]", "[case]", ":4: each case must start with [[case]]"),
        (GOOD, "", ": it has no [[case]]"),
        ("nak", "nack", ":1: when: sequence:1:1: unknown name 'nack'"),
        ("nak", "frame.number == 1", ":1: when: "),
        ("when", "trigger", ":1: trigger: nak: No such file"),
        ("in.pcap", "out.pcap", ":2: capture: out.pcap: No such file"),
        ("in.pcap", ".", ":2: capture: .: it is no regular file"),
        ("6", "6\nargs = [1]", ":7: 'args' is for a script"),
        ("6", '6\ndevice = "usb"', ":7: device: 'usb' is not one of model, sim"),
        ("6", '6\nrecord = "--rate qdr"', ":7: record: it must be a table of flags"),
        ("6", '6\nrecord.rate = "xdr"', ":7: record: --rate: 'xdr' is not one of"),
        ("6", '6\nrecord.waves = "w.fst"', ":7: record: a case cannot set 'waves'"),
        ("6", "6\nrecord.seed = {}", ":7: seed: it must be text, a number"),
        ("6", "6\ngenerate.cuont = 1", ":7: generate: "),
        ("6", '6\ngenerate.output = "x"', ":7: generate: "),
        ("6", '6\nrecord.protocol = "x"', ":7: record: --protocol: "),
        pytest.param("frame", "a." * 100_000 + "a", ":6: a line may have at most", id="deep"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_cause(old, new, message):
    Path("t.toml").write_text(GOOD.replace(old, new))
    assert "t.toml" + message in ibscope("trigger", "test", "t.toml", status=2).stderr


def test_nothing_to_run_is_an_error():
    assert "it has no file *.cases.toml" in ibscope("trigger", "test", ".", status=2).stderr
    assert "absent" in ibscope("trigger", "test", "absent", status=2).stderr
    assert "PATH is required" in ibscope("trigger", "test", status=2).stderr


def test_a_damaged_capture_does_not_pass_for_a_quiet_one():
    Path("cut").write_bytes(Path("in.pcap").read_bytes()[:-9])
    defaults = 'when = "nak"\ncapture = "cut"'
    assert column("result", defaults, "fires = false", status=2) == ["error", "error"]
