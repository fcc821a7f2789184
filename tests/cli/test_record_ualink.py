"""UALink through the RTL: other simulators' waveforms, the pod, and the reference model."""

import random
import subprocess

import pytest
from scripts import recorded, shell
from support import decode, faults, ibscope, level, objects, report
from upli import EXAMPLES, WIDTHS, random_cycles, replay, request, response, run_icarus, vcd

SLOW_READ = EXAMPLES / "slow-read.trigger"


@pytest.mark.parametrize("flags", [[], ["-fst"]], ids=["vcd", "fst"])
def test_a_bench_in_icarus_gives_its_transactions_and_triggers(tmp_path, flags):
    waveform, printed = run_icarus(tmp_path, *flags)
    assert waveform.read_bytes().startswith(b"$date") != bool(flags)
    when = "upli.write and upli.addr == 0x100000000000240 then upli.status != 0"
    trace, summary, _ = replay(tmp_path, waveform, "--when", when, device="sim")
    fields = "row.operation,upli.tag,upli.addr,row.status,row.latency_ns,row.src,row.dst"
    found = ibscope("decode", trace, "--level", "transport", "--fields", fields).stdout
    assert len(printed) == 24
    assert [line.split("\t") for line in found.splitlines()] == [
        [name, tag, str(int(addr, 16)), "ok" if status == "0" else "error status 2", ns, "3", "700"]
        for name, _, tag, _, addr, _, status, _, ns, _, _ in printed
    ]
    data = [bytes.fromhex(one) for (one,) in decode(trace, "payload", where="payload")]
    assert data == [bytes.fromhex(words[-1])[::-1] for words in printed]
    refused = next(words[2] for words in printed if words[6] != "0")
    assert decode(trace, "frame.number", "upli.tag", where="upli.status == 2") == [
        [str(summary["trigger_packet"]), refused]
    ]
    assert faults(trace) == {}


def test_a_slow_read_is_caught_by_its_tag(tmp_path):
    waveform, printed = run_icarus(tmp_path)
    (slow,) = [words[2] for words in printed if int(words[8]) > 200]
    trace, summary, _ = replay(tmp_path, waveform, "--trigger", SLOW_READ, device="sim")
    ((asked,),) = decode(trace, "time_ns", where=f"upli.read and upli.tag == {slow}")
    assert summary["trigger_time_ns"] == int(asked) + 200


@pytest.mark.parametrize(("answered_at", "status"), [(101, 1), (102, 0)])
def test_responses_with_other_tags_do_not_count(tmp_path, answered_at, status):
    cycles = {1: request(5), 2: request(6), 9: response(6), answered_at: response(5), 150: {}}
    replay(tmp_path, cycles, "--trigger", SLOW_READ, device="sim", status=status)


TRIGGERS = [
    "upli.read and upli.tag == 1 then 2 times upli.credit == 1 and upli.port == 3 within 9ns",
    "upli.addr > 0x100000000000000 and upli.vc == 1 then upli.status in {3..9} restart on error",
    "payload[60] & 0x81 == 0x80 and dir == 1 then not upli.tag and upli.pool == 1",
    "keep first 40 bytes\ndrop upli.channel == 3\n3 times upli.src < 300 or upli.len == 7",
    """state a { on upli.cmd -> remember tag = upli.tag + 1, count asked, goto b }
       state b { on upli.status and upli.tag == $tag -> pulse output 1, goto a
                 after 13ns -> trigger, goto a }""",
]


@pytest.mark.parametrize("seed", range(3 * len(TRIGGERS)))
def test_the_rtl_agrees_with_the_model(tmp_path, seed):
    chance = random.Random(seed)
    timescale = chance.choice(["1ns", "100ps", "10ns"])
    text = vcd(random_cycles(chance, 700, longest_pause=150 * (seed % 2) + 6), timescale=timescale)
    (tmp_path / "pins").write_text("90ns ext 0x21\n131ns trigger_in\n")
    flags = ["--when", TRIGGERS[seed % len(TRIGGERS)], "--mode", "stream"]
    flags += ["--inputs", tmp_path / "pins"] if timescale != "100ps" else []
    sim, model = (replay(tmp_path, text, *flags, device=name) for name in ("sim", "model"))
    assert objects("decode", sim[0], "--all") == objects("decode", model[0], "--all")
    assert sim[1] == model[1]
    assert sim[1]["triggered"] and sim[1]["packets"] > 400 and sim[1]["errors"] > 0


def test_a_flood_is_counted_in_gaps(tmp_path):
    text = vcd(random_cycles(random.Random(1), 3000))
    _, whole, _ = replay(tmp_path, text, device="sim")
    trace, flooded, messages = replay(tmp_path, text, "--timing", "flood", device="sim")
    assert whole["lost"] == 0 < flooded["lost"] and "were lost" in messages
    assert sum(flooded[key] for key in ("packets", "link_packets", "lost")) == sum(
        whole[key] for key in ("packets", "link_packets")
    )
    assert objects("info", trace)[0]["lost"] == flooded["lost"]


