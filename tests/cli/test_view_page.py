"""A user's work in the viewer, in headless Chromium."""

import shutil
import subprocess

import packets
import pytest
from containers import pcap
from fabrics import director_plan
from selenium.webdriver.common.keys import Keys
from support import BUILD, ROOT, decode, ibscope, level, objects, tshark
from viewer import Server, until

MARKUP = '<img src=x onerror="document.title=1"><b id=injected>'


@pytest.fixture
def path(tmp_path):
    """Frames 1 to 4 are a write and its ACK. 7 is a NAK for 5, and 60 has a bad CRC."""
    trace = packets.Trace()
    trace.request(packets.WRITE_FIRST, 10, bytes(256), packets.reth(600), ask=False)
    trace.request(packets.WRITE_MIDDLE, 11, bytes(256), ask=False)
    trace.request(packets.WRITE_LAST, 12, bytes(88))
    trace.ack(12)
    trace.request(packets.SEND_ONLY, 13, b"lost")
    trace.request(packets.SEND_ONLY, 14, b"next")
    trace.ack(13, packets.NAK)
    for psn in range(13, 113):
        trace.request(packets.SEND_ONLY, psn, b"data")
        trace.ack(psn)
    trace.spoil(60, 21)
    ibscope("export", trace.save(tmp_path / "made.pcap"), "-o", tmp_path / "made.pcapng")
    return tmp_path / "made.pcapng"


@pytest.fixture
def server(path, page):
    with Server(path, path.parent / ".config") as running:
        page.open(running.url).selected(1)
        page.find("#summary[data-done=true]")
        yield running
        page.open("about:blank")


def test_record_jump_filter_expand_mark_and_reopen(page, path):
    out = path.parent / "out.pcapng"
    with Server(path.parent, path.parent / ".config") as server:
        page.open(server.url).click("button", "Record one")
        page.find("[name=device] option[value=sim]:checked, #about-device", "It runs in this")
        page.click("button", "Choose")
        page.click("dialog button", "made.pcapng")
        page.type("#step-1", "nak")
        page.click("button", "Add a step")
        page.press("error")
        page.find("#diagram", "error")
        page.type("[name=output]", out.name)
        page.click("#start")
        page.find("#run-state", "207 packets saved in out.pcapng, with the trigger")
        assert tshark(out, "frame.number", where='frame.comment == "trigger"') == [["60"]]

        page.click("#open-recording")
        page.selected(60)
        page.press(Keys.HOME)
        page.selected(0)
        page.click("button", "Trigger")
        assert "◆ Trigger" in page.selected(60).text and "✖" in page.selected(60).text

        page.type("#filter", "nak or bth.opcode in {6..8}", Keys.ENTER)
        page.find("#count", "4 lines match")
        assert [frame for frame in page.frames() if frame] == [1, 2, 3, 7]

        page.type("#filter", Keys.DELETE, Keys.ENTER)
        page.choose("#level", "transport")
        page.find("#count[data-done=true]", f"{len(level(out, 'transport'))} rows")
        page.click('.line[data-frame="1"] .twist')
        page.click('.packets .line[data-frame="2"] .place')
        assert page.frames(".packets") == [1, 2, 3, 4]
        page.find("#detail h2", "Frame 2: rc.rdma_write_middle")

        page.click("button", "⚑ Mark")
        page.type("#note", "look here", Keys.ENTER)
        page.find("#message", "saved in the trace")

    assert tshark(out, "frame.number", where='frame.comment contains "look here"') == [["2"]]
    with Server(out, path.parent / ".config") as server:
        page.open(server.url).find("#summary[data-done=true]")
        page.type("#goto", "look", Keys.ENTER)
        assert "⚑ look here" in page.selected(2).text


