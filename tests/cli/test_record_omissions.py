"""What we leave out of a trace ourselves is never the link's fault, whoever saves it again."""

import subprocess

import containers as make
import pytest
from containers import ERF, erf, native, pcap, saved_again
from packets import Trace
from support import decode, faults, ibscope, objects, report

EVERY_OTHER = "bth.psn & 1 == 1"


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "healthy.pcapng"
    ibscope("generate", "--count", 1500, "-o", path)
    assert faults(path) == {}
    return path


def record(source, out, *flags, device="model", **options):
    ibscope("record", "--device", device, "--replay", source, *flags, "-o", out, **options)
    return out


def export(source, out, *flags):
    ibscope("export", source, *flags, "-o", out)
    return out


def omissions(path):
    return {kind for kind, why in objects("info", path)[0]["omissions"].items() if why}


def without_its_last_block(path):
    """As a kill leaves a recording: with no summary."""
    data, out = path.read_bytes(), path.with_name(f"{path.name}.killed")
    out.write_bytes(data[: -int.from_bytes(data[-4:], "little")])
    return out


def copies(path):
    """What our own commands and Wireshark's tools make of a trace, also one after the other."""
    edited = saved_again(path, "editcap")
    killed = without_its_last_block(path)
    as_pcap = export(path, path.with_name("exported.pcap"))
    yield from (path, edited, killed, as_pcap, saved_again(as_pcap, "mergecap"))
    yield saved_again(path, "mergecap")
    yield saved_again(path, "tshark")
    yield saved_again(killed, "editcap", "-F", "pcap")
    yield export(killed, path.with_name("of-killed.pcapng"), "--where", "not link")
    yield export(edited, path.with_name("of-edited.pcapng"), "--where", "not link")
    yield record(path, path.with_name("replayed.pcapng"))
    yield record(edited, path.with_name("replayed-edited.pcapng"))


def expect_no_fault_in_any_copy(path):
    for copy in copies(path):
        assert faults(copy) == {}, copy


@pytest.mark.parametrize("drop", [EVERY_OTHER, "ack"])
def test_a_recording_with_a_filter(drop, healthy, tmp_path):
    expect_no_fault_in_any_copy(record(healthy, tmp_path / "t.pcapng", "--drop", drop))


def test_a_filter_on_some_link_packets(tmp_path):
    trace = Trace()
    trace.credit(0, 0, 100)
    for psn in range(4):
        trace.credit(1, 0, psn + 1)
        trace.request(4, psn)
        trace.ack(psn)
    source = trace.save(tmp_path / "source")
    path = record(source, tmp_path / "t.pcapng", "--drop", "link.fccl in {2..4}")
    expect_no_fault_in_any_copy(path)


def test_a_trigger_that_drops(healthy, tmp_path):
    (tmp_path / "trigger").write_text(f"state all {{\n on {EVERY_OTHER} -> drop\n}}\n")
    path = record(healthy, tmp_path / "t.pcapng", "--trigger", tmp_path / "trigger")
    assert omissions(saved_again(path, "editcap")) == {"packets"}


def test_a_selection(healthy, tmp_path):
    expect_no_fault_in_any_copy(export(healthy, tmp_path / "t.pcapng", "--where", EVERY_OTHER))
    direct = export(healthy, tmp_path / "t.pcap", "--where", EVERY_OTHER)
    roce = pcap(tmp_path / "roce", make.ETHERNET, [make.roce(*one) for one in make.writes()])
    for path in (direct, export(roce, tmp_path / "roce.pcap", "--where", EVERY_OTHER)):
        assert faults(path) == {}


def test_segments(tmp_path):
    records = [erf(i, native(*one), flags=one[0]) for i, one in enumerate(make.writes(100))]
    flags = ["--when", "bth.psn & 0x3f == 0", "--segments", 4, "--buffer", "16KiB"]
    source = pcap(tmp_path / "source", ERF, records)
    expect_no_fault_in_any_copy(record(source, tmp_path / "t.pcapng", *flags))


def test_gaps_of_the_engine(healthy, tmp_path):
    flags = ["--timing", "packed", "--rate", "qdr", "--bus-stalls", "90%"]
    path = record(healthy, tmp_path / "t.pcapng", *flags, device="sim")
    assert objects("info", saved_again(path, "editcap"))[0]["lost"] > 0
    expect_no_fault_in_any_copy(path)


def test_a_flood(healthy, tmp_path):
    path = record(healthy, tmp_path / "t.pcapng", "--timing", "flood", device="sim")
    assert omissions(path) == {"order"}
    expect_no_fault_in_any_copy(path)


def test_a_replay_from_a_pipe_tells_of_its_gaps(tmp_path):
    packets = make.writes()
    records = [erf(i, native(*one), flags=one[0], lost=i == 6) for i, one in enumerate(packets)]
    with pcap(tmp_path / "source", ERF, records[:5] + records[6:]).open("rb") as source:
        path = record("-", tmp_path / "t.pcapng", stdin=source)
    for tool in ("editcap", "mergecap", "tshark"):
        assert faults(saved_again(path, tool)) == {}, tool


def test_parts_that_dumpcap_cuts(healthy, tmp_path):
    path = record(healthy, tmp_path / "t.pcapng", "--drop", EVERY_OTHER)
    command = ["dumpcap", "-q", "-i", "-", "-b", "packets:300", "-w", tmp_path / "part.pcapng"]
    subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True)
    parts = sorted(tmp_path.glob("part_*"))
    assert len(parts) > 2
    assert [faults(part) for part in parts] == len(parts) * [{}]


def test_a_filter_hides_only_what_it_can_touch(tmp_path):
    trace = Trace()
    for psn in (1, 2, 9):
        trace.request(4, psn)
        trace.credit(1, 0, 1000)
        trace.ack(psn)
    source = trace.save(tmp_path / "jump")
    for copy in copies(record(source, tmp_path / "t.pcapng", "--drop", "link")):
        assert "psn_order" in faults(copy), copy
    for path in (
        export(source, tmp_path / "data.pcap", "--where", "not link"),
        export(source, tmp_path / "all.pcapng", "--where", "frame.number < 100"),
        record(source, tmp_path / "unmatched.pcapng", "--drop", "bth.psn == 77"),
    ):
        assert "psn_order" in faults(path), path


def test_errors_outlast_editcap(healthy, tmp_path):
    path = record(healthy, tmp_path / "t.pcapng", "--bit-errors", "1e-5", device="sim")
    fields = ["frame.number", "error.code", "error.disparity", "error.ebp", "error.icrc"]
    bad = decode(path, *fields, where="frame and error")
    assert decode(saved_again(path, "editcap"), *fields, where="error") == bad != []
    as_pcap = export(path, tmp_path / "t.pcap")
    assert decode(as_pcap, "frame.number", where="error") == [row[:1] for row in bad]


def test_usage_counts_only_the_time_of_the_segments(tmp_path):
    packet = native(*make.writes()[1])
    records = [erf(index, packet) for index in range(4000)]
    for index in range(500, 4000, 1000):
        records[index] = erf(index, native(*make.writes()[2]))
    source = pcap(tmp_path / "steady", ERF, records)
    flags = ["--when", "rc.rdma_write_last", "--segments", 4, "--buffer", "64KiB"]
    path = record(source, tmp_path / "t.pcapng", *flags)
    true = pytest.approx((len(packet) + 2) / make.STEP_NS, rel=0.05)
    assert report("usage", path)["directions"][0]["utilisation"] == true
    edited = report("usage", saved_again(path, "editcap"), "--rate", "sdr", "--width", "4x")
    assert edited["directions"][0]["utilisation"] == true
