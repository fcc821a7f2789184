"""A probe's trace in the viewer, in headless Chromium."""

from probes import run_example
from support import record
from viewer import Server, viewing


def test_the_list_the_filter_and_the_waveform_use_the_probes_names(page, tmp_path):
    run_example(tmp_path)
    record("waves.vcd", "all.pcapng", "--probe", "bus.toml")
    with Server(tmp_path / "all.pcapng", tmp_path / ".config") as server:
        page.open(server.url).find('#list [data-field="ar.addr"]', "0x80000000")
        page.find('#list [data-field="r.resp"]', "okay")
        page.click("#tab-waveform")
        page.find('#probe-waves [data-signal="ar.addr"]', "0x80000010")
        assert page.texts('#probe-waves [data-signal="ar.id"] text')[:4] == ["1", "0", "1", "3"]
        assert page.attributes("#probe-waves .cycle", "data-cycle")[:4] == ["0", "3", "4", "5"]
        page.click("#tab-trace")
        page.type("#filter", "ar.addr == 0x80000020\n")
        page.find("footer", "1 line")
        assert page.frames() == [7]


def test_a_waveform_is_recorded_through_a_probe(tmp_path):
    run_example(tmp_path)
    source = {"replay": "waves.vcd", "probe": "bus.toml"}
    with Server(tmp_path, tmp_path / ".config") as server:
        assert server.post("trigger", text="ar then r.last == 1", **source)["can_fire"]
        server.post("trigger", 400, text="ar then r.last == 1")
        server.post(
            "record",
            400,
            action="start",
            device="sim",
            output="a.pcapng",
            replay="waves.vcd",
            probe="../bus.toml",
        )


def test_the_waveforms_text_follows_the_theme(page, tmp_path):
    run_example(tmp_path)
    record("waves.vcd", "all.pcapng", "--probe", "bus.toml")
    with viewing(page, tmp_path / "all.pcapng", "tab=waveform"):
        page.find('#probe-waves [data-signal="ar.id"] text')
        fills = page.each('#probe-waves [data-signal="ar.id"] text', "getComputedStyle(one).fill")
        assert set(fills) == {page.run("return getComputedStyle(document.body).color")}
