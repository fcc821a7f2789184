"""Ethernet captures through the RTL and the model."""

import json
import struct
import subprocess
import zlib
from decimal import Decimal
from pathlib import Path

import containers
import pytest
from containers import ETHERNET, interface, native, packet_block, pcap, pcapng, roce, writes
from support import ROOT, decode, faults, ibscope, record, tshark
from wireshark import assert_same_frames

FRAMES = [roce(*packet) for packet in writes()]
DIRECTIONS = [[str(direction)] for direction, _ in writes()]
DEVICES = ["sim", "model"]


def replay(source, *flags, status=0):
    result = ibscope("record", "--replay", source, "-o", "out", "--json", *flags, status=status)
    return json.loads(result.stdout or "null"), result.stderr


@pytest.fixture
def capture(tmp_path):
    return pcap(tmp_path / "in.pcap", ETHERNET, FRAMES)


@pytest.mark.parametrize("flags", [["--rate", "10G"], ["--rate", "25g"], [], ["--device", "model"]])
def test_a_capture_comes_out_as_it_went_in(capture, flags):
    summary, notices = replay(capture, *flags)
    assert (summary["packets"], summary["errors"], summary["delayed"], notices) == (16, 0, 0, "")
    assert_same_frames(capture, "out")
    assert decode("out", "dir") == DIRECTIONS
    # Wireshark's 1 is inbound, and its 2 outbound.
    shown = tshark("out", "frame.packet_flags_direction")
    assert [[str(int(number, 16) - 1)] for (number,) in shown] == DIRECTIONS
    assert not faults("out")


def test_the_linux_kernels_traffic_keeps_its_fields_and_its_messages():
    source = ROOT / "tests/captures/srp.pcap"
    assert record(source, "out")["errors"] == 0
    for arguments in ["--fields", "dir,bth.psn,ip.id"], ["--level", "scsi", "--fields", "scsi.cdb"]:
        assert (
            ibscope("decode", "out", *arguments).stdout
            == ibscope("decode", source, *arguments).stdout
        )


@pytest.mark.parametrize("device", DEVICES)
def test_one_trigger_file_runs_on_both_links(tmp_path, capture, device):
    Path("t").write_text("""
        state watch {
          on rc.rdma_write_first -> remember first[bth.p_key] = bth.psn
          on ack and bth.psn - $first[bth.p_key] == 2 and bth.psn > 105 -> trigger
        }
    """)
    packets = [native(*packet) for packet in writes()]
    for source in capture, pcap(tmp_path / "ib", containers.INFINIBAND, packets):
        assert record(source, "out", "--trigger", "t", "--device", device)["trigger_packet"] == 12


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("length", [20, 58, 61, 128, 313])
def test_a_cut_frame_is_sent_whole_and_stored_cut(capture, device, length):
    subprocess.run(["editcap", "-s", str(length), capture, "cut"], check=True)
    summary, notices = replay("cut", "--device", device, "--timing", "packed", "--rate", "10g")
    assert summary["errors"] == 0 and "cut in capture" in notices
    fields = ["frame", "frame.len", "frame.cap_len"]
    assert decode("out", *fields) == decode("cut", *fields)
    first, second = (int(time) for (time,) in decode("out", "time_ns")[:2])
    assert abs(second - first - 0.8 * (len(FRAMES[0]) + 24)) < 6


def test_frames_that_a_mirror_cut_at_different_lengths(tmp_path):
    cut = [frame[: 100 + 8 * (number % 3)] for number, frame in enumerate(FRAMES)]
    assert replay(pcap(tmp_path / "in", ETHERNET, cut), "--timing", "packed")[0]["errors"] == 0
    expected = [[part.hex(), str(len(frame))] for part, frame in zip(cut, FRAMES, strict=True)]
    assert decode("out", "frame", "frame.len") == expected


