"""`ibscope record` as a user meets it."""

import fcntl
import json
import os
import pty
import resource
import signal
import subprocess
import termios

import pytest
from support import PROGRAM, decode, ibscope, tshark, wait_until

COUNTS = ["packets", "link_packets", "dropped", "lost", "overwritten"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def generate(*flags):
    ibscope("generate", "-o", "in", *flags)


def record(*flags, status=0):
    result = ibscope("record", "--replay", "in", "-o", "out", "--json", *flags, status=status)
    return json.loads(result.stdout)


def is_asleep(process):
    with open(f"/proc/{process.pid}/stat") as status:
        return status.read().split()[2] == "S"


def start_long_run(*flags, **options):
    """A run that would simulate minutes of idle link."""
    generate("--count", 300, "--load", "0.000001%")
    command = [PROGRAM, "record", "--replay", "in", "-o", "out", "--idle", "simulate", "--json"]
    process = subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, **options)
    wait_until(lambda: os.path.exists("out.partial") or process.poll() is not None)
    assert process.poll() is None
    return process


def test_the_counts_add_up_under_stalls_filters_and_overwriting():
    generate("--count", 20000, "--payload", "0..100")
    stalls = ["--rate", "qdr", "--timing", "packed", "--bus-stalls", "70%"]
    summary = record(
        *[*stalls, "--bus-stall-time", "30us", "--drop", "ack", "--buffer", "200KiB"],
        *["--when", "bth.psn == 0xffffff"],
        status=1,
    )
    assert all(summary[count] > 0 for count in COUNTS)
    assert sum(summary[count] for count in COUNTS) == 20000
    assert (summary["triggered"], summary["trigger_packet"]) == (False, None)
    info = json.loads(ibscope("info", "out", "--json").stdout)
    assert [info[key] for key in ("packets", "lost")] == [summary["packets"], summary["lost"]]
    assert info["settings"]["drop"] == "ack"
    assert info["directions"][0]["link"] == "4X QDR"
    assert "packets and" in ibscope("decode", "out").stdout
    assert len(tshark("out", "frame.number")) == summary["packets"] + summary["link_packets"]


def test_faults_survive_a_replay_of_a_recording():
    generate("--count", 300, "--faults", "20%")
    record("--timing", "packed", "--wire-inverted", "0,3/1", "--wire-order", "reversed", "--codes")
    fields = ["dir", "frame", "error.ebp", "error.icrc", "error.vcrc", "error.length"]
    assert decode("out", *fields) == decode("in", *fields)
    assert "4X SDR, reversed, lane 0 inverted, lane 3 inverted" in ibscope("info", "out").stdout
    [[length, codes]] = decode("out", "frame.len", "codes", where="frame.number == 1")
    assert len(codes.split()) == int(length)


def test_a_trigger_that_is_no_packet_has_only_a_time():
    generate("--count", 20, "--load", "0.01%")
    for flags in (["--when", "ts2"], ["--mode", "manual", "--press-at", "50us"]):
        summary = record(*flags)
        assert (summary["triggered"], summary["trigger_packet"]) == (True, None)
        assert decode("out", "frame.number", where="trigger") == []
        info = json.loads(ibscope("info", "out", "--json").stdout)
        assert info["trigger_time_ns"] == summary["trigger_time_ns"] > 0


def test_the_same_seed_gives_the_same_file():
    generate("--count", 100)
    files = []
    for seed in (5, 5, 6):
        record("--seed", seed, "--bit-errors", "1e-4", "--bus-stalls", "30%")
        files.append(decode("out", "time_ns", "frame"))
    assert files[0] == files[1] != files[2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_what_was_recorded(number):
    process = start_long_run("--progress", stderr=subprocess.PIPE)
    next(line for line in process.stderr if json.loads(line)["recorded"] > 0)
    process.send_signal(number)
    summary = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, summary["stop_reason"]) == (0, "command")
    frames = decode("out", "frame")
    assert frames and frames == decode("in", "frame")[: len(frames)]


