"""The page's figures agree with each other, and it says what is wrong in its own words."""

import re

import packets
import pytest
from selenium.webdriver.common.keys import Keys
from support import decode, ibscope, objects, record
from upli import EXAMPLES
from viewer import until, viewing

# What lies beyond the screen, or over its neighbour. A box that scrolls may hold anything.
MISPLACED = """
const boxes = (all) => [...all].filter((one) => one.checkVisibility())
  .map((one) => [one, one.getBoundingClientRect()]).filter(([, box]) => box.width && box.height);
const scrolls = (one) => one !== null && !one.matches("body, main, .sheet") &&
  (getComputedStyle(one).overflowX !== "visible" || scrolls(one.parentElement));
const outside = boxes(document.querySelectorAll("body *"))
  .filter(([one, box]) => box.right > innerWidth + 1 && !scrolls(one.parentElement));
const kinds = "button, input, select, textarea, h1, h2, footer > *";
const controls = boxes(document.querySelectorAll(kinds))
  .filter(([one]) => !scrolls(one.parentElement));
const covered = controls.filter(([one, a]) => controls.some(([other, b]) =>
  !one.contains(other) && !other.contains(one) && one.closest("main") === other.closest("main") &&
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1));
return [...outside, ...covered].map(([one]) => one.outerHTML.slice(0, 100));
"""


@pytest.fixture
def path(tmp_path):
    """Two connections, on VL 0 and 1. Frame 5 has a wrong payload, and 41 a wrong LPCRC."""
    trace = packets.Trace()
    for psn in range(10):
        for vl in (0, 1):
            trace.request(packets.SEND_ONLY, 500 * vl + psn, bytes(40), qp=0x20 + vl, vl=vl)
            trace.ack(500 * vl + psn, qp=0x10 + vl)
    trace.credit(0, 0, 100)
    trace.spoil(5, 21)
    trace.spoil(41, 5)
    ibscope("export", trace.save(tmp_path / "in.pcap"), "-o", tmp_path / "in.pcapng")
    return tmp_path / "in.pcapng"


def test_line_errors_are_drawn_at_their_own_times(page, tmp_path):
    trace = packets.Trace()
    for psn in range(3):
        trace.request(packets.SEND_ONLY, psn)
        trace.wait(20_000)
    out = tmp_path / "out.pcapng"
    record(trace.save(tmp_path / "in.pcap"), out, "--idle", "simulate", "--bit-errors", "2e-4")
    start = int(decode(out, "time_ns")[0][0])
    rows = objects("decode", out, "--all", "--where", "error")
    times = [row["time_ns"] - start for row in rows]
    assert min(times) < 0
    late = next(time for time in times if time > 5000)
    with viewing(page, out, f"zoom={late}-{late + 1}") as server:
        until(lambda: page.run(f"return !!document.querySelector('[data-shows^=\"{late}-\"]')"))

        def errors(start, end):
            return server.get("timeline", file=out.name, steps=1, to=end, **{"from": start})[
                "errors"
            ]

        assert errors(late, late + 1) == [times.count(late)]
        assert errors(0, 10**6) == [objects("info", out)[0]["errors"]]


def test_the_cursors_figures_and_reports_count_the_same_frames(page, path):
    lengths = [int(one) for (one,) in decode(path, "frame.len")]
    with viewing(page, path, "a=0&b=4000&vl=1&between=1"):
        page.find("#measure", f"on VL 1 · 0▶ {lengths[2]} B")
        page.click("#tab-reports")
        page.find("#report", "No errors")
        page.click("[data-report=connections]")
        assert page.texts("#report td:first-child a") == ["1", "3"]
    with viewing(page, path, "a=0&b=2000&between=1&tab=reports&report=connections"):
        assert page.texts("#report td:first-child a") == ["1"]


def test_a_damaged_link_packet_is_found_while_link_packets_are_hidden(page, path):
    (path.parent / ".config/ibscope").mkdir(parents=True)
    (path.parent / ".config/ibscope/viewer.json").write_text('{"hiddenTraffic": ["link packets"]}')
    with viewing(page, path, "filter=error.lpcrc"):
        page.selected(41)


def test_a_fault_is_said_in_words_with_the_right_value_and_its_bytes(page, path):
    frame = bytes.fromhex(decode(path, "frame", where="frame.number == 5")[0][0].replace(":", ""))
    with viewing(page, path, "frame=5"):
        text = page.find("#detail .bad", "ICRC").text
        right = packets.infiniband(1, 2, frame[8:-6])[-6:-2]
        assert right.hex() in text.replace(" ", "") and right != frame[-6:-2]
        assert "".join(page.texts("#hex .faulty")) == frame[-6:].hex()


