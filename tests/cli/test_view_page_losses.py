"""Nothing that is done in the viewer loses a comment, a recording or an option."""

import json
import resource
import subprocess

import pytest
from selenium.webdriver.common.keys import Keys
from support import decode, ibscope, objects, tshark
from viewer import Server, until


@pytest.fixture
def path(tmp_path):
    ibscope("generate", "--count", 20, "-o", tmp_path / "a.pcapng")
    return tmp_path / "a.pcapng"


@pytest.fixture
def stored(tmp_path):
    (tmp_path / ".config/ibscope").mkdir(parents=True)
    return tmp_path / ".config/ibscope/viewer.json"


@pytest.fixture
def server(path):
    with Server(path, path.parent / ".config") as running:
        yield running


@pytest.fixture
def opened(page, server):
    page.open(server.url).selected(1)
    yield page
    page.open("about:blank")


def test_a_new_address_wins_over_the_delayed_write_of_the_old_one(opened):
    # The page's own write comes between the change of the address and its event.
    opened.run("""const old = location.href;
        location.hash = "file=a.pcapng&frame=7";
        history.replaceState(null, "", old);""")
    opened.selected(7)


def comments_on(path, frame):
    return tshark(path, "frame.comment", where=f"frame.number == {frame}")[0][0]


def test_a_typed_comment_is_saved_on_the_way_to_a_marker(opened, path):
    opened.press("m", "here", Keys.ENTER, "c")
    opened.type("#comment", "typed")
    opened.click("dialog button", "Edit")
    assert opened.find("#note").get_attribute("value") == "here"
    assert objects("info", path)[0]["comment"] == "typed"
    opened.press(Keys.ESCAPE, "c")
    opened.type("#comment", "typed again")
    opened.click("dialog a", "1")
    assert opened.count("dialog") == 0
    assert objects("info", path)[0]["comment"] == "typed again"


@pytest.mark.parametrize("key, field", [("c", "#comment"), ("m", "#note")])
def test_a_dialog_that_is_closed_keeps_what_was_typed(opened, path, key, field):
    before = path.read_bytes()
    opened.press(key, "half a thought", Keys.ESCAPE, key)
    assert opened.find(field).get_attribute("value") == "half a thought"
    assert path.read_bytes() == before


def test_a_dialog_shows_what_the_command_has_set_and_replaces_only_that(opened, path):
    ibscope("mark", path, 1, "first")
    opened.press("m")
    assert opened.find("#note").get_attribute("value") == "first"
    ibscope("mark", path, 1, "second")
    opened.type("#note", "page", Keys.ENTER)
    opened.find("#list .marker", "second, page")
    assert comments_on(path, 1) == "second,page"

    ibscope("mark", path, 3, "late")
    opened.press("c")
    opened.find("dialog td", "late")
    ibscope("comment", path, "command")
    opened.type("#comment", "page")
    opened.click("button", "Save the comment")
    opened.find("#message", "The comment is saved")
    assert objects("info", path)[0]["comment"] == "command\npage"


def test_wiresharks_comment_stays_unless_it_is_edited(page, path):
    theirs = path.parent / "theirs.pcapng"
    subprocess.run(["editcap", "-a", "1:theirs", path, theirs], check=True)
    with Server(theirs, path.parent / ".config") as server:
        page.open(server.url).selected(1)
        for text in ("mine", "mine again"):
            page.press("m")
            page.type("#note", text, Keys.ENTER)
            page.find("#list .marker", f"theirs, {text}")
        page.press("m")
        page.click("dialog button", "Remove")
        page.find("#message", "removed")
        assert comments_on(theirs, 1) == "theirs"
        page.press("m")
        page.type(".other-comment", "edited")
        page.click("dialog button", "Save")
        page.find("#message", "saved")
        assert comments_on(theirs, 1) == "edited"


def test_two_tabs_keep_each_others_options(opened, server, stored):
    with opened.second_tab() as other:
        other.open(server.url).press(",")
        other.choose("#theme", "dark")
        other.click("dialog label", "link packets")
        other.settle()
    opened.press("w", ",")
    opened.click("dialog label", "skips")
    opened.settle()
    options = json.loads(stored.read_text())
    assert (options["theme"], options["wrap"]) == ("dark", True)
    assert options["hiddenTraffic"] == ["training", "link packets"]
    opened.click("dialog button", "Back to the usual")
    opened.settle()
    assert json.loads(stored.read_text())["theme"] == "system"


def test_options_typed_by_hand_are_not_overwritten(page, server, stored):
    broken = '{"theme": "dark",\n"wrap": false,}'
    stored.write_text(broken)
    page.open(server.url).selected(1)
    page.press("w")
    page.settle()
    assert stored.read_text() == broken
    assert "line 2" in page.find("#message", "no option is saved").text
    stored.write_text('{"Theme": "Drak", "WRAP": false, "mine": 1}')
    page.press("d")
    page.settle()
    assert json.loads(stored.read_text()) == {
        "Theme": "Drak",
        "WRAP": True,
        "mine": 1,
        "version": 1,
    }


def test_a_trigger_from_a_field_keeps_the_steps_that_were_typed(opened):
    opened.click("#tab-record")
    opened.type("#step-1", "nak")
    opened.click("#tab-trace")
    opened.click('#detail [data-field="lrh.dlid"]')
    opened.click("dialog button", "Trigger")
    typed, picked, _ = opened.each(".step [role=combobox]", "one.value")
    assert typed == "nak" and picked.startswith("lrh.dlid ==")


def test_a_run_from_the_page_and_a_file_that_takes_its_name_both_stay(server, path):
    long, out = path.parent / "long.pcapng", path.parent / "out.pcapng"
    ibscope("generate", "--count", 200_000, "--payload", "0..8", "-o", long)
    server.post("record", action="start", device="sim", replay=long.name, output=out.name)
    out.write_bytes(path.read_bytes())
    partial = path.parent / "out.pcapng.partial"
    until(lambda: partial.exists() and partial.stat().st_size)
    refusal = server.post("marker", 400, file=partial.name, frame=1, text="x")
    server.post("record", action="stop")
    until(lambda: not server.get("recording")["running"])
    assert out.read_bytes() == path.read_bytes()
    assert server.get("recording")["output"] == "out.new.pcapng"
    assert decode(path.parent / "out.new.pcapng", "frame.number")
    assert "still being written" in refusal["error"]


def test_a_trace_with_a_hard_link_is_read_anew_after_a_change(server, path):
    (path.parent / "other.pcapng").hardlink_to(path)
    before = server.get("items", file=path.name, count=20, **{"from": 10})["items"]
    server.post("comment", file=path.name, text="moves every frame" * 10)
    assert server.get("items", file=path.name, count=20, **{"from": 10})["items"] == before
    assert (path.parent / "other.pcapng").read_bytes() == path.read_bytes()


def test_it_works_in_little_address_space(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))

    # So many that the indexes must grow.
    ibscope("generate", "--count", 200_000, "--payload", "0..8", "-o", tmp_path / "a.pcapng")
    with Server(tmp_path / "a.pcapng", tmp_path / ".config", preexec_fn=limit) as server:
        facts = server.get("trace", file="a.pcapng")
        assert (facts["frames"], facts["status"]["error"]) == (200_000, "")
        rows = server.get("items", file="a.pcapng", level="transport", count=1)
        assert rows["count"] > 60_000 and rows["status"]["error"] == ""
        assert rows["items"][0]["operation"]
