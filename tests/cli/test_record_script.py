"""Scripts and their faults, through the RTL."""

import json

import pytest
from scripts import EXAMPLES, recorded, saved, shell
from support import decode, faults, ibscope, level, report, tshark

THIRD = 'where="rc.rdma_write_middle", skip=2'
RETRAINS = "rc.rdma_write_first then ts1"
# The sequencer has to compare with what it remembers.
SAME_PSN = """
state first { on rc.rdma_write_middle -> remember psn = bth.psn, goto later }
state later {
  on rc.rdma_write_middle and bth.psn == $psn -> trigger
  on rc.rdma_write_middle -> remember psn = bth.psn
}
"""
SILENCE = """
state idle { on rc.rdma_write_first -> goto sending }
state sending {
  on rc.rdma_write_middle -> goto sending
  on rc.rdma_write_last -> goto idle
  after 20us -> trigger
}
"""
# The fault, a trigger for it, and the kinds of `report errors`.
FAULTS = {
    "bit": (THIRD, "error", {"icrc", "vcrc"}),
    "code": (THIRD, "error.code", {"code"}),
    "disparity": (THIRD, "error.disparity", {"disparity"}),
    "icrc": (THIRD, "error.icrc and not error.vcrc", {"icrc"}),
    "vcrc": (THIRD, "error.vcrc and not error.icrc", {"vcrc"}),
    "lpcrc": ("skip=1", "error.lpcrc", {"lpcrc"}),
    "ebp": (THIRD, "error.ebp", {"ebp"}),
    "lose": (THIRD, "nak", {"psn_order", "nak"}),
    "repeat": (THIRD, SAME_PSN, {"duplicate"}),
    "delay": (THIRD + ', duration="1us"', "nak", {"psn_order", "nak"}),
    "credits": (THIRD, SILENCE, set()),
    "retrain": (THIRD, RETRAINS, {"retraining"}),
    "lane": (THIRD, RETRAINS, {"lane_loss", "retraining"}),
}


def trigger_flags(folder, trigger):
    if "state" not in trigger:
        return ["--when", trigger]
    (folder / "t.trigger").write_text(trigger)
    return ["--trigger", folder / "t.trigger"]


def kinds(trace):
    return {found["kind"] for found in report("errors", trace)["kinds"]}


def starvations(trace):
    return sum(lane["starvations"] for lane in report("credits", trace)["lanes"])


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_caught_named_and_survived(tmp_path, kind):
    parameters, trigger, names = FAULTS[kind]
    flags = trigger_flags(tmp_path, trigger)
    script = "a, b = pair(); {}; transfer(a, b, '32KiB')"
    trace, summary, printed = recorded(tmp_path, script.format(""), *flags, status=1)
    assert not summary["triggered"] and not faults(trace)
    assert not kinds(trace) and starvations(trace) == 0

    trace, summary, printed = recorded(
        tmp_path, script.format(f"fault{{'{kind}', {parameters}}}"), *flags
    )
    assert summary["triggered"] and summary["lost"] == 0
    assert names <= kinds(trace) and starvations(trace) == (kind == "credits")
    assert "the data is right" in printed
    seen = [row for row in level(trace, "transport") if row["detail"].startswith("rc")]
    assert [(row["operation"], row["bytes"], row["status"]) for row in seen] == [
        (operation, 32768, "ok") for operation in ("write", "send", "read")
    ]


@pytest.mark.parametrize("kind", ["bit", "code", "disparity", "icrc", "vcrc", "ebp"])
def test_a_fault_without_end_gives_the_right_error(tmp_path, kind):
    trace, _, _ = recorded(
        tmp_path,
        f"""
        a, b = pair{{ack_timeout="20us"}}; ep_post_recv(b)
        fault{{"{kind}", where="rc.send_only", count="all"}}
        ep_post_send{{a, size=100}}
        assert(select(2, pcall(complete, a)):find("DAT_DTO_ERR_TRANSPORT"))
        """,
        "--when=8 times error and not link",
    )
    assert len(decode(trace, "frame.number", where="error")) == 8
    assert not decode(trace, "frame.number", where="ack")


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--rate=qdr"],
        ["--wire-order=reversed"],
        *([f"--seed={seed}", "--rate=qdr"] for seed in (3, 5, 11)),
    ],
)
def test_a_lane_comes_back(tmp_path, flags):
    text = "a, b = pair(); fault{'lane', skip=5, duration='30us'}; transfer(a, b, '32KiB')"
    trace, summary, _ = recorded(tmp_path, text, *flags)
    assert summary["errors"] == 0 and not set(faults(trace)) - {"psn_order"}
    listing = ibscope("decode", trace, "--all").stdout
    assert [line.count("1X") for line in listing.splitlines() if "X " in line] == [0, 0, 1, 1, 0, 0]


