"""Captures and lane files through the RTL, judged by tshark."""

import gzip
import subprocess
from decimal import Decimal

import pytest
from lanes import EBP, EGP, save_lanes
from packets import frames_of_pcap
from samples import SESSION_FRAMES
from support import decode, ibscope, record, tshark
from wireshark import assert_same_packets, wire_bytes


@pytest.mark.parametrize("link", ["sdr 4x", "ddr 4x", "qdr 4x", "qdr 1x"])
def test_traffic_comes_out_as_it_went_in(tmp_path, session_pcap, link):
    source, out = session_pcap, tmp_path / "out.pcapng"
    rate, width = link.split()
    summary = record(source, out, "--rate", rate, "--width", width)
    assert (summary["packets"], summary["errors"], summary["lost"]) == (SESSION_FRAMES, 0, 0)
    assert_same_packets(source, out)
    assert tshark(out, "frame.number", where="_ws.malformed") == []


def test_the_trigger_marks_its_frame(tmp_path, session_pcap):
    out = tmp_path / "out.pcapng"
    when = "bth.opcode == 17 and aeth.msn == 3"
    summary = record(session_pcap, out, "--when", when)
    [[frame, comment, time]] = tshark(
        out, "frame.number", "frame.comment", "frame.time_epoch", where="frame.comment"
    )
    assert (frame, comment, summary["trigger_packet"]) == ("18", "trigger", 18)
    assert summary["trigger_time_ns"] == Decimal(time) * 10**9


def test_a_lane_file_gives_its_packets_and_their_faults(tmp_path, session_pcap):
    sent = [(erf[9] & 1, erf[16:], EGP) for erf in frames_of_pcap(session_pcap)]
    sent[3] = (*sent[3][:2], EBP)
    out = tmp_path / "out.pcapng"
    assert record(save_lanes(tmp_path / "in.lanes", sent), out)["errors"] == 1
    assert decode(out, "dir", "frame", "error.ebp") == [
        [str(direction), packet.hex(), str(int(end == EBP))] for direction, packet, end in sent
    ]


@pytest.mark.parametrize("kind", ["pcapng", "nsecpcap"])
def test_what_editcap_writes_can_be_replayed_even_gzipped(tmp_path, session_pcap, kind):
    converted, packed = tmp_path / "converted", tmp_path / "packed"
    subprocess.run(["editcap", "-F", kind, session_pcap, converted], check=True)
    packed.write_bytes(gzip.compress(converted.read_bytes()))
    record(packed, tmp_path / "out.pcapng")
    assert_same_packets(session_pcap, tmp_path / "out.pcapng")


def test_raw_erf_is_read_as_tshark_reads_it(tmp_path, session_pcap):
    pcap, raw = session_pcap.read_bytes()[24:], b""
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


def test_a_cut_file_is_recorded_up_to_the_cut(tmp_path, session_pcap):
    cut, out = tmp_path / "cut.pcap", tmp_path / "out.pcapng"
    cut.write_bytes(session_pcap.read_bytes()[:1100])
    result = ibscope("record", "--replay", cut, "-o", out, status=2)
    assert "cut.pcap: offset 990: the file is cut off" in result.stderr
    assert wire_bytes(out) == wire_bytes(session_pcap)[:3]
