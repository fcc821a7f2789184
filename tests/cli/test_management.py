"""MADs with their answers, SA tables, SRP and SCSI."""

import csv
import struct

import pytest
from packets import SEND_ONLY, WRITE_ONLY, Trace, mad, reth
from support import ROOT, faults, ibscope, level, report, rows

CAPTURES = ROOT / "tests/captures"


def test_retries_statuses_and_traps(tmp_path):
    trace = Trace()
    trace.mad(0, mad(4, 1, 0x12, tid=1))
    trace.mad(0, mad(4, 1, 0x12, tid=1))
    trace.mad(0, mad(1, 2, 0x15, tid=1))
    trace.mad(1, mad(1, 0x81, 0x15, tid=1, status=0x1C))
    trace.mad(1, mad(4, 0x81, 0x12, tid=1, data=b"\0\3\0\0\0\x09"))
    trace.mad(1, mad(1, 5, 2, tid=2, data=b"\x81\0\0\2\0\x80\0\2"))
    trace.mad(0, mad(1, 7, 2, tid=2))
    trace.mad(1, mad(1, 0x81, 0x11, tid=3))
    path = trace.save(tmp_path / "t.pcap")
    fields = (
        "operation,status,frames,retries,portcounters.symbolerrorcounter,notice.trapnumberdeviceid"
    )
    assert rows(ibscope("decode", path, "--level", "mad", "--fields", fields).stdout) == [
        ["PerfGet(PortCounters)", "ok", "1-2,5", "1", "9", ""],
        ["SubnSet(PortInfo)", "invalid value", "3-4", "0", "", ""],
        ["SubnTrap(Notice)", "ok", "6-7", "0", "", "128"],
        ["SubnGetResp(NodeInfo)", "request not seen", "8", "0", "", ""],
    ]
    assert {kind["kind"]: kind["frames"] for kind in report("errors", path)["kinds"]} == {
        "mad_retry": [2],
        "mad_status": [3],
    }


def sa(method, rmpp_type=0, flags=0, segment=0, length=0, words=0, data=b""):
    rmpp = struct.pack(">BBBBII", 1, rmpp_type, flags, 0, segment, length)
    return mad(3, method, 0x11, data=rmpp + struct.pack(">QHHQ", 0, words, 0, 0) + data, at=24)


def node_table(order, names):
    records = [
        (struct.pack(">HH", lid, 0) + bytes(40) + name).ljust(112, b"\0")
        for lid, name in enumerate(names, 1)
    ]
    data = b"".join(records)
    parts = [data[at : at + 200] for at in range(0, len(data), 200)] or [b""]
    trace = Trace()
    trace.mad(0, sa(0x12))
    for number in order:
        last = number == len(parts)
        length = 20 + len(parts[-1]) if last else (len(data) + 20 * len(parts)) * (number == 1)
        trace.mad(
            1, sa(0x92, 1, 1 | 2 * (number == 1) | 4 * last, number, length, 14, parts[number - 1])
        )
    trace.mad(0, sa(0x12, 2, 1, len(parts), 64))
    return trace


NAMES = [b"host%d" % i for i in range(5)]


@pytest.mark.parametrize(
    ("order", "count", "status", "retries"),
    [([1, 2, 3], 5, "ok", 0), ([1, 3, 2, 3], 5, "ok", 1), ([1, 3], 1, "segments missing", 0)],
)
def test_a_table_is_put_together(order, count, status, retries, tmp_path):
    path = node_table(order, NAMES).save(tmp_path / "t.pcap")
    (row,) = level(path, "sa")
    assert (row["status"], row["sa.records"]) == (status, count)
    assert (row["retries"], row["packets"]) == (retries, len(order) + 2)
    found = [(one["sa.lid"], one["nodedescription.nodestring"]) for one in row["records"]]
    assert found == [(i + 1, f"host{i}") for i in range(count)]
    assert len(level(path, "sa", "--where", 'nodedescription.nodestring == "host4"')) == (
        count == 5
    )


