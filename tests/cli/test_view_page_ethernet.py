"""RoCE's headers and congestion in the viewer, in headless Chromium."""

import pytest
from ethernet_congestion import LONGEST, US, Capture
from selenium.webdriver.common.keys import Keys
from support import ibscope, objects
from viewer import Server

# How many pixels of the timeline, to the right of its titles, have about that colour. The part
# of the trace that is on screen is shaded.
PIXELS = """
const canvas = document.querySelector("#timeline"), pen = canvas.getContext("2d");
pen.fillStyle = getComputedStyle(canvas).getPropertyValue(arguments[0]);
const wanted = [1, 3, 5].map((at) => parseInt(pen.fillStyle.slice(at, at + 2), 16));
const { data } = pen.getImageData(130, 0, canvas.width - 130, canvas.height);
let count = 0;
for (let at = 0; at < data.length; at += 4)
  count += data[at + 3] > 200 && wanted.every((v, i) => Math.abs(data[at + i] - v) < 32);
return count;
"""


@pytest.fixture
def server(tmp_path):
    """Frame 3 is marked, 5 is its CNP, 6 pauses priority 3, and 7 is sent all the same."""
    capture = Capture()
    capture.exchange(0)
    capture.exchange(10 * US, marked=True)
    capture.cnp(14 * US)
    capture.pfc(20 * US, {3: LONGEST})
    capture.send(40 * US)
    capture.pfc(60 * US, {3: 0})
    _, _, frame, _ = capture.frames[0]
    capture.add(79 * US, 0, frame[:12] + b"\x81\0\0\x05\x81\0\0\x07\x12\x34")
    with Server(capture.save(tmp_path / "t.pcapng"), tmp_path / ".config") as running:
        yield running


def test_the_timeline_counts_marks_cnps_and_pauses(server):
    assert server.get("trace", file="t.pcapng")["congestion"]
    steps = server.get("timeline", file="t.pcapng", to=80 * US, steps=4, **{"from": 0})
    assert [steps[key] for key in ("marks", "cnps", "pause_frames")] == [
        [1, 0, 0, 0],
        [1, 0, 0, 0],
        [0, 1, 0, 0],
    ]


def test_the_time_paused_is_exact_in_each_step(tmp_path):
    path = tmp_path / "t.pcapng"
    ibscope("generate", "--protocol=ethernet", "--incast=2", "--pause=30us/100us", "-o", path)
    with Server(path, tmp_path / ".config") as running:
        running.get("trace", file=path.name)
        steps = running.get("timeline", file=path.name, to=160 * US, steps=4, **{"from": 80 * US})
    assert [one["paused_ns"] for one in steps["directions"]] == [[0, 20 * US, 10 * US, 0], 4 * [0]]


def test_fields_the_track_and_the_report(page, server):
    page.open(server.url).find("#summary[data-done=true]")
    page.find("#timeline.congested[data-shows]")
    assert all(page.run(PIXELS, colour) > 0 for colour in ("--warn", "--accent", "--bad"))
    assert page.texts("#list [data-field='ip.dsfield.ecn']") == ["ecnCE"]
    assert page.texts("#list [data-field^=macc]") == [
        "priority 365535 quanta",
        "priority 3no pause",
    ]

    page.click("#list [data-frame='9'] .place")
    page.click("#detail [data-field='vlan.id']")
    page.find(".menu", "vlan.id in {5,7}")
    page.click(".menu button", "Filter on it")
    assert page.frames() == [9]

    page.click("#tab-reports")
    page.click("#report button", "Show it")
    page.find("#report", "choose its rate")
    page.choose("#link-rate", "40g")
    page.find("#report td", "40 µs")
    page.click("[data-report=verify]")
    page.find("#report tr", "give “DSCP=priority”")
    page.type("#dscp", "26=3", Keys.ENTER)
    page.click("#report a", "7")
    page.selected(7)
    page.open("about:blank")


@pytest.mark.parametrize(("rate", "link"), [("", "40GBASE-R"), ("25g", "25GBASE-R")])
def test_the_record_tab_replays_a_capture_at_a_chosen_rate(rate, link, page, server, tmp_path):
    page.open(server.url).click("#tab-record")
    page.find("#about-device", "It runs in this")
    page.choose("[name=rate]", rate)
    page.type("[name=output]", "out.pcapng")
    page.click("#start")
    page.find("#run-state", "9 packets saved in out.pcapng")
    assert objects("info", tmp_path / "out.pcapng")[0]["directions"][0]["link"] == link
    page.open("about:blank")
