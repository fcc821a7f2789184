"""`report congestion`, and the rules about pauses and CNPs, on captures of RoCE."""

import csv
from xml.etree import ElementTree

import pytest
from ethernet_congestion import LONGEST, MS, RECEIVER, SWITCH, US, Capture, pfc, roce
from packets import SEND_ONLY, UC, transport
from support import faults, ibscope, objects, report

# At this rate a quantum is 10 ns.
RATE = "--gbps", 51.2


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.pcapng"


def verdict(path, rule, *flags, status=0):
    """The frames at fault; or "pass"; or the reason why the rule was skipped."""
    (check,) = objects("verify", path, "--rules", rule, *flags, status=status)[0]["checks"]
    return [one["frames"][0] for one in check["failures"]] or check["why"] or check["result"]


def flows(path, *flags):
    return {(one["src"], one["dst"]): one for one in report("congestion", path, *flags)["flows"]}


def delays(flow):
    return [flow["mark_to_cnp"][key] for key in ("count", "min_ns", "mean_ns", "max_ns")]


def test_each_cnp_counts_for_its_own_flow_even_before_the_first_ack(path):
    capture = Capture()
    capture.send(0, qp=0x21, marked=True)
    capture.send(1 * US, qp=0x22, marked=True)
    capture.send(2 * US, qp=0x21, marked=True)
    capture.cnp(3 * US, qp=0x22)
    slowest = capture.cnp(7 * US, qp=0x21)
    capture.cnp(8 * US, qp=0x21)
    for qp in (0x21, 0x22):
        capture.ack(9 * US, qp=qp)
    capture.exchange(10 * US, marked=True)
    capture.cnp(11 * US)
    capture.send(20 * US)
    found = flows(capture.save(path))
    first, second = (("192.0.2.1/" + hex(qp), "192.0.2.9/" + hex(qp + 0x100)) for qp in (33, 34))
    assert list(found) == [first, second]
    assert found[first].items() >= {"packets": 4, "marks": 3, "mark_share": 0.75, "cnps": 3}.items()
    assert found[first]["bits_per_second"] == pytest.approx(4 * 122 * 8 / 20e-6)
    assert delays(found[first]) == [2, 1 * US, 4 * US, 7 * US]
    assert found[first]["mark_to_cnp"]["slowest_frame"] == slowest
    assert delays(found[second]) == [1, 2 * US, 2 * US, 2 * US]
    assert [one["cnps"] for one in flows(path, "--from", "9us").values()] == [1]
    assert "4 marks and 4 CNPs. See 'ibscope report con" in ibscope("report", "errors", path).stdout


def test_without_acks_a_cnp_has_a_flow_only_if_there_is_just_one(path):
    capture = Capture()
    for host, qp in [(1, 0x21), (2, 0x31), (2, 0x32)]:
        capture.send(0, host, qp, opcode=UC | SEND_ONLY)
        capture.send(1 * US, host, qp, marked=True, opcode=UC | SEND_ONLY)
    capture.cnp(3 * US, 1, 0x21)
    capture.cnp(3 * US, 2, 0x31)
    capture.send(5 * MS, opcode=UC | SEND_ONLY)
    assert {key: one["cnps"] for key, one in flows(capture.save(path)).items()} == {
        ("192.0.2.1/0x21", "192.0.2.9/0x121"): 1,
        ("192.0.2.2", "192.0.2.9/0x131"): 0,
        ("192.0.2.2", "192.0.2.9/0x132"): 0,
        ("192.0.2.2/0x31", "192.0.2.9"): 1,
    }
    assert verdict(path, "cnp_missing") == "pass"


def test_a_capture_that_shows_all_twice_counts_it_once(path):
    capture = Capture()
    for step in range(20):
        capture.exchange(step * 20 * US, marked=step >= 10)
        if step >= 10:
            capture.cnp(step * 20 * US + 5 * US)
    capture.frames = [(one[0] + late, *one[1:]) for one in capture.frames for late in (0, 30)]
    (flow,) = flows(capture.save(path)).values()
    assert (flow["packets"], flow["marks"], flow["cnps"]) == (20, 10, 10)


def paused_capture():
    capture = Capture()
    capture.exchange(0)
    capture.pfc(10 * US, {3: 1000, 5: 100})  # Priority 5 runs out after 1 us
    capture.pfc(15 * US, {3: 200})  # Shorter than what was left
    capture.pfc(30 * US, {3: LONGEST})
    capture.pfc(34 * US, {3: 0})
    capture.pause(40 * US, 300)
    capture.add(45 * US, 0, pfc(1, {3: 1000}))  # The other way, and beyond the end
    capture.send(50 * US)
    return capture


def pauses(path, *keys, flags=RATE):
    found = report("congestion", path, *flags)["pauses"]
    return {(one["dir"], one["priority"]): tuple(one[key] for key in keys) for one in found}


