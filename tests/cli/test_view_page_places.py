"""The page keeps the user's place: one selection in all tabs, and the file as it now is."""

import packets
import pytest
from selenium.webdriver.common.keys import Keys
from support import decode, ibscope, level
from viewer import until, viewing


@pytest.fixture
def retries(tmp_path, retries_pcap):
    ibscope("export", retries_pcap, "-o", tmp_path / "in.pcapng")
    return tmp_path / "in.pcapng"


def scroll_to_the_top(page):
    page.run("""document.querySelector("#list .line").dispatchEvent(
        new WheelEvent("wheel", { deltaY: -1e7, bubbles: true }))""")
    until(lambda: 1 in page.frames())


def test_a_selection_that_is_scrolled_away_is_still_the_place(page, tmp_path):
    trace = packets.Trace()
    for psn in range(3000):
        trace.request(packets.SEND_ONLY, psn, b"data")
        trace.ack(psn)
    for frame in (7, 5501):
        trace.spoil(frame, 21)
    path = tmp_path / "in.pcapng"
    ibscope("export", trace.save(tmp_path / "in.pcap"), "-o", path)
    with viewing(page, path):
        for act, frame in [
            (lambda: page.type("#find", "ack", Keys.ENTER), 5002),
            (lambda: page.click("button", "✖ Error"), 5501),
        ]:
            page.type("#goto", "5000", Keys.ENTER)
            page.selected(5000)
            scroll_to_the_top(page)
            act()
            page.selected(frame)
        scroll_to_the_top(page)
        page.click("button", "⚑ Mark")
        page.find("dialog", "Marker on frame 5501")


@pytest.mark.parametrize("way", ["level", "goto", "marker", "reload"])
def test_a_packet_leads_to_the_row_that_holds_it(page, retries, way):
    nak = int(decode(retries, "frame.number", where="nak")[0][0])
    ibscope("mark", retries, nak, "look")
    row = max(
        one["frame.number"] for one in level(retries, "transport") if one["frame.number"] < nak
    )
    place = {"level": f"frame={nak}", "reload": f"frame={nak}&level=transport"}
    with viewing(page, retries, place.get(way, "level=transport")):
        if way == "level":
            page.choose("#level", "transport")
        elif way != "reload":
            page.type("#goto", "look" if way == "marker" else str(nak), Keys.ENTER)
        page.selected(row)
        page.choose("#level", "packet")
        page.selected(nak)


def test_a_row_shows_the_markers_of_its_packets(page, retries):
    ibscope("mark", retries, 3, "the first ACK")
    with viewing(page, retries, "level=transport"):
        page.find('.line[data-frame="1"] .marker', "the first ACK")


def test_the_ladder_shows_the_connection_of_the_selection(page, tmp_path):
    trace = packets.Trace()
    for psn in range(3):
        for qp, first in ((0x20, 100), (0x30, 5000), (0x40, 900_000)):
            trace.request(packets.SEND_ONLY, first + psn, b"data", qp=qp)
            trace.ack(first + psn, qp=qp + 1)
    with viewing(page, trace.save(tmp_path / "in.pcap"), "tab=ladder&frame=9"):
        page.find("#ladder .here", "5001")
        page.choose("[aria-label=Connection]", "5")
        page.find("#ladder", "900001")
        page.click("#tab-trace")
        page.type("#goto", "7", Keys.ENTER)
        page.click("#tab-ladder")
        page.find("#ladder .here", "101")


def test_a_new_recording_with_the_open_traces_name_is_shown_whole(page, retries):
    ibscope("generate", "--count", 40, "-o", retries.parent / "other")
    with viewing(page, retries):
        old_span = page.find("#timeline[data-shows]").get_attribute("data-shows")
        retries.unlink()
        page.click("#tab-record")
        page.type("[name=replay]", "other")
        page.type("[name=output]", retries.name)
        page.click("#start")
        page.click("#open-recording")
        page.find("#summary[data-done=true]", f"{len(decode(retries, 'dir'))} frames")
        page.find(f"#timeline:not([data-shows='{old_span}'])")


def test_a_file_that_a_command_replaces_is_shown_anew(page, retries):
    with viewing(page, retries):
        ibscope("generate", "--count", 40, "-o", retries)
        page.find("#summary[data-done=true]", "40 frames")
        page.find("#count", "40 lines")


def test_the_error_about_a_deleted_file_goes_when_it_is_back(page, retries):
    with viewing(page, retries):
        retries.unlink()
        until(lambda: "No such file" in page.run("return document.body.innerText"))
        ibscope("generate", "--count", 40, "-o", retries)
        page.find("#count", "40 lines")
        assert "No such file" not in page.run("return document.body.innerText")