def test_a_packet_that_is_in_no_row_stays_selected(page, path):
    with viewing(page, path, "frame=5"):
        page.choose("#level", "transport")
        page.find("#message", "Frame 5 is in no row")
        page.choose("#level", "packet")
        page.selected(5)
    with viewing(page, path, "level=transport&filter=error"):
        page.find("#list .empty", "in no message")


def test_retries_show_in_the_ladder_the_rows_and_the_report(page, tmp_path, retries_pcap):
    path = tmp_path / "in.pcapng"
    ibscope("export", retries_pcap, "-o", path)
    naks = [int(frame) for (frame,) in decode(path, "frame.number", where="nak")]
    with viewing(page, path, "tab=ladder"):
        page.find("#ladder .order")
        marked = page.each(
            "#ladder li:has(.order)", "[+one.querySelector('a').text, one.textContent]"
        )
        assert [frame for frame, _ in marked[:3]] == [naks[0] - 1, naks[0] + 1, naks[0] + 2]
        assert "out of order" in marked[0][1] and "sent again" in marked[2][1]

        page.click("#tab-reports")
        page.click("#report b a", "nak")
        page.find("#count", f"{len(naks)} lines")
        assert page.frames() == naks
        page.click("#only")
        page.choose("#level", "transport")
        page.type("#filter", "nak or error", Keys.ENTER)
        page.find("#count", f"{len(naks)} rows match")


def test_cm_messages_have_names(page, tmp_path, session_pcap):
    ibscope("export", session_pcap, "-o", tmp_path / "in.pcapng")
    rows = objects("decode", session_pcap, "--where", "mad.mgmtclass == 7")
    with viewing(page, tmp_path / "in.pcapng"):
        page.type("#filter", "cm", Keys.ENTER)
        page.find("#count", f"{len(rows)} lines match")
        page.type("#filter", "cm.rtu", Keys.ENTER)
        page.find("#count", "1 line match")
        page.find("#list .line", "ReadyToUse")


@pytest.mark.parametrize("field", ["frame.len", "lrh.pktlen", "bth.opcode", "row.bytes"])
def test_any_field_takes_a_base_and_can_be_hidden(page, path, field):
    def first_line_after(action):
        before = page.find("#list .line").text
        page.click(f'#detail [data-field="{field}"]')
        page.click("dialog button", action)
        until(lambda: page.find("#list .line").text != before)

    with viewing(page, path, "level=transport" * field.startswith("row.")):
        page.each("#detail details", "(one.open = true)")
        page.click(f'#detail [data-field="{field}"]')
        is_listed = "Hide it" in page.find("dialog").text
        page.press(Keys.ESCAPE)
        if not is_listed:
            first_line_after("Show it in the list")
        first_line_after("Show it in ")
        first_line_after("Hide it")


def test_messages_name_no_flags_and_keys_as_they_are_typed(page, path):
    with viewing(page, path, "tab=reports&report=usage"):
        for name in ("usage", "credits", "verify"):
            page.click(f"[data-report={name}]")
            assert not re.search(r"--\w|DAT_|'ibscope ", page.find("#report").text)
        page.click("#tab-trace")
        keys = re.findall(r"\((.)\)", " ".join(page.attributes("button[title]", "title")))
        assert {"t", "e", "m", "n", "N", "o", "c"} <= set(keys)
        page.click("#tab-ualink")
        page.click('[data-call="pod_open"] button')
        page.type('[data-call="transaction"] [name=dst]', "99", Keys.ENTER)
        assert "DAT_" not in page.find('[data-call="transaction"] .error', "“To”: 99").text


@pytest.mark.parametrize("protocol", ["infiniband", "ethernet", "ualink"])
def test_nothing_overlaps_or_leaves_a_narrow_screen(page, tmp_path, protocol):
    path = tmp_path / "a-recording-with-a-long-name-2026-12-31.pcapng"
    if protocol == "ualink":
        ibscope("record", "--protocol", protocol, "--script", EXAMPLES / "incast.lua", "-o", path)
    else:
        ibscope("generate", "--protocol", protocol, "--faults", "2%", "--marks", "9%", "-o", path)
    page.resize(800, 600)
    try:
        with viewing(page, path, "a=0&b=9000&trigger=nak+then+ack&trying=1"):
            for tab in page.each("nav button:not([hidden])", "one.id"):
                page.click(f"#{tab}")
                assert page.run(MISPLACED) == [], tab
            page.click("#tab-reports")
            for name in page.attributes("[data-report]", "data-report"):
                page.click(f"[data-report={name}]")
                assert page.run(MISPLACED) == [], name
    finally:
        page.resize(1280, 720)