def test_a_later_pause_replaces_the_running_one(path):
    paused_capture().save(path)
    assert pauses(path, "pauses", "resumes", "paused_ns", "longest_ns", "remaining_ns") == {
        (0, 3): (3, 1, 11 * US, 7 * US, 0),
        (0, 5): (1, 0, 1 * US, 1 * US, 0),
        (0, None): (1, 0, 3 * US, 3 * US, 0),
        (1, 3): (1, 0, 5 * US, 5 * US, 5 * US),
    }
    assert pauses(path, "pauses", "paused_ns", flags=[*RATE, "--from=12us", "--to=32us"]) == {
        (0, 3): (2, 7 * US)
    }


def test_without_a_rate_there_are_quanta_and_no_times(path):
    paused_capture().save(path)
    assert pauses(path, "quanta", "paused_ns", flags=[])[0, 3] == (1200 + LONGEST, None)
    assert "give --rate" in ibscope("report", "congestion", path).stdout


def test_the_series_spreads_a_pause_over_its_points(path, tmp_path):
    files = "--csv", tmp_path / "s.csv", "--svg", tmp_path / "s.svg"
    report("congestion", paused_capture().save(path), *RATE, "--interval", "4us", *files)
    lines = list(csv.DictReader((tmp_path / "s.csv").open()))
    shares = [0, 0, 0.5, 1, 0.25, 0, 0, 0.5, 0.5, 0, 0, 0, 0]
    assert [float(line["paused_0_p3"]) for line in lines] == shares
    assert sum(int(line["pause_frames"]) for line in lines) == 5
    labels = {one.text for one in ElementTree.parse(tmp_path / "s.svg").iter()}
    assert labels >= {"marks", "cnps", "pause_frames", "paused_0_p3", "paused_0_all"}


def test_a_gap_ends_the_time_paused(path):
    capture = Capture()
    capture.exchange(0)
    capture.pfc(10 * US, {3: LONGEST})
    capture.ack(12 * US)
    capture.ack(90 * US, dropped=3)
    assert pauses(capture.save(path), "paused_ns") == {(0, 3): (2 * US,)}


@pytest.mark.parametrize(
    ("times_us", "flags", "storms"),
    [
        ([0, 600, 1200], [], [(0, 1200 * US + 10 * LONGEST, 3)]),
        ([0, 600], [], []),  # Too few frames
        ([0, 100, 200], [], []),  # Too short
        ([0, 100, 200], ["--storm=500us"], [(0, 200 * US + 10 * LONGEST, 3)]),
        ([0, 700, 1400, 2100], [], []),  # Each runs out before the next
    ],
)
def test_storms_in_a_capture_of_nothing_but_pauses(times_us, flags, storms, path):
    capture = Capture()
    for time_us in times_us:
        capture.pfc(time_us * US, {3: LONGEST})
    capture.pfc(9 * MS, {3: 0})
    found = report("congestion", capture.save(path), *RATE, *flags)["storms"]
    assert [(one["from_ns"], one["duration_ns"], one["pauses"]) for one in found] == storms


def sending_while_paused(capture=None, at=50 * US, src=9, **frame):
    """Priority 3 is paused from 10 to 110 us. Gives the capture, and the frame sent at `at`."""
    capture = capture or Capture()
    capture.exchange(0, priority=3)
    capture.pfc(10 * US, {3: 10_000}, src)
    sent = capture.send(at, **frame)
    capture.ack(200 * US)
    return capture, sent


@pytest.mark.parametrize(
    ("arguments", "flags", "expected"),
    [
        ({"priority": 3}, RATE, "fail"),
        ({"priority": 2}, RATE, "pass"),
        ({"priority": 3, "at": 16_300}, ["--rate=40g"], "pass"),
        ({"priority": 3, "at": 16_400}, ["--rate=40g"], "fail"),
        ({"priority": 3}, [*RATE, "--pause-allowance=40us"], "pass"),
        ({"priority": 3, "at": 111 * US}, RATE, "pass"),
        ({"priority": 3}, [], "how fast the link is"),
        ({}, RATE, "give --dscp"),
        ({}, [*RATE, "--dscp=default"], "fail"),
        ({}, [*RATE, "--dscp=default,26=4"], "no traffic of the kind"),
        ({"priority": 0}, [*RATE, "--dscp=26=3"], "fail"),
    ],
)
def test_traffic_on_a_paused_priority(arguments, flags, expected, path):
    capture, sent = sending_while_paused(**arguments)
    found = verdict(capture.save(path), "pause_ignored", *flags, status=int(expected == "fail"))
    assert found == [sent] if expected == "fail" else expected in found


def test_a_pause_of_the_whole_link_needs_no_priority(path):
    capture = Capture()
    capture.exchange(0)
    capture.pause(10 * US, 10_000)
    capture.add(40 * US, 0, pfc(1, {3: 1}))
    sent = capture.send(50 * US)
    capture.pause(60 * US, 0)
    capture.send(61 * US)
    assert verdict(capture.save(path), "pause_ignored", *RATE, status=1) == [sent]


