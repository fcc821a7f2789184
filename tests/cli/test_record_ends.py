"""How a run ends: with timers and inputs still to act, or by a kill."""

import json
import subprocess
from pathlib import Path

import pytest
from packets import SEND_ONLY, Trace
from support import PROGRAM, decode, ibscope

DEVICES = ["sim", "model"]


@pytest.fixture(autouse=True)
def with_a_short_replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ibscope("generate", "--count", 20, "--mix", "send", "--payload", 64, "-o", "in.pcapng")


def record(device, *flags, trigger=None, status=0):
    if trigger:
        Path("my.trigger").write_text(trigger)
        flags += ("--trigger", "my.trigger")
    arguments = "--device", device, "--replay", "in.pcapng", "-o", "out.pcapng", "--json"
    result = ibscope("record", *arguments, *flags, status=status)
    return json.loads(result.stdout), result.stderr


def fired_after_ns(summary):
    return summary["trigger_time_ns"] - summary["start_time_ns"]


@pytest.mark.parametrize("device", DEVICES)
def test_a_running_timer_is_reported_and_idle_lets_it_act(device):
    silence = """
        state busy { on bth -> goto busy
                     after 2s -> goto quiet }
        state quiet { after 1h -> trigger }"""
    summary, messages = record(device, trigger=silence, status=1)
    assert summary["timer_running"] and "timer running" in messages and "--at-end idle" in messages

    summary, messages = record(device, "--at-end", "idle", trigger=silence)
    last_ns = int(decode("out.pcapng", "time_ns", where="bth")[-1][0])
    assert summary["trigger_time_ns"] == last_ns + 3602 * 10**9
    assert (summary["timer_running"], summary["stop_reason"], messages) == (False, "external", "")


@pytest.mark.parametrize("device", DEVICES)
def test_inputs_to_come_are_reported_and_idle_waits_for_them_and_their_timers(device):
    Path("pins").write_text("1s ext 1\n2s ext 3\n")
    flags = "--inputs", "pins", "--press-at", "5s"
    summary, messages = record(device, "--mode", "manual", *flags, status=1)
    assert (summary["inputs_to_come"], summary["timer_running"]) == (3, False)
    assert "3 of the changes of --inputs and --press-at" in messages

    summary, messages = record(device, "--mode", "manual", *flags, "--at-end", "idle")
    assert fired_after_ns(summary) == pytest.approx(5e9, abs=100)
    assert (summary["inputs_to_come"], messages) == (0, "")

    delay = "state a { on ext == 3 -> goto b }\nstate b { after 1s -> trigger }"
    summary, _ = record(device, "--inputs", "pins", "--at-end", "idle", trigger=delay)
    assert fired_after_ns(summary) == pytest.approx(3e9, abs=100)


@pytest.mark.parametrize("device", DEVICES)
def test_idle_ends_with_a_timer_that_starts_itself_for_ever_or_at_the_duration(device):
    heartbeat = "state beat { after 1s -> count beats, goto beat }"
    summary, messages = record(device, "--at-end", "idle", trigger=heartbeat)
    assert summary["counters"] == {"beats": 1}
    assert summary["timer_running"] and "timer running" in messages and "--at-end" not in messages

    summary, _ = record(device, "--at-end", "idle", "--duration", "500ms", trigger=heartbeat)
    assert (summary["stop_reason"], summary["counters"]) == ("duration", {"beats": 0})


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("segments", [1, 2])
def test_a_kill_leaves_the_window_so_far(device, segments):
    Path("load.lua").write_text("while true do load_test { print = false } end")
    flags = f"--device {device} --script load.lua --buffer 1GiB --segments {segments} --progress"
    command = [PROGRAM, "record", *flags.split(), "--when", "50 times bth", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        # The engine has written far more than the file may be behind.
        while json.loads(recorder.stderr.readline())["written_bytes"] < 1_000_000:
            pass
        recorder.kill()
    # The kill may fall into a write.
    listed = subprocess.run([PROGRAM, "decode", "out.partial"], capture_output=True, text=True)
    assert Path("out.partial").stat().st_size > 500_000 and len(listed.stdout.splitlines()) > 100


def test_a_window_reaches_the_file_on_a_link_that_has_gone_quiet():
    trace = Trace()
    for psn in range(5):
        trace.request(SEND_ONLY, psn)
    trace.wait(100 * 10**9)
    trace.ack(4)
    flags = f"--replay {trace.save(Path('quiet.pcap'))} --when bth --idle simulate --progress"
    command = [PROGRAM, "record", *flags.split(), "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as recorder:
        # By then, skip sets have followed the packets.
        lines = (json.loads(line) for line in recorder.stderr)
        next(line for line in lines if line["written_bytes"] > 1000)
        next(lines), next(lines)
        recorder.kill()
    assert len(decode("out.partial", "frame.number")) == 5