def test_the_same_work_needs_no_mouse(page, server, path):
    page.press("e")
    page.selected(7)
    page.press("e")
    page.selected(60)
    page.press("E")
    page.selected(7)
    page.press(Keys.DOWN, Keys.DOWN, Keys.UP)
    page.selected(8)
    page.press("E")
    page.selected(7)
    page.press(Keys.END)
    page.selected(207)
    page.press("g", "99.5us", Keys.ENTER)
    page.selected(101)
    page.press("f", "bth.psn == 13", Keys.ENTER)
    page.selected(5)
    page.press("n")
    page.selected(7)
    page.find("#message", "Match 2 of 4")
    page.press("m", "the NAK", Keys.ENTER)
    page.find("#message", "saved in the trace")
    page.press(Keys.HOME, "]")
    assert "the NAK" in page.selected(7).text

    page.find("#detail h2", "Frame 7")
    page.press("d")
    until(lambda: page.press(Keys.DOWN) or page.count("#detail [data-field='lrh.slid']:focus"))
    page.press(Keys.ENTER)
    page.find("dialog", "lrh.slid == 2")
    page.press(Keys.ENTER)
    page.find("#count", "102 lines match")

    page.press(Keys.ESCAPE, "/", Keys.DELETE, Keys.ENTER)
    page.find("#count", "207 lines")
    page.press("l")
    page.find("#count", "rows")
    page.press(Keys.HOME)
    page.selected(1)
    page.press(Keys.RIGHT)
    page.find(".packets")
    page.press(Keys.DOWN, Keys.DOWN)
    page.selected(2)
    page.press("?")
    page.find("dialog", "Go to the trigger")
    page.press(Keys.ESCAPE, "4")
    page.find("#about-device", "It runs in this")
    until(lambda: page.press(Keys.TAB) or page.count("#start:focus"))
    page.press(Keys.ENTER)
    page.find("#open-recording")
    until(lambda: page.press(Keys.TAB) or page.count("#open-recording:focus"))
    page.press(Keys.ENTER)
    page.find("#file", "recording-")


def test_every_control_has_a_name_and_takes_the_focus(page, server):
    script = """return [...document.querySelectorAll('button, input, select, textarea, a, canvas')]
      .filter((one) => one.checkVisibility())
      .filter((one) => (one.tabIndex < 0 && !one.closest('#detail')) ||
        !(one.ariaLabel || one.labels?.[0]?.textContent || one.textContent).trim())
      .map((one) => one.outerHTML)"""
    for key, sign in [("1", "#hex"), ("2", "#ladder li"), ("3", "#report a"), ("4", "#start")]:
        page.press(Keys.ESCAPE, key)
        page.find(sign)
        assert page.run(script) == []
    page.press(Keys.ESCAPE, ",")
    page.find("#theme")
    assert page.run(script) == []


def test_the_filter_completes_names_and_shows_errors_in_place(page, server):
    page.type("#filter", "bth.ps")
    page.find("#filter-offers li", "bth.psn")
    page.press(Keys.TAB, " === 3", Keys.ENTER)
    assert "^" in page.find(".expression .error", "bth.psn === 3").text
    assert len(page.frames()) > 5


def test_the_url_holds_the_view_and_back_undoes_a_step(page, server):
    page.type("#filter", "ack", Keys.ENTER)
    page.find("#count", "101 lines match")
    page.type("#goto", "101", Keys.ENTER)
    page.selected(101)
    url = until(lambda: "frame=101" in page.browser.current_url and page.browser.current_url)
    page.back()
    page.find("#count", "207 lines")
    page.open(url).selected(101)
    assert page.find("#filter").get_attribute("value") == "ack"


def test_a_click_on_a_field_makes_a_trigger(page, server):
    for _ in range(2):
        page.click('.line[data-frame="2"] [data-field="bth.psn"]')
    page.click("dialog button", "Trigger")
    assert page.find("#step-1, .step [role=combobox]").get_attribute("value") == "bth.psn == 11"
    page.find("#diagram", "bth.psn == 11")


def test_cursors_measure_and_limit_the_reports(page, server, path):
    page.press("a", "g", "5", Keys.ENTER)
    page.selected(5)
    page.press("b")
    lengths = decode(path, "frame.len", where="frame.number <= 3")
    text = page.find("#measure", "A to B").text
    assert "4 µs" in text and f"0▶ {sum(int(one) for (one,) in lengths)} B" in text
    whole = page.find("#timeline[data-shows]").get_attribute("data-shows")
    page.press("+")
    page.find(f"#timeline:not([data-shows='{whole}'])")

    page.click("#tab-reports")
    page.find("#report a", "60")
    page.click("label", "Only between the cursors")
    page.find("#report", "No errors")