def test_without_directions_only_a_known_host_pauses_and_only_frames_to_it(path):
    capture, sent = sending_while_paused(Capture(has_directions=False), priority=3)
    assert verdict(capture.save(path), "pause_ignored", *RATE, status=1) == [sent]
    ns, direction, frame, _ = capture.frames[sent - 1]
    capture.frames[sent - 1] = ns, direction, frame[:5] + b"\x08" + frame[6:], 0
    assert verdict(capture.save(path), "pause_ignored", *RATE) == "pass"

    capture, _ = sending_while_paused(Capture(has_directions=False), src=SWITCH, priority=3)
    assert "which way" in verdict(capture.save(path), "pause_ignored", *RATE)
    assert report("congestion", path)["pauses"][0]["dir_is_guess"]


def test_the_frame_that_ended_a_pause_may_be_lost_or_a_little_late(path):
    capture, _ = sending_while_paused(priority=3)
    capture.frames.pop()
    capture.ack(200 * US, dropped=1)
    assert "in a gap" in verdict(capture.save(path), "pause_ignored", *RATE)
    capture.frames.pop()
    capture.pfc(51 * US, {3: 0})
    assert verdict(capture.save(path), "pause_ignored", *RATE) == "pass"


def test_an_export_without_the_resumes_is_not_judged(path, tmp_path):
    capture = Capture()
    capture.exchange(0, priority=3)
    capture.pfc(10 * US, {3: 10_000})
    resume = capture.pfc(30 * US, {3: 0})
    capture.exchange(50 * US, priority=3)
    part = tmp_path / "part.pcapng"
    ibscope("export", capture.save(path), "--where", f"frame.number != {resume}", "-o", part)
    assert verdict(path, "pause_ignored", *RATE) == "pass"
    assert "filter" in verdict(part, "pause_ignored", *RATE)


def marked_capture(marks_us, cnps_us, end_us=9000):
    capture = Capture()
    capture.exchange(0)
    frames = []
    for time_us, is_mark in sorted([(us, 1) for us in marks_us] + [(us, 0) for us in cnps_us]):
        if is_mark:
            frames.append(capture.exchange(time_us * US, marked=True))
        else:
            capture.cnp(time_us * US)
    capture.exchange(end_us * US)
    return capture, frames


@pytest.mark.parametrize(
    ("marks_us", "cnps_us", "flags", "unanswered"),
    [
        ([2000, 2010, 2020], [2030], [], []),
        ([2000, 2040], [2005], [], []),  # The adapter limits its CNPs
        ([2000, 2010], [], [], [0]),
        ([8], [], [], [0]),
        ([2000, 4000, 6000], [2005, 6005], [], [1]),
        ([2000], [3001], [], [0]),
        ([2000], [3001], ["--cnp-within=2ms"], []),
    ],
)
def test_marks_that_get_no_cnp(marks_us, cnps_us, flags, unanswered, path):
    capture, frames = marked_capture(marks_us, cnps_us)
    found = verdict(capture.save(path), "cnp_missing", *flags, status=int(bool(unanswered)))
    assert found == ([frames[i] for i in unanswered] or "pass")


def test_a_cnp_for_another_flow_answers_nothing(path):
    capture = Capture()
    capture.exchange(0, qp=0x21)
    capture.exchange(1 * US, qp=0x22)
    mark = capture.exchange(2 * MS, qp=0x21, marked=True)
    capture.cnp(2 * MS + 5 * US, qp=0x22)
    capture.exchange(9 * MS)
    assert verdict(capture.save(path), "cnp_missing", status=1) == [mark]
    assert [one["kind"] for one in report("errors", path)["kinds"]] == ["cnp_missing"]


def test_a_mark_is_not_judged_without_evidence(path, tmp_path):
    capture, _ = marked_capture([2000], [], end_us=2900)
    assert "ends too soon" in verdict(capture.save(path), "cnp_missing")

    capture, _ = marked_capture([2000], [])
    part = tmp_path / "part.pcapng"
    ibscope("export", capture.save(path), "--where", "not cnp and frame.number != 2", "-o", part)
    assert "filter" in verdict(part, "cnp_missing")

    capture.ack(9500 * US, dropped=1)
    del capture.frames[-2]
    assert "packets that the trace lacks" in verdict(capture.save(path), "cnp_missing")

    capture.frames = [one for one in capture.frames if one[1] == 0]
    assert "nothing from the marks' receiver" in verdict(capture.save(path), "cnp_missing")

    capture, _ = marked_capture([8], [])
    del capture.frames[:2]
    assert "just before the trace" in verdict(capture.save(path), "cnp_missing")


@pytest.mark.parametrize(("quanta", "flags"), [(LONGEST, RATE), (100, RATE), (LONGEST, ())])
def test_no_answer_is_late_while_its_sender_is_paused(quanta, flags, path):
    capture = Capture()
    capture.exchange(0)
    rest = transport(SEND_ONLY, 0x121, capture.psns[1, 0x21] + 1, payload=bytes(64))
    asked = capture.add(2 * MS, 0, roce(1, RECEIVER, rest, ecn=3))
    for time_us in range(2000, 5000, 500):
        capture.add(time_us * US, 0, pfc(1, {3: quanta}))
    expected = {} if quanta == LONGEST else {"unanswered": [asked], "cnp_missing": [asked]}
    assert faults(capture.save(path), *flags) == expected
