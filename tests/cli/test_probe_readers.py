"""The commands that read a probe's trace, and Wireshark, use the probe's own names."""

import csv
import subprocess
from pathlib import Path

import pytest
from probes import probed, run, run_example, stream, stream_widths
from support import PROGRAM, ROOT, decode, faults, ibscope, level, objects, record, report, rows
from upli import WIDTHS, request, response, vcd

ASKING = """
[channels.ask]
when = ["ask"]
fields = { id = "id", addr = "addr" }

[channels.reply]
when = ["reply"]
dir = 1
answers = "ask"
key = { tag = "id" }
until = "last"

[channels.reply.fields]
tag = "tag"
last = "last"
code = { signal = "code", values = { fine = 0, broken = 3 }, bad = ["broken"] }
"""
ASKING_WIDTHS = {"ask": 1, "id": 4, "addr": 40, "reply": 1, "tag": 4, "last": 1, "code": 2}


def ask(number, addr=0):
    return {"ask": 1, "id": number, "addr": addr}


def reply(number, last=1, code=0):
    return {"reply": 1, "tag": number, "last": last, "code": code}


@pytest.fixture
def trace():
    cycles = {1: ask(1, 2**39), 2: ask(2, 0x20), 3: ask(1, 0x30), 4: reply(2, last=0, code=3)}
    cycles |= {5: reply(2), 7: reply(1), 9: reply(1), 10: ask(5), 11: reply(6), 300: {}}
    probed(ASKING, ASKING_WIDTHS, cycles)
    return "out.pcapng"


def test_answers_are_paired_by_key_and_in_order(trace):
    found = [
        (row["frames"], row.get("latency_ns"), row["status"]) for row in level(trace, "transport")
    ]
    assert found == [
        ([1, 6], 60, "ok"),
        ([2, 4, 5], 30, "failed: reply.code broken"),
        ([3, 7], 60, "ok"),
        ([8], None, "no response"),
        ([9], None, "its request is not in the trace"),
    ]
    assert faults(trace) == {"unanswered": [8], "opcode_order": [9]}
    timing = report("timing", trace)["operations"][0]
    assert [timing[key] for key in ("operation", "count", "max_ns")] == ["ask", 3, 60]
    assert "bad_value" in ibscope("report", "errors", trace).stdout


@pytest.mark.parametrize("device", ["sim", "model"])
def test_a_reset_ends_the_open_requests(device):
    cycles = {1: ask(1), 3: {"rst": 1}, 20: ask(1), 21: reply(1)}
    probed('reset = "rst"' + ASKING, ASKING_WIDTHS | {"rst": 1}, cycles, "--device", device)
    assert [row.get("latency_ns") for row in level("out.pcapng", "transport")] == [None, 10]
    assert decode("out.pcapng", "time_ns", where="link_state") == [["35"]]


def test_a_hang_is_found_though_it_leaves_a_packet_open():
    cycles = {1: ask(1), 2: reply(1), 3: ask(2), 4: {"tvalid": 1}, 300: {}}
    probed(ASKING + stream("tx"), ASKING_WIDTHS | stream_widths(1), cycles)
    assert faults("out.pcapng") == {"unanswered": [3]}
    Path("hang.trigger").write_text(
        "state s { on ask -> start t[ask.id]\n on reply -> stop t[reply.tag]\n"
        "after 1us since t -> trigger }"
    )
    probed(ASKING, ASKING_WIDTHS, cycles)
    assert "by t[ask.id=2]" in ibscope("trigger", "explain", "hang.trigger", "out.pcapng").stdout


def test_a_row_has_the_fields_of_its_request_and_its_answer(trace):
    flags = "--level", "transport", "--where", "ask.addr == 0x20 and reply.code == broken"
    assert rows(ibscope("decode", trace, *flags, "--fields", "ask.id,reply.code").stdout) == [
        ["2", "3,0"]
    ]


def test_decode_and_export_know_the_names(trace):
    assert objects("decode", trace)[0]["ask.addr"] == 2**39
    assert decode(trace, "bus.ask.id", where="ask.addr < 0x31") == [["2"], ["1"], ["5"]]
    assert "'ask.addr'" in ibscope("decode", trace, "--where", "ask.adr", status=2).stderr
    piped = subprocess.check_output(
        [PROGRAM, "decode", "-", "--fields", "ask.id"], input=Path(trace).read_bytes()
    )
    assert piped.split() == [b"1", b"2", b"1", b"5"]
    ibscope("export", trace, "--where", "reply.tag == 1", "-o", "some.pcapng")
    assert decode("some.pcapng", "reply.last") == [["1"], ["1"]]
    ibscope("export", trace, "-o", "all.csv")
    assert next(csv.DictReader(Path("all.csv").read_text().splitlines()))["ask.id"] == "1"
    assert "pcapng" in ibscope("export", trace, "-o", "all.pcap", status=2).stderr
    assert [one["name"] for one in objects("fields", "ask.", "--of", trace)] == [
        "ask.id",
        "ask.addr",
    ]
    ibscope("mark", trace, 2, "here")
    assert decode(trace, "ask.id", where="frame.comment") == [["2"]]