def test_the_rtl_and_the_model_record_the_same_packets(tmp_path):
    def packets(device):
        text = "a, b = pair(); fault{'icrc', skip=9}; transfer(a, b, '64KiB'); sleep '1ms'"
        trace = recorded(tmp_path, text, "--device", device)[0]
        return decode(trace, "dir", "frame.len", "bth.psn", "link.fccl", "error")

    assert packets("sim") == packets("model")


def test_examples_that_arm_the_analyzer(tmp_path):
    output = ibscope("shell", EXAMPLES / "catch_a_nak.lua", tmp_path / "nak.pcapng").stdout
    [[frame]] = decode(tmp_path / "nak.pcapng", "frame.number", where="nak")
    assert f"the NAK is frame {frame}" in output
    assert "VL 0 was starved" in ibscope("shell", EXAMPLES / "starvation.lua").stdout


def test_the_analyzer_can_be_armed_again_and_is_saved_when_a_script_fails(tmp_path):
    shell(
        tmp_path,
        """
        a, b = pair(); fault{"lane"}; transfer(a, b, 5000)
        analyzer_arm{when="nak"}; transfer(a, b, 5000)
        run = analyzer_stop()
        assert(not run.triggered and run.packets == 18 and trace_verify().passed)
        analyzer_arm{output="last.pcapng"}; transfer(a, b, 10)
        error("too bad")
        """,
        status=1,
    )
    assert len(decode(tmp_path / "last.pcapng", "bth.psn", where="bth")) == 6


def test_a_recording_that_ends_stops_an_endless_script(tmp_path):
    text = "a, b = pair(); while true do pcall(transfer, a, b, 4096) end"
    _, summary, printed = recorded(tmp_path, text, "--count=50")
    assert summary["packets"] + summary["link_packets"] == 50
    assert "ended before the script" in printed


def test_a_script_that_fails_is_recorded_up_to_there(tmp_path):
    _, summary, printed = recorded(tmp_path, "pair(); error('too bad')", status=1)
    assert summary["packets"] == 3 and "too bad" in printed


def test_bad_usage_leaves_the_output_alone(tmp_path):
    out = tmp_path / "out.pcapng"
    ibscope("generate", "--count", 1, "-o", out)
    kept = out.read_bytes()
    for text, flags, cause in [
        ("if", [], "test.lua:"),
        ("", ["--replay", out.with_name("x")], "not both"),
        ("fault{'code'}; pair()", ["--device=model"], "need the sim device"),
    ]:
        arguments = ["record", "--script", saved(tmp_path, text), "-o", out, *flags]
        assert cause in ibscope(*arguments, status=2).stderr
        assert out.read_bytes() == kept
    script = saved(tmp_path, "")
    ibscope("record", "--script", script, "-o", script, status=2)
    assert (
        json.loads(ibscope("record", "--script", script, "--json", "-o", out).stdout)["packets"]
        == 0
    )


def test_an_injected_packet_has_its_fields_and_good_crcs(tmp_path):
    script = """
    link_inject{"ud.send_only", size = 256, dir = 1, fields = {
      ["portinfo.lid"] = 7, ["lrh.vl"] = 15, ["mad.mgmtclass"] = 0x81, ["mad.method"] = 2,
      ["mad.attributeid"] = 0x15, ["mad.transactionid"] = -1, ["smpdirected.initialpath"] = "ab"}}
    """
    trace = recorded(tmp_path, script)[0]
    names = "lrh.vl", "portinfo.lid", "mad.transactionid", "smpdirected.initialpath"
    assert tshark(trace, *(f"infiniband.{name}" for name in names), where="infiniband.mad") == [
        ["0x0f", "0x0007", "0x" + "f" * 16, "6162" + "00" * 62]
    ]
    assert decode(trace, "dir", "error", where="mad") == [["1", "0"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('"send"', "'send' is no opcode of the BTH"),
        ('"rc.send_only", {["bth.pns"] = 1}', "did you mean 'bth.psn'"),
        ('"rc.send_only", {["lrh.vl"] = 16}', "lrh.vl takes a number of 4 bits"),
        ('"rc.send_only", {["reth.va"] = 1}', "this packet has no reth.va"),
        ('"rc.send_only", {dir = 1}', "this packet has no dir"),
        ('"rc.send_only", {payload = "abc"}, 2', "payload takes a string of up to 2 bytes"),
        ('"rc.send_only", {1}', "it must be a table such as"),
    ],
)
def test_a_packet_that_cannot_be_made_is_refused(tmp_path, arguments, message):
    assert message in shell(tmp_path, f"link_inject({arguments})", status=1).stderr
