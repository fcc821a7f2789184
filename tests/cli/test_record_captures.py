"""Captures that the project did not make, through the RTL, judged by tshark."""

import csv
import gzip
import json
import subprocess
from decimal import Decimal

import pytest
from support import capture, decode, ibscope, tshark

FAULTS = ["code", "disparity", "delimiter", "ebp", "length", "icrc", "vcrc", "lpcrc"]


def record(source, out, *flags, status=0):
    result = ibscope("record", "--replay", source, "-o", out, "--json", *flags, status=status)
    return json.loads(result.stdout)


def wire_bytes(path):
    command = ["tshark", "-r", str(path), "-T", "json", "-x", "-j", "frame"]
    frames = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [frame["_source"]["layers"]["frame_raw"][0] for frame in frames]


def assert_same_packets(source, out):
    assert wire_bytes(out) == wire_bytes(source)
    fields = ["erf.flags.cap", "frame.len", "frame.time_epoch"]
    for sent, seen in zip(tshark(source, *fields), tshark(out, *fields), strict=True):
        assert sent[:2] == seen[:2]
        assert abs(Decimal(sent[2]) - Decimal(seen[2])) <= Decimal("100e-9")


@pytest.mark.parametrize("link", ["sdr 4x", "ddr 4x", "qdr 4x", "qdr 1x"])
def test_real_traffic_comes_out_as_it_went_in(tmp_path, link):
    source, out = capture("infiniband.pcap"), tmp_path / "out.pcapng"
    rate, width = link.split()
    summary = record(source, out, "--rate", rate, "--width", width)
    assert (summary["packets"], summary["errors"], summary["lost"]) == (43, 0, 0)
    assert_same_packets(source, out)
    assert tshark(out, "frame.number", where="_ws.malformed") == []


def test_the_trigger_marks_frame_31(tmp_path):
    out = tmp_path / "out.pcapng"
    when = "bth.opcode == 17 and lrh.slid == 4"
    summary = record(capture("infiniband.pcap"), out, "--when", when)
    [[frame, comment, time]] = tshark(
        out, "frame.number", "frame.comment", "frame.time_epoch", where="frame.comment"
    )
    assert (frame, comment, summary["trigger_packet"]) == ("31", "trigger", 31)
    assert summary["trigger_time_ns"] == Decimal(time) * 10**9


@pytest.mark.parametrize("name", ["link-up", "link-running"])
def test_lane_files_give_the_packets_and_faults_of_their_tables(tmp_path, name):
    out = tmp_path / "out.pcapng"
    summary = record(capture(f"{name}.lanes"), out)
    with capture(f"{name}.tsv").open() as table:
        expected = [
            [row["dir"], row["bytes"], *(str(int(row["fault"] == fault)) for fault in FAULTS)]
            for row in csv.DictReader(table, delimiter="\t")
        ]
    found = decode(out, "dir", "frame", *(f"error.{fault}" for fault in FAULTS))
    assert sorted(found, key=lambda row: row[0]) == sorted(expected, key=lambda row: row[0])
    assert summary["errors"] == sum("1" in row[2:] for row in expected)
    assert len(tshark(out, "frame.number", where="infiniband_link")) == summary["link_packets"]


@pytest.mark.parametrize("kind", ["pcapng", "nsecpcap"])
def test_what_editcap_writes_can_be_replayed_even_gzipped(tmp_path, kind):
    converted, packed = tmp_path / "converted", tmp_path / "packed"
    subprocess.run(["editcap", "-F", kind, capture("infiniband.pcap"), converted], check=True)
    packed.write_bytes(gzip.compress(converted.read_bytes()))
    record(packed, tmp_path / "out.pcapng")
    assert_same_packets(capture("infiniband.pcap"), tmp_path / "out.pcapng")


def test_raw_erf_is_read_as_tshark_reads_it(tmp_path):
    pcap, raw = capture("infiniband.pcap").read_bytes()[24:], b""
    while pcap:
        end = 16 + int.from_bytes(pcap[8:12], "little")
        header, body, pcap = bytearray(pcap[16:32]), pcap[32:end], pcap[end:]
        body = bytes([0x11] + [0] * 7) + body + bytes(-len(body) % 8)
        header[8] |= 0x80
        header[10:12] = (16 + len(body)).to_bytes(2, "big")
        raw += header + body
    (tmp_path / "raw.erf").write_bytes(raw)
    record(tmp_path / "raw.erf", tmp_path / "out.pcapng")
    assert_same_packets(tmp_path / "raw.erf", tmp_path / "out.pcapng")


def test_a_cut_file_is_recorded_up_to_the_cut(tmp_path):
    cut, out = tmp_path / "cut.pcap", tmp_path / "out.pcapng"
    cut.write_bytes(capture("infiniband.pcap").read_bytes()[:1000])
    result = ibscope("record", "--replay", cut, "-o", out, status=2)
    assert "cut.pcap: offset 874: the file is cut off" in result.stderr
    assert wire_bytes(out) == wire_bytes(capture("infiniband.pcap"))[:3]


def test_ethernet_is_refused(tmp_path):
    result = ibscope(
        "record", "--replay", capture("soft-roce.pcap"), "-o", tmp_path / "o", status=2
    )
    assert "link type 1 (Ethernet)" in result.stderr
    assert not list(tmp_path.iterdir())