def test_lua_rules_know_the_names(trace):
    Path("rule.lua").write_text("""
        function on_packet(frame)
          if frame["ask.id"] == 2 then fail("two", frame) end
        end
        function on_transport(row)
          if row:matches("reply.tag == 1") and row["ask.addr"] == 0x30 then fail("row", row) end
        end
    """)
    assert [frames for name, frames in faults(trace, "rule.lua").items() if "rule" in name] == [
        [2, 3]
    ]


def test_the_trigger_commands_know_the_names(tmp_path):
    run_example(tmp_path)
    record("waves.vcd", "all.pcapng", "--probe", "bus.toml")
    check = "trigger", "check", "late-read.trigger"
    assert "32 bits" in ibscope(*check, "--probe", "bus.toml").stderr
    by_waves = ibscope(*check, "--registers", "--probe", "bus.toml", "--replay", "waves.vcd").stdout
    assert by_waves == ibscope(*check, "--registers", "--replay", "all.pcapng").stdout
    ibscope(*check, "--replay", "all.pcapng", "--small", status=2)
    ibscope("trigger", "check", "ar.id == 1 then r", "--replay", "all.pcapng", "--small")
    assert "by wait[ar.id=1]" in ibscope("trigger", "explain", check[2], "all.pcapng").stdout
    Path("a.cases.toml").write_text("""
        when = "ar.addr == 0x80000020"
        frame = 7
        [[case]]
        name = "waveform"
        capture = "waves.vcd"
        record = { probe = "bus.toml" }
        [[case]]
        name = "trace"
        capture = "all.pcapng"
    """)
    ibscope("trigger", "test", tmp_path, cwd="/")


def dissected(trace, *fields):
    ibscope("dissector", trace, "-o", "fields.lua")
    flags = [word for field in fields for word in ("-e", field)]
    # Wireshark runs no scripts for root, but does in a user namespace.
    command = "unshare", "--user", "tshark", "-X", "lua_script:fields.lua", "-r", trace
    found = rows(run(*command, "-T", "fields", *flags))
    return [[value and str(int(value, 0)) for value in row] for row in found]


def test_wireshark_shows_a_probes_fields(trace):
    fields = "bus.ask.id", "bus.ask.addr", "bus.reply.tag", "bus.reply.code", "bus.reply.last"
    assert dissected(trace, *fields) == decode(trace, *fields)


def upli_with_added_signals(folder):
    widths = {name: bits for name, bits in WIDTHS.items() if name != "ReqTag"}
    widths |= {"tag_hi": 3, "tag_lo": 8, "asi": 2, "ready_n": 1}
    cycles = {1: request(0, tag_hi=1, tag_lo=2, asi=3), 4: response(258)}
    Path("names").write_text(
        "ReqTag = {tag_hi, tag_lo}\nrequest.asi = asi\nrequest.ready = !ready_n\n"
    )
    Path("upli.vcd").write_text(vcd(cycles, widths))
    record(
        "upli.vcd", folder / "upli.pcapng", "--signals", "names", "--when", "upli.request.asi == 3"
    )
    return folder / "upli.pcapng"


def test_upli_takes_the_same_forms_and_signals_that_it_lacks(tmp_path):
    trace = upli_with_added_signals(tmp_path)
    fields = "upli.tag", "upli.request.asi", "upli.request.ready", "upli.addr", "upli.status"
    expected = [["258", "3", "1", "0", ""], ["258", "", "", "", "0"]]
    assert decode(trace, *fields) == dissected(trace, *fields) == expected
    assert decode(trace, "frame.number", where="trigger") == [["1"]]
    assert level(trace, "transport")[0]["status"] == "ok"


def test_wireshark_shows_the_fields_of_a_released_upli_trace():
    sample = ROOT / "tests/formats/ualink-v1.pcapng"
    fields = [f"upli.{name}" for name in ("channel", "cmd", "tag", "addr", "num", "cycle")]
    assert dissected(sample, *fields) == decode(sample, *fields)


def test_generated_files_replace_only_their_own_kind(tmp_path):
    run_example(tmp_path)
    for _ in range(2):
        ibscope("probe", "generate", "bus.toml", "-o", "top.sv")
    before = Path("axi_system.sv").read_text()
    ibscope("probe", "generate", "bus.toml", "-o", "axi_system.sv", status=2)
    assert Path("axi_system.sv").read_text() == before


def test_a_stored_probe_file_gives_the_stored_description():
    Path("bus.vcd").write_text(vcd({1: ask(1)}, ASKING_WIDTHS, period=10))
    record("bus.vcd", "out.pcapng", "--probe", ROOT / "tests/formats/probe-v1.toml")
    ours, stored = (
        objects("info", one)[0] for one in ("out.pcapng", ROOT / "tests/formats/probe-v1.pcapng")
    )
    assert ours["description"] == stored["description"]
