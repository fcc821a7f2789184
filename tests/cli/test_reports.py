"""The figures of reports, against those worked out by hand or from tshark's columns."""

import csv
import random
import xml.etree.ElementTree as xml

import pytest
from packets import NAK, SEND_ONLY, Trace
from support import ROOT, decode, ibscope, report, tshark


def test_errors_are_listed_by_kind_with_their_frames(tmp_path):
    path = tmp_path / "t.pcapng"
    ibscope("generate", "-o", path, "--count", 500, "--faults", "10%")
    kinds = {kind["kind"]: kind for kind in report("errors", path)["kinds"]}
    for name in ("icrc", "vcrc", "length"):
        frames = [int(row[0]) for row in decode(path, "frame.number", where=f"error.{name}")]
        assert kinds[name]["frames"] == frames and kinds[name]["count"] == len(frames) > 0
    part = report("errors", path, "--from", 100, "--to", 200)["kinds"]
    assert part and all(100 <= frame <= 200 for kind in part for frame in kind["frames"])
    assert "gap" in ibscope("report", "errors", ROOT / "tests/formats/trace-v1.pcapng").stdout


def test_latencies(tmp_path):
    draw, trace = random.Random(2), Trace()
    latencies = [draw.randrange(1000, 900_000) for _ in range(700)]
    for psn, latency in enumerate(latencies):
        trace.request(SEND_ONLY, psn)
        trace.wait(latency - 1000)
        trace.ack(psn)
    trace.request(SEND_ONLY, 700)
    path = trace.save(tmp_path / "t.pcap")
    found = report("timing", path)
    (line,) = found["connections"]
    assert (line["count"], line["incomplete"]) == (700, 1)
    assert line["slowest_frame"] == 2 * latencies.index(max(latencies)) + 1
    assert [line[key] for key in ("min_ns", "mean_ns", "max_ns")] == pytest.approx(
        [min(latencies), sum(latencies) / 700, max(latencies)], abs=1
    )
    assert line["p99_ns"] == pytest.approx(sorted(latencies)[692], rel=0.004)
    assert sum(point["count"] for point in found["series"]["points"]) == 700
    assert report("timing", path, "--from", 3, "--to", 3)["operations"][0][
        "max_ns"
    ] == pytest.approx(latencies[1], abs=1)


def test_usage_is_what_tshark_adds_up(retries_pcap):
    path = retries_pcap
    found = report("usage", path, "--from", "3ms", "--to", "4ms", "--gbps", 10)
    theirs = tshark(
        path,
        "frame.len",
        where="infiniband.lrh.slid == 1 and frame.time_relative >= 0.003"
        " and frame.time_relative <= 0.004",
    )
    size = sum(int(row[0]) for row in theirs)
    one = found["directions"][0]
    assert (one["packets"], one["bytes"]) == (len(theirs), size) > (0, 0)
    assert one["bits_per_second"] == pytest.approx(8 * size / 1e-3)
    assert one["utilisation"] == pytest.approx(8 * (size + 2 * len(theirs)) / 1e-3 / 10e9)
    assert report("usage", path)["directions"][0]["utilisation"] is None


def test_a_recording_knows_its_link(tmp_path):
    source, path = tmp_path / "a.pcapng", tmp_path / "b.pcapng"
    traffic = ["--count", 4000, "--mix", "stream", "--payload", 256, "--faults", "1%"]
    ibscope("generate", "-o", source, *traffic, "--rate", "ddr", "--load", "100%")
    ibscope("record", "--device", "model", "--replay", source, "--rate", "ddr", "-o", path)
    found = report("usage", path)
    one = found["directions"][1]
    assert one["link_bits_per_second"] == 16e9 and one["utilisation"] == pytest.approx(
        0.99, abs=0.01
    )
    errors = len(
        decode(path, "dir", where="dir == 1 and (error.icrc or error.vcrc or error.length)")
    )
    assert errors and one["bit_error_rate"] == pytest.approx(errors / (found["seconds"] * 20e9))


def test_a_starved_sender(tmp_path):
    trace = Trace()
    trace.credit(0, 4094, 500, vl=3)
    trace.credit(1, 0, 4094 + 12, vl=3)
    for psn in range(2):
        trace.request(SEND_ONLY, psn, bytes(256), vl=3)
    trace.wait(50_000)
    trace.credit(1, 0, 4094 + 12, vl=3)
    trace.credit(1, 0, 4094 + 30, vl=3)
    path = trace.save(tmp_path / "t.pcap")
    lane = report("credits", path)["lanes"][0]
    assert (lane["dir"], lane["vl"], lane["blocks"]) == (0, 3, 10)
    assert (lane["least_credit"], lane["most_credit"]) == (2, 20)
    assert lane["starved"] == [
        {"from_frame": 4, "to_frame": 6, "from_ns": 3000, "duration_ns": 52_000}
    ]
    assert (
        "starved at 0.000003000 s for 52 us, from frame 4 to 6"
        in ibscope("report", "credits", path).stdout
    )


@pytest.mark.parametrize("name", ["timing", "usage", "credits"])
def test_series_as_csv_and_svg(name, tmp_path):
    path = tmp_path / "t.pcapng"
    ibscope("generate", "-o", path, "--count", 2000)
    flags = ["--interval", "10us", "--csv", tmp_path / "s.csv", "--svg", tmp_path / "s.svg"]
    points = report(name, path, *flags)["series"]["points"]
    lines = list(csv.DictReader((tmp_path / "s.csv").open()))
    assert len(points) > 5
    assert [
        {key: float(text) if text else None for key, text in line.items()} for line in lines
    ] == points
    assert sum(one.get("fill") == "none" for one in xml.parse(tmp_path / "s.svg").iter()) >= 2
    assert "--interval" in ibscope("report", name, path, "--interval", "1ns", status=2).stderr


@pytest.mark.parametrize(
    "name", ["errors", "timing", "usage", "credits", "connections", "congestion"]
)
def test_an_empty_and_a_cut_trace(name, tmp_path):
    trace = Trace()
    assert ibscope("report", name, trace.save(tmp_path / "empty")).stdout
    trace.request(SEND_ONLY, 1)
    trace.ack(1, NAK + 1)
    whole = ibscope("report", name, trace.save(tmp_path / "t")).stdout
    trace.ack(1)
    (tmp_path / "cut").write_bytes(trace.save(tmp_path / "t").read_bytes()[:-5])
    result = ibscope("report", name, tmp_path / "cut", status=2)
    assert result.stdout == whole and "cut off" in result.stderr
