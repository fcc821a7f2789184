"""Congestion on InfiniBand: FECN, BECN, CNPs and starved credits. And the names of its rates."""

import pytest
from packets import ACK, SEND_ONLY, Trace, aeth, infiniband, transport
from support import decode, faults, ibscope, report, tshark

FECN, BECN = 0x80, 0x40


def with_bits(rest, bits):
    return rest[:4] + bytes([bits]) + rest[5:]


def test_a_mark_is_answered_by_an_ack_with_becn_or_by_a_cnp(tmp_path):
    trace = Trace()
    trace.request(SEND_ONLY, 1)
    trace.ack(1)
    for psn in (2, 3, 4):
        trace.wait(2_000_000)
        mark = trace.add(0, infiniband(1, 2, with_bits(transport(SEND_ONLY, 0x22, psn), FECN)))
        answer = transport(ACK, 0x11, psn, aeth())
        trace.add(1, infiniband(2, 1, with_bits(answer, BECN if psn == 2 else 0)))
        if psn == 3:
            trace.add(
                1, infiniband(2, 1, with_bits(transport(0x80, 0x11, 0, b"", bytes(16)), BECN))
            )
    trace.wait(2_000_000)
    trace.ack(4)
    path = trace.save(tmp_path / "t")
    (flow,) = report("congestion", path)["flows"]
    figures = {"src": "1/0x11", "dst": "2/0x22", "marks": 3, "cnps": 1, "becns": 1}
    assert flow.items() >= figures.items()
    assert flow["mark_to_cnp"]["min_ns"] == pytest.approx(1000, abs=1)
    assert flow["mark_to_cnp"]["max_ns"] == pytest.approx(2000, abs=1)
    assert faults(path) == {"cnp_missing": [mark]}
    words = [row[0].split() for row in decode(path, "summary")]
    assert (words[2][-1], words[3][-1], words[6][0]) == ("FECN", "BECN", "cnp")


def test_generated_incast_has_its_known_figures(tmp_path):
    path = tmp_path / "t"
    flags = "--incast", 3, "--marks", "25%", "--cnp-delay", "2us", "--payload", 512
    ibscope("generate", *flags, "--mix", "write=9,link=1", "-o", path)
    marked = tshark(path, "infiniband.lrh.slid", where="frame[12] & 0x80 and infiniband.bth")
    found = report("congestion", path)
    assert sorted(one["src"].split("/")[0] for one in found["flows"]) == ["1", "2", "3"]
    for flow in found["flows"]:
        assert flow["marks"] == flow["packets"] // 4 == marked.count([flow["src"][0]]) > 20
        assert flow["marks"] - flow["cnps"] in (0, 1)
        assert flow["mark_to_cnp"]["min_ns"] == flow["mark_to_cnp"]["max_ns"] == 2000
    assert not faults(path)


def test_starved_credits_are_those_of_the_credits_report(tmp_path):
    trace = Trace()
    trace.credit(0, 0, 100)
    trace.credit(1, 0, 8)
    trace.request(SEND_ONLY, 1, bytes(256))
    trace.wait(50_000)
    trace.credit(1, 0, 100)
    trace.ack(1)
    path = trace.save(tmp_path / "t")
    (starved,) = report("congestion", path)["starved"]
    lane = report("credits", path)["lanes"][0]
    assert (starved["dir"], starved["vl"], starved["starvations"]) == (0, 0, 1)
    assert starved["starved_ns"] == lane["starved_ns"] == pytest.approx(51_000, abs=1)
    assert "direction 0, VL 0" in ibscope("report", "congestion", path).stdout


@pytest.mark.parametrize(
    ("flags", "gbps"),
    [
        (["--width=1x"], 2),
        (["--rate=fdr10"], 40),
        (["--rate=FDR"], 54.545),
        (["--rate=edr"], 100),
        (["--rate=hdr", "--width=2x"], 100),
        (["--rate=ndr"], 400),
        (["--rate=xdr"], 800),
    ],
)
def test_usage_knows_each_rate(flags, gbps, retries_pcap):
    found = report("usage", retries_pcap, *flags)["directions"][0]
    assert found["link_bits_per_second"] == pytest.approx(gbps * 1e9, rel=1e-4)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["report", "usage", "--rate=7g"], "is not one of sdr"),
        (["report", "usage", "--rate=25g", "--width=4x"], "has no --width"),
        (["report", "congestion", "--rate=edr", "--gbps=100"], "not both"),
        (["verify", "--dscp=64=1"], "more than 63"),
        (["verify", "--dscp=26"], "DSCP=PRIORITY"),
        (["verify", "--cnp-within=0"], "above 0"),
    ],
)
def test_bad_flags(flags, message, retries_pcap):
    assert message in ibscope(*flags, retries_pcap, status=2).stderr
