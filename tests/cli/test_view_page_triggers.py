"""Building, trying and explaining a trigger in the page, and following its run."""

import re
import tomllib

import pytest
from selenium.webdriver.common.keys import Keys
from support import decode, ibscope, objects
from viewer import until, viewing

RETRY = "bth.opcode == 2 then nak then rnr within 100us"


@pytest.fixture
def path(tmp_path, retries_pcap):
    ibscope("export", retries_pcap, "-o", tmp_path / "in.pcapng")
    return tmp_path / "in.pcapng"


@pytest.fixture
def server(page, path):
    with viewing(page, path, "tab=record") as running:
        page.find("#about-device", "It runs in this")
        yield running


def type_text(page, trigger):
    page.click("#trigger button", "Text")
    page.type("#trigger-text", trigger)


def text_of_form(page):
    page.click("#trigger button", "Text")
    return page.find("#trigger-text").get_attribute("value")


def start_long_run(page, path):
    ibscope("generate", "--count", 1_000_000, "--payload", "0..8", "-o", path.parent / "long")
    page.type("[name=replay]", "long")
    page.type("[name=buffer]", "64KiB")
    page.type("[name=output]", "out.pcapng")
    page.type("#step-1", "nak")
    page.click("#start")
    page.find("#run-state", "Waiting")


def test_a_run_that_never_fired_says_how_far_it_got(page, server, path):
    type_text(page, RETRY)
    page.type("[name=output]", "out.pcapng")
    page.click("#start")
    page.find("#run-state", "did not fire")
    expected = objects("record", "--replay", path, "--when", RETRY, "-o", "cli", status=1)[0]
    state = expected["furthest_state"]
    mark = page.find(f'#diagram .furthest[data-state="{state}"]').text
    assert f"entered {expected['state_entries'][state]}×" in mark
    frame = page.find("#why .nearest a").text
    assert decode(path.parent / "out.pcapng", "frame.number", where="rnr").count([frame]) == 1
    assert "ibscope " not in page.find(".record").text
    page.click("#why .nearest a")
    page.selected(frame)
    page.find("#file", "out.pcapng")


def test_a_trigger_is_tried_on_the_trace_as_it_is_typed(page, server, path):
    page.click("label", "Try on this trace")
    page.type("#step-1", "nak")
    naks = [frame for (frame,) in decode(path, "frame.number", where="nak")]
    page.find("#trial p a", naks[0])
    type_text(page, "state s { on nak -> count n[bth.destqp]\n on n[bth.destqp] == 2 -> trigger }")
    page.click("#trial td a", "n[bth.destqp=17] = 2")
    page.selected(naks[1])


def test_form_and_text_are_one_trigger(page, server):
    page.type("#step-1", "nak")
    assert text_of_form(page) == "nak"
    page.type("#trigger-text", "2 times rnr then ack within 5ms restart on nak")
    page.click("#trigger button", "Form")
    assert page.each(".step input", "one.value") == ["2", "rnr", "", "1", "ack", "5ms", "nak"]
    type_text(page, "state s { on nak -> trigger }")
    assert page.each("#trigger .switch button", "one.disabled") == [True, False]


@pytest.mark.parametrize(
    ("first", "count", "cause"),
    [
        ("", "1", "Step 1 has no event"),
        ("nak # lost", "1", "Step 1 has a #"),
        ("nak", "0", "count of step 1"),
        ("nak", "-3", "count of step 1"),
    ],
)
def test_the_form_drops_nothing_in_silence(page, server, first, count, cause):
    page.click("button", "Add a step")
    page.type("#step-2", "ack")
    page.type(".step:nth-child(2) [aria-label=Within]", "5us")
    page.type("#step-1", first or Keys.DELETE)
    page.type("[aria-label='How many times']", count)
    page.find("#trigger .error", cause)
    page.click("#start")
    page.find("form .error", cause)
    assert not server.get("recording")["running"]


def test_a_burst_is_a_first_step(page, server, path):
    page.type("#step-1", "ack")
    page.type("[aria-label='How many times']", "3")
    page.type("[aria-label=Within]", "150us")
    page.type("[name=output]", "out.pcapng")
    page.click("#start")
    page.find("#run-state", "with the trigger")
    settings = objects("info", path.parent / "out.pcapng")[0]["settings"]
    assert settings["when"] == "3 times ack within 150us"