def test_a_stalled_bus_loses_nothing_in_silence(tmp_path):
    text = vcd(random_cycles(random.Random(2), 3000))
    _, whole, _ = replay(tmp_path, text)
    _, stalled, _ = replay(tmp_path, text, "--bus-stalls", "97%", device="sim")
    assert sum(stalled[key] for key in ("packets", "link_packets", "lost")) == sum(
        whole[key] for key in ("packets", "link_packets")
    )


def test_a_trace_replays_as_it_was(tmp_path):
    trace, _, _ = replay(tmp_path, random_cycles(random.Random(3), 200))
    again, _, _ = replay(tmp_path, trace, device="sim")
    assert objects("decode", again) == objects("decode", trace)


def test_the_trace_shows_the_latency_that_the_pod_measured(tmp_path):
    script = """
        pod_open { accelerators = 4, switches = 2, tap = 5 }
        pod_fault { kind = "crc", every = 37 }
        pod_load { pattern = "all_to_all", operation = "mixed", count = 300 }
    """
    trace, summary, _ = recorded(tmp_path, script, "--protocol", "ualink")
    rows = level(trace, "transport")
    assert len(rows) == 150 and summary["lost"] == 0 and faults(trace) == {}
    assert {row["upli.tag"]: row["latency_ns"] for row in rows} == {
        one["tag"]: one["marks_ns"][-1] - one["marks_ns"][0]
        for one in report("ualink", trace)["pod"]["recent"]
    }
    beats = decode(trace, "upli.cycle", "upli.channel", "upli.credit")
    assert len(set(map(tuple, beats))) == len(beats)


def test_the_shell_arms_the_analyzer_on_a_slow_port(tmp_path):
    shell(
        tmp_path,
        f"""
        pod_open {{ pcs_delay = "5ns", switch_delay = "5ns", memory_delay = "20ns" }}
        for _, is_slow in ipairs {{ false, true }} do
          analyzer_arm {{ trigger = "{SLOW_READ}" }}
          if is_slow then pod_fault {{ kind = "slow", port = 2, delay = "100ns" }} end
          for dst = 1, 3 do pod_read {{ dst = dst }} end
          assert(analyzer_stop().triggered == is_slow)
          local rows = trace_decode {{ level = "transport", where = "row.latency_ns > 200" }}
          assert(#rows == (is_slow and 1 or 0))
          assert(trace_report("ualink").pod.completed == (is_slow and 6 or 3))
        end
        """,
    )


def test_a_recording_that_ends_first_still_has_the_pods_report(tmp_path):
    script = "pod_open {} while true do pod_load {} end"
    trace, summary, messages = recorded(tmp_path, script, "--protocol", "ualink", "--count", 500)
    assert summary["stop_reason"] == "count" and "ended before the script" in messages
    assert report("ualink", trace)["pod"]["completed"] > 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--when", "bth.psn == 1"], "is about InfiniBand, and the device taps UALink"),
        (["--timing", "packed"], "--timing: UPLI takes keep or flood"),
        (["--codes"], "raw codes"),
        (["--rate", "qdr"], "no lanes"),
        (["--protocol", "infiniband"], "but UALink's"),
    ],
)
def test_what_needs_infiniband_is_refused(tmp_path, flags, cause):
    text = vcd({1: request(1)}, WIDTHS)
    trace, _, messages = replay(tmp_path, text, *flags, device="sim", status=2)
    assert cause in messages and not trace.exists()


def test_upli_is_refused_on_infiniband(tmp_path):
    ibscope("generate", "-o", tmp_path / "ib.pcap", "--count", 5)
    for flags, cause in [
        (["--when", "upli.read"], "is about UALink"),
        (["--protocol", "ualink"], "no VCD, FST or trace of UALink"),
        (["--scope", "tb"], "are for the replay of a VCD"),
    ]:
        assert cause in replay(tmp_path, tmp_path / "ib.pcap", *flags, device="sim", status=2)[2]
    assert "--protocol ualink" in recorded(tmp_path, "pod_open {}", status=1)[2]


@pytest.mark.parametrize("device", ["sim", "model"])
def test_idle_lets_timers_and_the_button_act(tmp_path, device):
    late = tmp_path / "late"
    late.write_text("state a { on upli.read -> goto b }\nstate b { after 1s -> trigger }")
    cycles = {1: request(5), 9: {}}
    _, summary, _ = replay(tmp_path, cycles, "--trigger", late, device=device, status=1)
    assert summary["timer_running"]
    idle = "--at-end", "idle"
    trace, summary, _ = replay(tmp_path, cycles, "--trigger", late, *idle, device=device)
    assert summary["trigger_time_ns"] == int(decode(trace, "time_ns")[0][0]) + 10**9
    manual = "--mode", "manual", "--press-at", "1s"
    _, summary, _ = replay(tmp_path, cycles, *manual, *idle, device=device)
    fired_after_ns = summary["trigger_time_ns"] - summary["start_time_ns"]
    assert (fired_after_ns, summary["inputs_to_come"]) == (10**9, 0)


def test_waves_show_the_tap_and_the_engine(tmp_path):
    waves = tmp_path / "out.fst"
    replay(tmp_path, {1: request(5), 9: {}}, "--waves", waves, device="sim")
    text = subprocess.run(["fst2vcd", waves], capture_output=True, check=True).stdout
    assert b"upli_front_end" in text and b"u_sequencer" in text