def test_reports_and_the_ladder_lead_to_frames(page, server):
    page.click("#tab-reports")
    for name in ("timing", "usage", "credits", "connections", "verify"):
        page.click(f"[data-report={name}]")
        page.find("#report > :not(.error)")
    page.click("#report a", "60")
    page.selected(60)
    page.click("#tab-ladder")
    page.find("#ladder .here .to-right.bad", "✖")
    page.find("#ladder .to-left", "acknowledge")
    page.click("#ladder a", "61")
    page.selected(61)


def test_an_assignment_is_saved_in_the_trace(page, server, path):
    page.click("#tab-reports")
    page.click("[data-report=connections]")
    page.type("#assign-qp", "2/0x22")
    page.type("#assign-value", "srp", Keys.ENTER)
    page.find("#report caption", "Assignments")
    assert objects("report", "connections", path)[0]["connections"][0]["protocol"] == "srp"


def test_options_last_from_run_to_run(page, server, path):
    page.press(",")
    page.choose("#theme", "dark")
    page.choose("#numbers", "hex")
    until(lambda: server.get("start")["settings"].get("numbers") == "hex")
    with Server(path, path.parent / ".config") as second:
        page.open(second.url).find("[data-theme=dark] [data-field='bth.psn']", "0xa")


def test_options_of_version_1_take_effect(page, server, path):
    (path.parent / ".config/ibscope").mkdir(parents=True)
    shutil.copy(ROOT / "tests/formats/viewer-v1.json", path.parent / ".config/ibscope/viewer.json")
    page.open(server.url).find("[data-theme=dark] #list.wrap .line")
    fields = page.attributes(".line[data-frame='1'] .cell", "data-field")
    assert fields.index("bth.psn") < fields.index("lrh.dlid") and "lrh.vl" not in fields
    assert page.each("#timeline", "one.checkVisibility()") == [False]


def test_options_typed_by_hand_take_effect_or_are_named(page, server, path):
    (path.parent / ".config/ibscope").mkdir(parents=True)
    (path.parent / ".config/ibscope/viewer.json").write_text(
        '\ufeff{"Theme": "Dark",\r\n\t"wrap": "true", "numbers": "octal",\r\n'
        '"hiddenFields": ["LRH.VL", "lrh.lv", 7], "bases": {"BTH.psn": "Hex"}}\r\n'
    )
    page.open(server.url).find("[data-theme=dark] [data-field='bth.psn']", "0xa")
    assert not page.count(".line [data-field='lrh.vl']")
    for fault in 'wrap cannot be "true"', 'numbers cannot be "octal"', '"lrh.lv"', "cannot be 7":
        page.find("#message", fault)


def test_the_usual_options_are_read_back_without_complaint(page, server):
    page.press(",")
    page.choose("#theme", "dark")
    until(lambda: server.get("start")["settings"].get("theme") == "dark")
    page.open(server.url).find("[data-theme=dark] .line")
    assert not page.count("#message.bad")


def test_raw_codes_and_a_manual_trigger(page, server, path):
    ibscope("generate", "--count", 200_000, "--payload", "0..8", "-o", path.parent / "long.pcapng")
    page.click("#tab-record")
    page.type("[name=replay]", "long.pcapng")
    page.choose("[name=mode]", "manual")
    page.type("[name=buffer]", "64KiB")
    page.click("label", "10-bit codes")
    page.click("#start")
    page.find(".meter", "Before the trigger")
    page.find("caption", "Seen on the link")
    page.click("#run-trigger:enabled")
    page.find("#run-state", "with the trigger")
    page.click("#open-recording")
    page.type("#filter", "bth", Keys.ENTER)
    assert " D" in page.find("#codes").text