def test_an_interrupt_ends_the_wait_for_a_pipe(tmp_path):
    generate("--count", 20)
    command = [PROGRAM, "record", "--replay", "-", "-o", "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write((tmp_path / "in").read_bytes())
        process.stdin.flush()
        wait_until(lambda: os.path.exists("out.partial") and is_asleep(process))
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 0
    assert decode("out", "frame") == decode("in", "frame")


def test_a_link_that_never_locks_is_pointed_out(tmp_path):
    (tmp_path / "in").write_text(("0101010101 " * 8 + "\n") * 100)
    assert "neither direction locked" in ibscope("record", "--replay", "in", "-o", "out").stderr


def test_events_before_the_first_frame_have_negative_times():
    generate("--count", 3)
    record()
    times = [
        float(line.split()[1]) for line in ibscope("decode", "out", "--all").stdout.splitlines()
    ]
    assert times == sorted(times) and times[0] < 0


def test_a_terminal_shows_progress_and_enter_presses_the_button():
    ours, theirs = pty.openpty()
    process = start_long_run(
        *["--mode", "manual", "--buffer", "64", "--position", "100%"],
        stdin=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    shown = b""
    while b"Waiting" not in shown:
        shown += os.read(ours, 100)
    os.write(ours, b"\n")
    assert json.loads(process.communicate(timeout=60)[0])["triggered"]


def test_waves_open_in_gtkwaves_converter():
    generate("--count", 5)
    record("--waves", "waves.fst")
    text = subprocess.run(["fst2vcd", "waves.fst"], capture_output=True, check=True).stdout
    assert b"rx0_bits_i" in text and b"u_admission" in text
    assert text.count(b"\n#") > 1000


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--replay", "absent"], 2, "absent: No such file"),
        (["--replay", "empty"], 2, "empty: offset 0: the file is empty"),
        (["--replay", "cut"], 2, "recorded in out.partial"),
        (["--replay", "out"], 2, "writing it would replace out"),
        (["--replay", "in", "--waves", "./out"], 2, "would replace"),
        ([], 2, "needs --replay"),
        (["--replay", "in", "--when", "bth.opcod"], 2, "--when:1:1: unknown name"),
        (["--replay", "in", "--when", "frame.number == 1"], 2, "only on a saved trace"),
        (["--replay", "in", "--buffer", "1x"], 2, "--buffer: '1x' is not a size"),
        (["--replay", "in", "--buffer", "5GiB"], 2, "not between 16 B and 4 GiB"),
        (["--replay", "in", "--position", "101%"], 2, "between 0% and 100%"),
        (["--replay", "in", "--duration", "10"], 2, "the units are"),
        (["--replay", "in", "--count", "-1"], 2, "--count"),
        (["--replay", "in", "--mode", "event"], 2, "needs a trigger"),
        (["--replay", "in", "--rate", "fdr"], 2, "not one of sdr, ddr, qdr"),
        (["--replay", "in", "--waves", "no/such.fst"], 3, "no/such.fst: cannot create"),
        (["--replay", "in", "--device", "/dev/ibscope9"], 3, "/dev/ibscope9"),
    ],
)
def test_a_failed_run_names_the_cause_and_keeps_the_old_output(tmp_path, flags, status, cause):
    generate("--count", 20)
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes((tmp_path / "in").read_bytes()[:-10])
    precious = (tmp_path / "in").read_bytes()
    (tmp_path / "out").write_bytes(precious)
    assert cause in ibscope("record", "-o", "out", *flags, status=status).stderr
    assert (tmp_path / "out").read_bytes() == precious


def test_it_works_in_a_pipe():
    stages = ["generate --count 50 -o -", "record --replay - -o -", "decode - --fields dir"]
    command = " | ".join(f"'{PROGRAM}' {stage}" for stage in stages)
    result = subprocess.run(command, shell=True, capture_output=True, check=True)
    assert len(result.stdout.split()) == 50


def test_a_full_disk_keeps_the_packets_that_fit(tmp_path):
    ibscope("generate", "--count", 3000, "-o", tmp_path / "in")
    ibscope("generate", "--count", 1, "-o", tmp_path / "old")
    mine = (tmp_path / "old").read_bytes()
    room = 300_001

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    for name, kept in (("new", "new"), ("old", "old.partial")):
        flags = ["--replay", tmp_path / "in", "-o", tmp_path / name]
        result = ibscope("record", *flags, status=3, preexec_fn=limit)
        assert f"what came before is in {tmp_path / kept}" in result.stderr
        assert room - 5000 < (tmp_path / kept).stat().st_size <= room
        lengths = tshark(tmp_path / kept, "frame.len")
        assert lengths == tshark(tmp_path / "in", "frame.len")[: len(lengths)]
        assert len(decode(tmp_path / kept, "frame.number")) == len(lengths) > 100
    assert (tmp_path / "old").read_bytes() == mine


def test_a_killed_stream_can_be_read(tmp_path):
    (tmp_path / "load.lua").write_text("while true do load_test { print = false } end")
    command = [PROGRAM, "record", "--script", "load.lua", "-o", "out"]
    recorder = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
    partial = tmp_path / "out.partial"
    try:
        wait_until(lambda: partial.exists() and partial.stat().st_size >= 500_000)
        assert recorder.poll() is None
    finally:
        recorder.kill()
        recorder.wait()
    # The kill may fall into a write.
    result = subprocess.run([PROGRAM, "decode", partial], capture_output=True, text=True)
    assert len(result.stdout.splitlines()) > 100 and "ERROR" not in result.stdout
    assert result.returncode == 0 or "cut off" in result.stderr
