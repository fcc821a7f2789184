"""Several devices in one trace, and a file for each trigger's window."""

import subprocess
from pathlib import Path

import pytest
from support import decode, faults, ibscope, level, objects, record, report, tshark

FIELDS = "time_ns", "dir", "frame.len", "bth.psn"


@pytest.fixture(autouse=True)
def two_links():
    """They use the same LIDs and QPs, with other PSNs."""
    for seed in (0, 1):
        ibscope("generate", "--count", 1500, "--seed", seed + 1, "-o", f"in{seed}")


def record_both(kind, *flags, status=0):
    devices = "--device", f"{kind}:in0", "--device", f"{kind}:in1"
    return objects("record", *devices, "-o", "out.pcapng", *flags, status=status)[0]


def without_frames(rows):
    return [
        (row["time_ns"], row["operation"], row["status"], row.get("latency_ns")) for row in rows
    ]


@pytest.mark.parametrize("kind", ["sim", "model"])
def test_two_links_give_one_trace_in_order_and_are_analysed_apart(kind):
    summary = record_both(kind)
    times = [int(time) for (time,) in decode("out.pcapng", "time_ns")]
    assert times == sorted(times) and summary["out_of_order"] == 0
    cards = decode("out.pcapng", "card")
    assert cards == tshark("out.pcapng", "frame.interface_id")
    assert sum(one != other for one, other in zip(cards, cards[1:], strict=False)) > 100
    assert not faults("out.pcapng")

    rows = level("out.pcapng", "transport")
    assert [row["frame.number"] for row in rows] == sorted(row["frame.number"] for row in rows)
    for card in (0, 1):
        alone = record(f"in{card}", "alone", "--device", kind)
        assert summary["cards"][card].items() >= alone.items()
        assert decode("out.pcapng", *FIELDS, where=f"card == {card}") == decode("alone", *FIELDS)
        own = [row for row in rows if row["card"] == card]
        assert without_frames(own) == without_frames(level("alone", "transport"))
        assert level("out.pcapng", "transport", "--card", card) == own
        usage = report("usage", "out.pcapng")["cards"][card]
        assert usage["directions"] == report("usage", "alone")["directions"]

        ibscope("export", "out.pcapng", "--card", card, "-o", "one.pcapng")
        assert objects("decode", "one.pcapng", "--all") == objects("decode", "alone", "--all")
        assert objects("verify", "one.pcapng") == objects("verify", "alone")


def test_without_their_cards_the_same_frames_look_faulty():
    record_both("model")
    subprocess.run(["editcap", "-F", "nsecpcap", "out.pcapng", "flat.pcap"], check=True)
    assert faults("flat.pcap")
    subprocess.run(["editcap", "out.pcapng", "saved.pcapng"], check=True)
    assert decode("saved.pcapng", "card") == decode("out.pcapng", "card")
    assert not faults("saved.pcapng")


def test_a_gap_belongs_to_its_card():
    slow = "sim:in1,timing=packed,bus-stalls=95%,bus-stall-time=20us"
    (summary,) = objects("record", "--device", "sim:in0", "--device", slow, "-o", "out")
    lost = [card["lost"] for card in summary["cards"]]
    assert lost[0] == 0 < lost[1] == summary["lost"]
    subprocess.run(["editcap", "out", "saved"], check=True)
    gaps = [row for row in objects("decode", "out", "--all") if row["kind"] == "gap"]
    assert {gap["card"] for gap in gaps} == {1} and sum(gap["lost"] for gap in gaps) == lost[1]
    assert [card["gaps"] > 0 for card in objects("info", "saved")[0]["cards"]] == [False, True]
    assert not faults("out")


def test_cards_of_two_protocols_rotate_into_parts_that_stand_alone():
    ibscope("generate", "--protocol", "ethernet", "--count", 1500, "-o", "in1")
    summary = record_both("sim", "--rotate", "300KiB", "--metrics", "m.prom")
    parts = sorted(Path().glob("out_*"))
    assert len(parts) > 3 and not any(faults(part) for part in parts)
    assert len(decode("out.pcapng", "card", where="ip")) == summary["cards"][1]["packets"] == 1500
    states = [row for row in objects("decode", parts[2], "--all") if row["kind"] == "link_state"]
    assert [(row["card"], row["link_state"][:3]) for row in states] == [(0, "4X ")] * 2 + [
        (1, "40G")
    ] * 2
    assert (
        'ibscope_recorded_packets_total{device="sim:in1",card="1"} 1500'
        in Path("m.prom").read_text()
    )


def test_one_cards_trigger_ends_the_others_window():
    address = decode("in0", "reth.va", where="reth")[100][0]
    assert not decode("in1", "bth.psn", where=f"reth.va == {address}")
    flags = "--when", f"reth.va == {address}", "--buffer", "200KiB"
    first, second = record_both("sim", *flags)["cards"]
    assert (first["stop_reason"], second["stop_reason"]) == ("buffer_full", "external")
    first, second = record_both("sim", *flags, "--trigger-all")["cards"]
    assert second["stop_reason"] == "buffer_full"
    assert 0 <= second["trigger_time_ns"] - first["trigger_time_ns"] < 200_000


@pytest.mark.parametrize("kind", ["sim", "model"])
def test_each_triggers_window_has_a_file(kind):
    flags = "--device", kind, "--when", "100 times ack", "--buffer", "16KiB"
    expected = [row[0] for row in decode("in0", "bth.psn", where="ack")[99::100]]
    summary = record("in0", "out.pcapng", *flags, "--rearm")
    parts = sorted(Path().glob("out_*"))
    assert len(summary["triggers"]) == len(expected) > 2
    assert [decode(part, "bth.psn", where="trigger") for part in parts] == [
        [[one]] for one in expected
    ]
    assert all(part.stat().st_size < 30 << 10 and not faults(part) for part in parts)
    assert objects("info", parts[1])[0]["directions"][0]["link"].startswith("4X")
    assert not faults("out.pcapng")
    record("in0", "two.pcapng", "--device", kind, "--config", parts[0], "--rearm", "--windows", 2)
    assert decode("two.pcapng", "bth.psn", where="trigger") == [[one] for one in expected[:2]]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("record --device sim:in0 --device usb -o x", "cannot be mixed"),
        ("record --device usb --device usb -o x", "given twice"),
        ("record --device sim:in0,rat=qdr -o x", "--rat: there is no such option"),
        ("record --device sim:in0 --device sim:in1 --trigger-all -o x", "needs event or manual"),
        ("record --device sim:in0 --rearm -o x", "needs a trigger"),
        ("record --device sim:in0 --windows 3 -o x", "it is for --rearm"),
        ("record --replay out.pcapng -o x", "export --card N"),
        ("decode out.pcapng --card 2", "there is no card 2"),
        ("export out.pcapng -o x.pcap", "choose one with --card"),
        ("trigger explain nak out.pcapng", "choose one with --card"),
        ("report usage out.pcapng --csv x", "choose one with --card"),
    ],
)
def test_what_cannot_work_is_refused(command, cause):
    record_both("model", "--count", 10)
    assert cause in ibscope(*command.split(), status=2).stderr
    assert not list(Path().glob("x*"))