def test_text_from_a_trace_stays_text(page, path):
    trace = packets.Trace()
    trace.mad(1, packets.mad(0x01, 0x81, 0x10, data=MARKUP.encode()))
    odd = path.parent / f"{MARKUP}.pcapng"
    ibscope("export", trace.save(path.parent / "odd.pcap"), "-o", odd)
    ibscope("mark", odd, 1, MARKUP)
    ibscope("comment", odd, MARKUP)
    with Server(odd, path.parent / ".config") as server:
        page.open(server.url).find("#list .cell", "<b id=injected>")
        page.find("#list .marker", MARKUP)
        page.find("#file", MARKUP)
        page.find("#summary[data-done=true]")
        page.press("c")
        assert page.find("#comment").get_attribute("value") == MARKUP
        assert page.count("img, #injected") == 0


def test_a_bad_file_and_a_lost_server_give_messages(page, server, path):
    (path.parent / "words.pcap").write_text("no trace\n" * 10)
    page.press("o")
    page.click("dialog button", "words.pcap")
    page.find("#welcome .error", "words.pcap")
    page.back()
    page.selected(1)
    server.stop()
    page.click("#tab-reports")
    page.find("#trouble", "does not answer")


def test_the_fabric_beside_its_plan_and_names_in_the_list(page, tmp_path):
    plan = director_plan(tmp_path)
    plan.write_text(plan.read_text().replace("host02", "<i>host02"))
    ibscope("generate", "--topology", plan, "--pull=big/spine2", "-o", tmp_path / "sweep.pcapng")
    trace = packets.Trace()
    trace.request(packets.SEND_ONLY, 1)
    parts = [trace.save(tmp_path / "one.pcap"), tmp_path / "sweep.pcapng"]
    subprocess.run(["mergecap", "-a", "-w", tmp_path / "both.pcapng", *parts], check=True)
    with Server(tmp_path / "both.pcapng", tmp_path / ".config") as server:
        page.open(server.url).find('#list [data-field="lrh.dlid"]', "2 big/leaf2/U1")
        page.press("5")
        page.find("#fabric h2", "39 nodes")
        page.find(".tile", "<i>host02")
        page.click("#plan")
        page.click(".files button", "plan.topo")
        page.find("#findings", "board spine2 of system big is missing")
        assert page.texts("fieldset.missing legend") == ["spine2"]
        page.click("#findings summary")
        page.find("#findings li li", "should lead to big spine2/U1 port")
        page.type("#node-search", "nothing")
        page.find("#fabric .empty", "No node has “nothing”")
        page.type("#node-search", "leaf2/")
        until(lambda: page.count(".tile") == 1)
        page.find(".tile").send_keys(Keys.ENTER)
        page.find("#node td", "⚠ 13")
        page.click("#node button", "Packets of LID 2")
        until(lambda: page.frames() == [1])
        assert (
            "not in the viewer's folder"
            in server.get("report", 400, file="both.pcapng", name="fabric", plan="../x")["error"]
        )


def test_a_nodes_name_cannot_reorder_the_page(page, tmp_path):
    plan, sweep = tmp_path / "plan.topo", tmp_path / "sweep.pcapng"
    plan.write_text("MTS3600 leaf\nP1 -> MT23108 a\u202ez P1\n")
    ibscope("generate", "--topology", plan, "-o", sweep)
    with Server(sweep, tmp_path / ".config") as server:
        page.open(server.url).find("#list .line")
        page.press("5")
        page.find(".tile", "a\\xe2\\x80\\xaez")
        assert "\u202e" not in page.run("return document.body.textContent")


def test_a_front_end_without_a_module_shows_its_frames_and_fields(page, tmp_path):
    trace = pcap(tmp_path / "toy.pcap", 162, [bytes([1, 0, 0, 7]), bytes([2, 0, 1, 0])])
    with Server(trace, tmp_path / ".config", program=BUILD / "tests/ibscope") as server:
        page.open(server.url).find('.line[data-frame="2"] .name[data-field="toy.op"]', "toy.pong")
        assert page.attributes('.line [data-field="toy.value"]', "data-value") == ["7", "256"]
        page.find('#detail [data-field="toy.value"]', "7")
