"""The cross-check against captures that others made, which lie in ../shared/captures.

No other test reads that folder, and no feature is tested only here.
"""

import collections
import csv

import pytest
from fabrics import FORMATS, fabric
from support import ROOT, decode, faults, ibscope, level, record, report, tshark
from wireshark import (
    assert_fields_agree,
    assert_handshakes_agree,
    assert_ipoib_agrees,
    assert_same_frames,
    assert_same_packets,
    wire_bytes,
)

SHARED = ROOT.parent / "shared/captures"
HARDWARE = SHARED / "infiniband.pcap"
FAULTS = ["code", "disparity", "delimiter", "ebp", "length", "icrc", "vcrc", "lpcrc"]

# tools/skips.py knows these words.
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/captures is absent")


def test_real_hardware_is_decoded_as_tshark_decodes_it():
    assert len(assert_fields_agree(HARDWARE)) > 20
    assert_ipoib_agrees(HARDWARE)
    found = report("connections", HARDWARE)
    assert found["handshakes"] == found["count"] == 3
    assert_handshakes_agree(HARDWARE, found["connections"])
    assert not faults(HARDWARE)


def test_where_tshark_is_wrong_the_capture_says_so():
    # Each REQ has the rate that the SA gives for such a path.
    rates = decode(HARDWARE, "cm.req.prim_pktrate", where="cm.req")
    assert rates == 3 * decode(HARDWARE, "pathrecord.rate", where="pathrecord.rate != 0")
    # The direction bit is set on the way back.
    directed = decode(HARDWARE, "smpdirected.d", "mad.method", where="smpdirected.d in {0, 1}")
    assert set(map(tuple, directed)) == {("0", "1"), ("1", "129")}


def test_real_hardware_comes_through_the_rtl_and_frame_31_triggers(tmp_path):
    out = tmp_path / "out.pcapng"
    summary = record(HARDWARE, out, "--when", "bth.opcode == 17 and lrh.slid == 4")
    counts = [summary[key] for key in ("packets", "errors", "lost", "trigger_packet")]
    assert counts == [43, 0, 0, 31]
    assert_same_packets(HARDWARE, out)
    assert tshark(out, "frame.number", where="_ws.malformed") == []


@pytest.mark.parametrize("name", ["link-up", "link-running"])
def test_lane_files_give_the_packets_and_faults_of_their_tables(tmp_path, name):
    out = tmp_path / "out.pcapng"
    summary = record(SHARED / f"{name}.lanes", out)
    with (SHARED / f"{name}.tsv").open() as table:
        expected = [
            [row["dir"], row["bytes"], *(str(int(row["fault"] == fault)) for fault in FAULTS)]
            for row in csv.DictReader(table, delimiter="\t")
        ]
    found = decode(out, "dir", "frame", *(f"error.{fault}" for fault in FAULTS))
    assert sorted(found, key=lambda row: row[0]) == sorted(expected, key=lambda row: row[0])
    assert summary["errors"] == sum("1" in row[2:] for row in expected)
    assert len(tshark(out, "frame.number", where="infiniband_link")) == summary["link_packets"]


def test_soft_roce_is_whole():
    path = SHARED / "soft-roce.pcap"
    assert len(assert_fields_agree(path)) > 20 and not faults(path)
    found = level(path, "transport", "--assign", f"0x11={ROOT}/examples/scripts/rping.lua")
    assert all(row["complete"] and row["status"] == "ok" for row in found)
    assert {row["operation"] for row in found} == {"send", "write", "read", "fetch_add"}
    in_rows = sorted(frame for row in found for frame in row["frames"])
    assert in_rows == [int(row[0]) for row in tshark(path, "frame.number", where="infiniband")]
    assert "buffer 0x55aa61780fc0 key 0x518 size 2500" in [row.get("decoded") for row in found]


def test_the_case_of_congestion_has_its_marks_cnps_and_pause():
    path = SHARED.with_name("cases") / "congestion.pcap"
    found = report("congestion", path, "--rate", "100g")
    (flow,), (pause,) = found["flows"], found["pauses"]
    figures = {"packets": 12, "marks": 3, "first_mark_frame": 5, "cnps": 2, "first_cnp_frame": 8}
    assert flow.items() >= figures.items() and flow["mark_to_cnp"]["max_ns"] == 6000
    assert (pause["dir"], pause["priority"], pause["first_frame"]) == (0, 3, 9)
    assert pause["paused_ns"] + pause["remaining_ns"] == round(65535 * 512 / 100)
    assert not faults(path, "--rate", "100g")
    assert "report congestion" in ibscope("report", "errors", path).stdout