def test_an_empty_table_has_no_record(tmp_path):
    (row,) = level(node_table([1], []).save(tmp_path / "t.pcap"), "sa")
    assert (row["status"], row["sa.records"], row["records"]) == ("ok", 0, [])


def test_a_node_description_stays_text(tmp_path):
    path = node_table([1], [b'=cmd|"x",\x1b[2J\n\xff']).save(tmp_path / "t.pcap")
    shown = '=cmd|"x",\\x1b[2J\\x0a\\xff'
    assert shown in ibscope("decode", path, "--level", "sa").stdout
    assert shown in ibscope("decode", path, "--detail").stdout
    fields = "nodedescription.nodestring,sa.lid"
    flags = ["--level", "sa", "--fields", fields, "--format", "csv", "-o", "-"]
    assert list(csv.reader(ibscope("export", path, *flags).stdout.splitlines()))[1:] == [
        ["'" + shown, "1"]
    ]


def kernels_commands():
    return [
        (cdb, int(status, 16)) for cdb, status in rows((CAPTURES / "srp-commands.tsv").read_text())
    ]


@pytest.mark.parametrize("first_frame", [1, 6])
def test_scsi_commands_are_those_that_the_kernel_traced(first_frame, tmp_path):
    ibscope("export", CAPTURES / "srp.pcap", "--from", first_frame, "-o", tmp_path / "t.pcap")
    *commands, reset = level(tmp_path / "t.pcap", "scsi")
    assert [(row["scsi.cdb"], row["scsi.status"]) for row in commands] == [
        (cdb.ljust(32, "0"), status) for cdb, status in kernels_commands()
    ]
    assert all(row["complete"] for row in commands) and "LUN RESET" in reset["detail"]
    write, read, long_write, beyond = commands[-4:]
    assert write["scsi.data"] == read["scsi.data"] and bytes.fromhex(read["scsi.data"]).startswith(
        b"ibscope-write"
    )
    assert [row["bytes"] for row in (write, read, long_write)] == [8192, 8192, 32768]
    assert (beyond["scsi.sense_key"], beyond["scsi.asc"], beyond["scsi.lba"]) == (5, 0x21, 2048)


def test_srp_units_and_logins():
    names = [row["operation"] for row in level(CAPTURES / "srp.pcap", "srp")]
    assert names[:2] == ["SRP_LOGIN_REQ", "SRP_LOGIN_RSP"]
    assert [names.count(one) for one in ("SRP_CMD", "SRP_TSK_MGMT", "SRP_RSP")] == [23, 1, 24]
    assert not faults(CAPTURES / "srp.pcap")
    assert level(CAPTURES / "srp.pcap", "scsi", "--assign", "0x12=none") == []
    rejected = CAPTURES / "srp-login-rejected.pcap"
    assert level(rejected, "srp")[-1]["status"] == "rejected: channel limit reached"
    assert report("connections", rejected)["connections"][0]["state"] == "rejected"


def test_an_indirect_read_with_data_missing_and_one_unanswered(tmp_path):
    def command(tag):
        head = struct.pack(">B4xBBBQ4xQ4x", 2, 2, 0, 2, tag, 0) + bytes.fromhex(
            "28000000001000000100"
        ).ljust(16, b"\0")
        return (
            head
            + reth(32, 0x9000)
            + struct.pack(">I", 200)
            + reth(100, 0x1000 * tag)
            + reth(100, 0x100000 * tag)
        )

    trace = Trace()
    for tag in (1, 2, 3):
        trace.request(SEND_ONLY, tag, command(tag))
    trace.ack(3)
    for psn, address in enumerate([0x2000, 0x1000, 0x100000]):
        trace.response(WRITE_ONLY, psn, bytes(100), reth(100, address))
    for tag in (1, 2):
        trace.response(SEND_ONLY, 2 + tag, struct.pack(">B7xQ20x", 0xC1, tag))
    found = [
        (row["status"], row["bytes"], row["frames"])
        for row in level(trace.save(tmp_path / "t.pcap"), "scsi")
    ]
    assert found == [
        ("ok", 200, [1, 6, 7, 8]),
        ("data missing", 100, [2, 5, 9]),
        ("unanswered", 0, [3]),
    ]