@pytest.mark.parametrize("device", DEVICES)
def test_a_stored_fcs_is_taken_off_and_a_bad_one_stays_bad(tmp_path, device):
    fcs = [
        struct.pack("<I", zlib.crc32(frame) + (number == 1)) for number, frame in enumerate(FRAMES)
    ]
    blocks = [
        packet_block(number, frame + fcs[number], flags=(number == 2) << 24)
        for number, frame in enumerate(FRAMES)
    ]
    replay(
        pcapng(tmp_path / "in", interface(ETHERNET, [(13, b"\x04")]), *blocks), "--device", device
    )
    assert decode("out", "frame") == [[frame.hex()] for frame in FRAMES]
    assert decode("out", "frame.number", where="error.fcs") == [["2"], ["3"]]
    assert decode("in", "frame.number", where="error.fcs") == [["2"], ["3"]]
    for copy in "copy.pcapng", "copy.pcap":
        ibscope("export", "in", "-o", copy)
        assert decode(copy, "error.fcs")[:2] == [["0"], ["1"]]
        assert all(fcs for (fcs,) in tshark(copy, "eth.fcs"))
    Path("out").rename("again")
    assert replay("again", "--device", device)[0]["errors"] == 2


@pytest.mark.parametrize("kind", ["erf", "raw", "cooked", "cooked2"])
def test_every_link_type_that_decode_reads(tmp_path, kind):
    sender = b"\x02\0\0\0\0\x07\0\0"
    link_type, frames = {
        "erf": (197, [containers.erf(i, frame, kind=2) for i, frame in enumerate(FRAMES)]),
        "raw": (101, [frame[14:] for frame in FRAMES]),
        "cooked": (113, [b"\0\0\0\1\0\6" + sender + frame[12:] for frame in FRAMES]),
        "cooked2": (276, [b"\x08" + bytes(8) + b"\1\0\6" + sender + f[14:] for f in FRAMES]),
    }[kind]
    summary, notices = replay(pcap(tmp_path / "in", link_type, frames), "--when", "ack")
    assert (summary["trigger_packet"], summary["errors"]) == (4, 0)
    assert ("without an Ethernet header" in notices) == (kind != "erf")
    assert [row[0][24:] for row in decode("out", "frame")] == [frame[12:].hex() for frame in FRAMES]
    assert decode("out", "eth.src")[0] == [
        "02:00:00:00:00:07" if "cooked" in kind else 5 * "00:" + "00"
    ]


@pytest.mark.parametrize("device", DEVICES)
def test_a_tunnel_is_sent_as_it_is_and_the_user_is_told(tmp_path, device):
    source = pcap(tmp_path / "in", ETHERNET, [containers.erspan2(frame) for frame in FRAMES])
    summary, notices = replay(source, "--device", device, "--when", "bth", status=1)
    assert "16 of its frames are in a tunnel" in notices
    assert_same_frames(source, "out")
    assert "an analyzer does not" in ibscope("trigger", "explain", "bth", source).stderr


PFC = bytes.fromhex("0180c2000001 0200000000aa 8808 0101 0008" + 8 * "ffff").ljust(60, b"\0")


def test_a_mirrored_pause_frame_is_one(tmp_path):
    source = pcap(tmp_path / "in", ETHERNET, [containers.erspan2(PFC)])
    assert decode(source, "eth.src", "pfc", "ip.src") == [["02:00:00:00:00:aa", "1", ""]]


def test_a_replay_does_not_make_a_fact_of_a_guessed_direction(tmp_path):
    source = pcap(tmp_path / "in", ETHERNET, [*FRAMES[:4], PFC, *FRAMES[4:]])
    for _ in range(2):
        replay(source, "--device", "model")
        assert "(?)" in ibscope("report", "congestion", "out").stdout
        assert not faults("out", "--dscp", "0=3")
        source = Path("out").rename("again")


def test_the_congestion_report_says_when_a_filter_has_left_frames_out(capture):
    for flags, is_incomplete in ([], False), (["--drop", "ack"], True):
        replay(capture, *flags)
        assert ("may be wrong" in ibscope("report", "congestion", "out").stdout) == is_incomplete


def test_a_file_of_another_rate_is_pointed_out():
    ibscope("generate", "--protocol", "ethernet", "--rate", "10g", "--count", 20, "-o", "in")
    assert "'--rate 10g' keeps" in replay("in")[1]
    assert replay("in", "--rate", "10g")[1] == ""


def test_frames_longer_than_the_link_takes(tmp_path):
    summary, notices = replay(pcap(tmp_path / "in", ETHERNET, [bytes(9216), bytes(30_000)]))
    assert "1 of its frames are longer than 9,216 bytes" in notices
    assert decode("out", "frame.len", "error.length") == [["9216", "0"], ["9216", "1"]]


