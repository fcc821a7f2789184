"""Export, markers, the comment and Wireshark's extcap."""

import csv
import json
import os
import resource
import subprocess

import pytest
from support import PROGRAM, ROOT, decode, ibscope, level, objects, tshark

SAMPLE = ROOT / "tests/formats/trace-v1.pcapng"
SRP = ROOT / "tests/captures/srp.pcap"


def dump(path, where="frame"):
    command = ["tshark", "-r", path, "-Y", where, "-x"]
    return subprocess.run(command, capture_output=True, check=True).stdout, tshark(
        path, "frame.time_epoch", where=where
    )


@pytest.mark.parametrize("ending", ["pcapng", "PCAP"])
@pytest.mark.parametrize("is_roce", [False, True])
def test_a_selection_is_what_tshark_selects(is_roce, ending, session_pcap, tmp_path):
    source = SRP if is_roce else session_pcap
    out, where = tmp_path / f"out.{ending}", "infiniband.bth.opcode != 17"
    ibscope("export", source, "--from", 9, "--to", 25, "--where", where, "-o", out)
    fields = ["frame.time_epoch", "frame.len", "infiniband.bth.psn", "infiniband.invariant.crc"]
    assert (
        tshark(out, *fields)
        == tshark(source, *fields, where=f"{where} and frame.number in {{9..25}}")
        != []
    )


def test_a_whole_copy_loses_nothing(tmp_path):
    ibscope("export", SAMPLE, "-o", tmp_path / "out.pcapng")
    for command in (["decode", "--all"], ["info"]):
        assert objects(*command, tmp_path / "out.pcapng") == objects(*command, SAMPLE)
    assert "no room for gaps" in ibscope("export", SAMPLE, "-o", tmp_path / "out.pcap").stderr


def test_rows_take_their_packets_along(tmp_path):
    where = ["--where", "scsi.status != 0"]
    ibscope("export", SRP, "--level", "scsi", *where, "-o", tmp_path / "out.pcapng")
    frames = ",".join(str(frame) for row in level(SRP, "scsi", *where) for frame in row["frames"])
    assert dump(tmp_path / "out.pcapng") == dump(SRP, f"frame.number in {{{frames}}}")


@pytest.mark.parametrize("name", ["packet", "transport", "scsi"])
def test_text_csv_and_json_agree(name, tmp_path):
    for ending in ("txt", "csv", "json"):
        ibscope("export", SRP, "--level", name, "--to", "100ms", "-o", tmp_path / f"out.{ending}")
    frames = [line.split()[0] for line in (tmp_path / "out.txt").open()]
    assert (
        [line["frame.number"] for line in csv.DictReader((tmp_path / "out.csv").open())]
        == frames
        != []
    )
    assert [
        str(json.loads(line)["frame.number"]) for line in (tmp_path / "out.json").open()
    ] == frames


def test_a_refused_export_replaces_nothing(tmp_path):
    out = tmp_path / "out.pcapng"
    out.write_bytes(SAMPLE.read_bytes())
    (tmp_path / "cut").write_bytes(SRP.read_bytes()[:-9])
    for source, flags, message in [
        (out, [], "replace"),
        (SRP, ["--from", "nowhere"], "no marker 'nowhere'"),
        (SRP, ["--from", 9, "--to", 3], "before"),
        (SRP, ["--to", "1.5"], "unit"),
        (tmp_path / "cut", [], "what came before"),
    ]:
        assert message in ibscope("export", source, *flags, "-o", out, status=2).stderr
        assert out.read_bytes() == SAMPLE.read_bytes()


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "t.pcapng").write_bytes(SAMPLE.read_bytes())
    return tmp_path / "t.pcapng"


def test_markers_and_the_comment(copy):
    trigger = objects("info", copy)[0]["trigger_packet"]
    ibscope("mark", copy, 2, "Grüße")
    ibscope("mark", copy, trigger, "here")
    ibscope("comment", copy, "line 1\nline 2")
    assert tshark(copy, "frame.number", "frame.comment", where="frame.comment") == [
        [str(trigger), "trigger,here"],
        ["2", "Grüße"],
    ]
    assert (
        "line 2" in subprocess.run(["capinfos", "-k", copy], capture_output=True, text=True).stdout
    )
    (info,) = objects("info", copy)
    assert info["comment"] == "line 1\nline 2" and info["markers"][1] == {
        "frame": 2,
        "text": "Grüße",
    }
    between = ibscope(
        "decode", copy, "--from", "Trigger", "--to", "grüße", "--fields", "frame.number"
    ).stdout
    assert between.split() == [str(frame) for frame in range(trigger, 3)]
    for arguments in (["mark", copy, 2], ["mark", copy, trigger], ["comment", copy]):
        ibscope(*arguments, "--remove")
    assert copy.read_bytes() == SAMPLE.read_bytes()


def test_a_change_is_whole_or_not_at_all(copy):
    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert (
        subprocess.run(
            [PROGRAM, "mark", copy, "2", "x"], preexec_fn=full_disk, capture_output=True
        ).returncode
        != 0
    )
    assert "no frame 999" in ibscope("mark", copy, 999, "x", status=2).stderr
    assert copy.read_bytes() == SAMPLE.read_bytes()
    assert "ibscope export" in ibscope("comment", SRP, "x", status=2).stderr
    racing = [subprocess.Popen([PROGRAM, "mark", copy, str(frame), "x"]) for frame in range(1, 7)]
    assert [one.wait() for one in racing] == 6 * [0]
    assert objects("info", copy)[0]["marker_count"] == 6


def test_detail_names_each_raw_code():
    text = ibscope("decode", SAMPLE, "--detail", "--where", "frame.number == 1").stdout
    ((codes, data),) = decode(SAMPLE, "codes", "frame", where="frame.number == 1")
    for code, byte in zip(codes.split(), bytes.fromhex(data), strict=True):
        assert f"{code} {f'D{byte & 31}.{byte >> 5}':<5} {2 * code.count('1') - 10:+}" in text


@pytest.mark.parametrize("device", ["model", "sim"])
def test_tshark_records_through_extcap(device, session_pcap, tmp_path):
    source, out = session_pcap, tmp_path / "out.pcapng"
    home = {"env": {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}}
    ibscope("extcap", "install", **home)

    def record(*flags, **settings):
        for name, value in {"replay": source, **settings}.items():
            flags += ("-o", f"extcap.ibscope_{device}.{name}:{value}")
        subprocess.run(
            ["tshark", "-i", f"ibscope-{device}", "-w", out, *flags],
            check=True,
            timeout=120,
            **home,
        )

    record(when="rc.send_only then 7 times ack")
    assert decode(out, "frame", "dir") == decode(source, "frame", "dir")
    assert tshark(out, "frame.number", where='frame.comment == "trigger"') == [["26"]]
    record("-f", "mad")
    assert decode(out, "frame") == decode(source, "frame", where="mad")