def test_a_trigger_from_a_field_does_not_keep_an_old_restart(page, server):
    page.type("#step-1", "nak")
    page.type("#restart", "ack")
    page.click("#tab-trace")
    page.click('#detail [data-field="lrh.dlid"]')
    page.click("dialog button", "Trigger")
    assert page.find("#restart").get_attribute("value") == ""
    page.click("button", "Back to the earlier trigger")
    assert text_of_form(page) == "nak restart on ack"


def test_options_are_saved_for_the_command_and_loaded_again(page, server, path):
    page.type("#step-1", "rnr")
    page.type("[name=buffer]", "4KiB")
    page.click("button", "Save options")
    page.type("#options-file", "lab.toml", Keys.ENTER)
    page.find("#message", "saved in lab.toml")
    saved = path.parent / "lab.toml"
    assert tomllib.loads(saved.read_text())["buffer"] == "4KiB"
    assert objects("record", "--config", saved, "-o", "cli")[0]["triggered"]

    saved.write_text('when = "2 times nak"\nposition = "10%"\nseed = 4\n')
    page.click("button", "Load options")
    page.click("dialog button", "lab.toml")
    page.find("#message", "lab.toml are loaded, but the form has no field for seed")
    assert page.each("[name=buffer], [name=position], #step-1", "one.value") == ["", "10%", "nak"]


def test_a_reload_keeps_what_was_typed(page, server):
    page.type("[name=buffer]", "2MiB")
    page.type("[name=output]", "mine.pcapng")
    page.browser.refresh()
    page.find("#about-device", "It runs in this")
    assert page.each("[name=buffer], [name=output]", "one.value") == ["2MiB", "mine.pcapng"]


def test_no_nearest_miss_is_named_if_the_saved_packets_cannot_tell(page, server):
    type_text(page, RETRY)
    page.type("[name=buffer]", "1KiB")
    page.click("#start")
    page.find("#why", "cannot tell why")
    assert page.count("#why a") == 0


def assert_shows_the_run(page, state):
    page.find("#run-state", state)
    assert page.each("[name=buffer], #step-1", "one.value") == ["64KiB", "nak"]
    page.find("#run-settings", "Save as: out.pcapng")


def test_a_reload_a_second_tab_and_a_failed_poll_show_the_true_run(page, server, path):
    start_long_run(page, path)
    page.find("#rates figcaption", "bit/s")
    page.open(server.url + "#tab=record")
    assert_shows_the_run(page, "Waiting")
    page.run("""const ask = fetch;
        window.fetch = (url, options) => url.startsWith("api/recording")
          ? ((window.fetch = ask), Promise.reject(new TypeError())) : ask(url, options);""")
    with page.second_tab():
        page.open(server.url + "#tab=record")
        assert_shows_the_run(page, "Waiting")
        page.click("#run-trigger:enabled")
    assert_shows_the_run(page, "with the trigger")
    page.open(server.url + "#tab=record")
    assert_shows_the_run(page, "with the trigger")


def test_the_end_of_a_run_leaves_the_focus_and_its_counts_add_up(page, server, path):
    start_long_run(page, path)
    until(lambda: server.get("recording")["progress"]["written_bytes"] > 100_000)
    page.click("[name=count]")
    server.post("record", action="trigger")
    page.find("#open-recording")
    assert page.count("[name=count]:focus") == 1
    summary = objects("info", path.parent / "out.pcapng")[0]["summary"]
    balance = page.find("#balance", f"{summary['overwritten']:,} overwritten").text
    seen, *parts = [int(one.replace(",", "")) for one in re.findall(r"\d[\d,]*", balance)]
    assert seen == sum(parts) and summary["overwritten"] > 0

    page.click("#open-recording")
    page.find("#list .line[aria-selected=true]", "◆ Trigger")


def test_a_recording_that_a_timer_ended_opens_at_its_trigger(page, server):
    type_text(page, "state s { after 3ms -> trigger }")
    page.click("#start")
    page.click("#open-recording")
    page.find("#list .line[aria-selected=true]", "◆ Trigger")


def test_a_bad_field_is_marked_by_its_label(page, server):
    page.type("[name=position]", "150%")
    page.click("#start")
    assert "--" not in page.find(".record .error", "“Before the trigger”").text
    assert page.attributes("[aria-invalid=true]", "name") == ["position"]