def test_the_model_keeps_a_fast_captures_times_and_the_rtl_says_how_late_it_was(tmp_path):
    frame, start = FRAMES[0], containers.START_NS
    head = struct.pack("<IHHIIII", 0xA1B23C4D, 2, 4, 0, 0, 65535, ETHERNET)
    times = [start + round(number * 8 * (len(frame) + 24) / 400) for number in range(500)]
    Path("fast").write_bytes(
        head
        + b"".join(struct.pack("<4I", *divmod(t, 10**9), *2 * [len(frame)]) + frame for t in times)
    )
    summary, notices = replay("fast", "--device", "model", "--gbps", 400)
    assert (summary["delayed"], notices) == (0, "")
    assert all(
        0 <= int(seen) - sent <= 1
        for (seen,), sent in zip(decode("out", "time_ns"), times, strict=True)
    )
    for device in DEVICES:
        summary, notices = replay("fast", "--device", device)
        late = Decimal(tshark("out", "frame.time_epoch")[-1][0]) * 10**9 - times[-1]
        assert abs(summary["max_delay_ns"] - late) < 10 and late > 30_000
        assert f"{summary['delayed']} of the frames were delayed" in notices


def test_a_capture_of_both_links_gives_infiniband_unless_ethernet_is_asked_for(tmp_path):
    blocks = [packet_block(0, FRAMES[0]), packet_block(1, native(*writes()[0]), on=1)]
    source = pcapng(tmp_path / "in", interface(ETHERNET), interface(247), *blocks, blocks[1])
    assert replay(source)[0]["packets"] == 2
    summary, notices = replay(source, "--protocol", "ethernet")
    assert summary["packets"] == 1 and "2 of its frames are of another protocol" in notices


def test_a_link_of_100g_keeps_its_bytes_order_and_times():
    ibscope("generate", "--protocol", "ethernet", "--rate", "100g", "--count", 3000, "-o", "sent")
    summary, _ = replay("sent", "--rate", "100g", "--waves", "out.fst")
    assert [one["link"] for one in summary["seen"]] == ["100GBASE-R"] * 2
    assert (summary["lost"], summary["delayed"], summary["errors"]) == (0, 0, 0)
    assert summary["feed"] == "stream"
    assert Path("out.fst").stat().st_size > 100_000
    fields = "frame.len", "ip.src", "infiniband.bth.psn", "infiniband.invariant.crc"
    assert tshark("out", *fields) == tshark("sent", *fields)
    times = zip(decode("out", "time_ns"), decode("sent", "time_ns"), strict=True)
    assert max(abs(int(ours) - int(theirs)) for (ours,), (theirs,) in times) <= 10


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rate", "qdr"], "Ethernet takes 10g, 25g, 40g or 100g"),
        (["--rate", "200g"], "'--device model' takes 200"),
        (["--rate", "100g", "--bit-errors", "1e-6"], "from a MAC, and no lanes"),
        (["--rate", "100g", "--skew", "1,2,3,4"], "from a MAC, and no lanes"),
        (["--rate", "100g", "--polarity", "2"], "from a MAC, and no lanes"),
        (["--rate", "100g", "--gbps", "10"], "not both"),
        (["--gbps", "10", "--rate", "100g"], "not both"),
        (["--feed", "stream"], "not one of lanes, packets"),
        (["--gbps", "0", "--device", "model"], "--gbps"),
        (["--width", "1x"], "--width"),
        (["--rate", "10g", "--wire-order", "2,0,3,1"], "only 40g"),
        (["--codes"], "8b/10b"),
        (["--when", "lrh.slid == 1"], "is about InfiniBand, and the device taps Ethernet"),
        (["--protocol", "infiniband"], "no InfiniBand traffic, but Ethernet's"),
    ],
)
def test_what_does_not_fit_ethernet_is_refused(capture, flags, cause):
    assert cause in replay(capture, *flags, status=2)[1]
    assert not Path("out").exists()


@pytest.mark.parametrize("flags", [["--rate", "40g"], ["--when", "pfc"], ["--drop", "error.fcs"]])
def test_what_does_not_fit_infiniband_is_refused(session_pcap, flags):
    assert "InfiniBand" in replay(session_pcap, *flags, status=2)[1]
