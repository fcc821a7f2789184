"""Rotation, files of options, and metrics."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, decode, faults, ibscope, level, objects, record, tshark, wait_until

FIELDS = "time_ns", "dir", "frame.len", "bth.psn"
MODEL = "--device", "model"


@pytest.fixture(autouse=True)
def with_traffic():
    ibscope("generate", "--count", 3000, "-o", "in.pcapng")


def parts():
    return sorted(Path().glob("out_*.pcapng"))


@pytest.mark.parametrize(("device", "limit"), [("sim", "200KiB"), ("model", "200us")])
def test_the_parts_hold_each_packet_once_and_read_as_one_trace(device, limit):
    whole = record("in.pcapng", "whole.pcapng", "--device", device)
    assert record("in.pcapng", "out.pcapng", "--device", device, "--rotate", limit) == whole
    assert len(parts()) > 3
    assert [row for part in parts() for row in decode(part, *FIELDS)] == decode(
        "whole.pcapng", *FIELDS
    )
    links = [one["link"] for one in objects("info", "whole.pcapng")[0]["directions"]]
    for part in parts():
        (info,) = objects("info", part)
        assert info["settings"]["device"] == device and not faults(part)
        assert [one["link"] for one in info["directions"]] == links
        assert len(tshark(part, "frame.number")) == info["packets"] + info["link_packets"]
        times = [int(row[0]) for row in decode(part, "time_ns")]
        assert (
            times[-1] - times[0] < 200_000 if device == "model" else part.stat().st_size < 210 << 10
        )

    assert objects("decode", "out.pcapng", "--all") == objects("decode", "whole.pcapng", "--all")
    assert level("out.pcapng", "transport") == level("whole.pcapng", "transport")
    assert not faults("out.pcapng")
    ibscope("export", "out.pcapng", "-o", "joined.pcapng")
    assert decode("joined.pcapng", *FIELDS) == decode("whole.pcapng", *FIELDS)
    assert objects("info", "out.pcapng")[0]["summary"]["run"] == whole


def test_parts_may_be_compressed_and_a_wrong_one_is_named():
    for name in ("other", "out"):
        record("in.pcapng", f"{name}.pcapng", *MODEL, "--rotate", "200KiB")
    subprocess.run(["gzip", "out_00001.pcapng", "out_00003.pcapng"], check=True)
    assert decode("out.pcapng", *FIELDS) == decode("other.pcapng", *FIELDS)
    assert "name one of them" in ibscope("comment", "out.pcapng", "x", status=2).stderr
    second = Path("out_00002.pcapng")
    for contents, cause in [
        (second.read_bytes()[:9001], r": offset [78]\d\d\d: "),
        (Path("other_00002.pcapng").read_bytes(), ".* of another recording"),
        (Path("out_00004.pcapng").read_bytes(), ".* written as part 4"),
        (b"", ": the file is empty"),
    ]:
        second.write_bytes(contents)
        assert re.search(f"{second}{cause}", ibscope("info", "out.pcapng", status=2).stderr)
    second.unlink()
    assert f"{second} is missing" in ibscope("decode", "out.pcapng", status=2).stderr


def test_only_this_runs_own_old_parts_are_deleted():
    traffic = Path("in.pcapng").read_bytes()
    command = [PROGRAM, "record", *MODEL, "--replay", "-", "--rotate", "100KiB", "--files", "5"]
    with subprocess.Popen([*command, "-o", "out.pcapng"], stdin=subprocess.PIPE) as recorder:
        recorder.stdin.write(traffic[:300_000])
        recorder.stdin.flush()
        wait_until(Path("out_00001.pcapng").exists)
        ibscope("comment", "out_00001.pcapng", "Keep this")
        recorder.communicate(traffic[300_000:])
    numbers = [int(part.stem[4:]) for part in parts()]
    assert recorder.returncode == 0 and numbers[0] == 1 and len(numbers) == 6 and numbers[1] > 3

    flags = "--replay", "in.pcapng", "--rotate", "1MiB", "--files", 2, "-o", "out.pcapng"
    assert "out_00001.pcapng: it exists" in ibscope("record", *flags, status=2).stderr
    assert len(parts()) == 6


def test_a_killed_recorder_leaves_its_finished_parts_whole():
    ibscope("generate", "--count", 200_000, "--payload", "64", "-o", "long.pcapng")
    flags = (
        "--replay",
        "long.pcapng",
        "--rotate",
        "20KiB",
        "--metrics",
        "m.prom",
        "-o",
        "out.pcapng",
    )
    with subprocess.Popen([PROGRAM, "record", *flags]) as recorder:
        wait_until(lambda: len(parts()) > 3)
        recorder.send_signal(signal.SIGKILL)
    kept = decode("out.pcapng", "bth.psn")
    assert len(kept) > 300 and kept == decode("long.pcapng", "bth.psn")[: len(kept)]
    assert 'ibscope_recording{device="sim"} 1' in Path("m.prom").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--rotate 5m", "with its unit"),
        ("--rotate 100", "with its unit"),
        ("--rotate 0s", "above 0"),
        ("--files 3", "it is for --rotate"),
        ("--rotate 1s -o -", "needs a file's name"),
        ("--metrics in.pcapng", "in.pcapng"),
    ],
)
def test_bad_options_are_refused(flags, cause):
    output = [] if "-o" in flags else ["-o", "out.pcapng"]
    assert (
        cause
        in ibscope("record", "--replay", "in.pcapng", *flags.split(), *output, status=2).stderr
    )
    assert not list(Path().glob("out*"))


def test_metrics_end_with_the_summarys_counts():
    summary = record("in.pcapng", "out.pcapng", "--drop", "ack", "--metrics", "m.prom")
    text = Path("m.prom").read_text()
    values = dict(re.findall(r'^ibscope_(\w+\{device="sim".*\}) (\S+)$', text, re.MULTILINE))
    assert len(values) == sum(not line.startswith("#") for line in text.splitlines())
    assert int(values['dropped_packets_total{device="sim"}']) == summary["dropped"] > 0
    assert int(values['bytes_total{device="sim",dir="1"}']) == summary["seen"][1]["bytes"]
    assert values['recording{device="sim"}'] == "0"


def test_options_come_back_from_their_file_and_from_a_trace():
    Path("lab").mkdir()
    Path("third.trigger").write_text("state s {\n  on 3 times ack -> trigger\n}\n")
    flags = "--trigger third.trigger --buffer 64KiB --position 7% --codes --polarity none --seed 5"
    first = record("in.pcapng", "a.pcapng", *flags.split(), "--save-config", "lab/setup.toml")
    assert objects("record", "--config", "setup.toml", "-o", "../b.pcapng", cwd="lab") == [first]
    assert record("in.pcapng", "c.pcapng", "--config", "a.pcapng", "--seed", 5) == first
    assert Path("a.pcapng").read_bytes() == Path("b.pcapng").read_bytes()
    assert objects("info", "c.pcapng")[0]["settings"]["polarity"] == "none"

    ibscope("record", "--config", "lab/setup.toml", "--when", "bth", "--save-config", "other.toml")
    other = objects("record", "--config", "other.toml", "--buffer", "1KiB", "-o", "d.pcapng")[0]
    assert other["trigger_packet"] < first["trigger_packet"] and other["packets"] < first["packets"]


def test_paths_in_a_file_of_options_start_from_its_folder():
    Path("lab").mkdir()
    flags = "--device", "model:in.pcapng,timing=packed", "--metrics", "new.prom"
    ibscope("record", *flags, "--save-config", "lab/setup.toml")
    assert objects("record", "--config", "setup.toml", "-o", "a", cwd="lab")[0]["packets"] > 2000
    assert Path("new.prom").exists()
    # The stream that this was does not keep a new trigger from ending the run.
    flags = "--config", "lab/a", "--when", "ack", "--buffer", "8KiB"
    assert record("in.pcapng", "b", *MODEL, *flags)["stop_reason"] == "buffer_full"


def test_a_bad_file_of_options_is_named_with_its_line():
    for text, cause in [
        ('\nbufer = "1MiB"', "c.toml:2: unknown key 'bufer'; did you mean 'buffer'?"),
        ("mode = 3", "c.toml:1: --mode: '3' is not one of"),
        ("buffer = [1]", "c.toml:1: give a text"),
        ("buffer = 1MiB", "c.toml:1:"),
    ]:
        Path("c.toml").write_text(text)
        assert cause in ibscope("record", "--config", "c.toml", "-o", "out", status=2).stderr
    assert "no settings" in ibscope("record", "--config", "in.pcapng", "-o", "out", status=2).stderr
    Path("c.toml").write_text(
        '# Mine\r\nReplay = "in.pcapng"\r\ncount = 7\r\nat_end = "stop"', "utf-16"
    )
    summary = objects("record", "--config", "c.toml", "-o", "out")[0]
    assert summary["packets"] + summary["link_packets"] == 7
    ibscope("record", "--count", 1, "--save-config", "c.toml", status=2)