def test_rc_retries_has_60_messages_and_each_retry():
    path = SHARED / "rc-retries.pcap"
    assert len(assert_fields_agree(path)) > 20
    found = level(path, "transport")
    assert len(found) == 60 and all(row["status"] == "ok" for row in found)
    assert sorted(frame for row in found for frame in row["frames"]) == list(range(1, 166))
    retries = [retry for row in found for retry in row["retry_list"]]
    assert collections.Counter(retry["cause"] for retry in retries) == {"NAK": 3, "RNR NAK": 2}
    refusals = tshark(path, "frame.number", where="infiniband.aeth.syndrome.opcode != 0")
    assert [[str(retry["cause_frame"])] for retry in retries] == refusals


@pytest.mark.parametrize(
    ("name", "status", "verdict"),
    [
        ("whole", 0, "The fabric is as planned"),
        ("no-spine2", 1, "board spine2 of system mySwitch is missing\n"),
    ],
)
def test_a_sweep_is_paired_and_prints_as_the_real_tools(name, status, verdict):
    path = SHARED / f"fabric/{name}.pcap"
    assert len(assert_fields_agree(path)) > 20
    found = level(path, "mad")
    ids = [int(row[0], 16) % (1 << 32) for row in tshark(path, "infiniband.mad.transactionid")]
    assert 2 * len(found) == len(ids)
    for row in found:
        assert row["complete"] and len({ids[frame - 1] for frame in row["frames"]}) == 1
    names = {one.get("nodedescription.nodestring") for row in found for one in row["attributes"]}
    text = path.with_suffix(".ibnetdiscover").read_text()
    assert len(names) > 11 and all(f'"{one}"' in text for one in names - {None})

    for form, records in FORMATS.items():
        ours = ibscope("fabric", path, "--format", form).stdout
        assert records(ours) == records(path.with_suffix(f".{form}").read_text())
    said = ibscope("fabric", path, "--expect", path.with_name("plan.topo"), status=status).stdout
    assert said.startswith(verdict) and said.count("\n") == 1


def test_public_captures_have_the_frames_that_tshark_sees_and_no_fault():
    paths, fields = list(SHARED.glob("public/*.pcap*")), ["frame.number", "frame.len"]
    assert len(paths) >= 5
    for path in paths:
        # Wireshark numbers custom blocks too, which hold no packet.
        theirs = tshark(path, *fields, "frame.cap_len", where="frame.encap_type")
        assert decode(path, *fields, "frame.cap_len") == theirs, path
        # The pcapng files try the format, and hold no RDMA traffic.
        assert path.suffix == ".pcapng" or not faults(path), path


def test_the_fabrics_of_other_sites():
    for name, nodes, cables, notices in [
        ("ibtopotool-1.topo", 6, 7, 0),
        ("ibtopotool-3.topo", 8, 10, 1),
        ("plafrim2-ports-list.txt", 24, 23, 0),
    ]:
        found = fabric(SHARED / "public" / name)
        ends = sum(bool(port["remote"]) for node in found["nodes"] for port in node["ports"])
        assert (len(found["nodes"]), ends, len(found["notices"])) == (nodes, 2 * cables, notices)


@pytest.mark.parametrize(("name", "rate"), [("10g", "10g"), ("10g", "25g"), ("40g", "40g")])
def test_other_peoples_transmitters_give_their_191_frames(name, rate):
    lanes = SHARED / f"ethernet/{name}base-r.lanes.gz"
    assert record(lanes, "out", "--protocol", "ethernet", "--rate", rate)["errors"] == 0
    sent = [frame.ljust(120, "0") for frame in wire_bytes(SHARED / "soft-roce.pcap")]
    for direction, count in (0, 92), (1, 99):
        expected = [[one] for one in sent if (one[12:24] != "525400000001") == direction]
        assert decode("out", "frame", where=f"dir == {direction}") == expected
        assert len(expected) == count


@pytest.mark.parametrize(
    "name", ["soft-roce", "public/connectx-frames", "public/oferby-roce", "public/monty-ecn"]
)
def test_real_roce_comes_through_the_rtl(name):
    assert record(SHARED / f"{name}.pcap", "out")["errors"] == 0
    assert_same_frames(SHARED / f"{name}.pcap", "out")
    assert decode("out", "dir") == decode(SHARED / f"{name}.pcap", "dir")
