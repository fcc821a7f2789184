"""The viewer's UALink tab, in headless Chromium."""

import pytest
from support import ibscope, level, report
from upli import EXAMPLES, replay, run_icarus
from viewer import Server


@pytest.fixture(scope="module")
def browser(browser):
    browser.resize(1280, 1500)
    return browser


def test_an_incast_is_shown_with_the_traces_figures(page, tmp_path):
    trace = tmp_path / "incast.pcapng"
    ibscope("record", "--protocol", "ualink", "--script", EXAMPLES / "incast.lua", "-o", trace)
    found = report("ualink", trace)
    with Server(trace, tmp_path / ".config") as server:
        page.open(server.url).find("#list .line", "credit")
        page.press("6")
        page.find("#pod-summary", "1,500 of 1,500")
        assert page.count("#flow .node") == 2 + 16 and page.texts("#flow .tapped") == ["A5"]
        edges = page.each(
            "#flow .edge.down", "[+one.getAttribute('stroke-width'), one.textContent]"
        )
        assert max(edges, key=lambda edge: edge[0])[1] == "Port 10 down: 750 messages"

        worst = max(found["pod"]["ports"], key=lambda port: port["down"]["peak_backlog"])
        tile = page.find("#congestion .worst", f"A5{worst['down']['peak_backlog']}")
        assert tile.get_attribute("data-port") == str(worst["port"])
        page.choose("#congestion-figure", "crc_errors")
        errors = [port["down"]["crc_errors"] for port in found["pod"]["ports"]]
        assert list(map(int, page.texts(".ports small"))) == errors[::2] + errors[1::2]
        page.click('#congestion [data-port="3"]')
        page.find("#port", "Port 3: accelerator 1 on switch 1")

        account = found["credits"][0]
        gauge = page.find('[data-account="request vc0"] meter')
        assert [gauge.get_attribute(key) for key in ("value", "max")] == [
            str(account[key]) for key in ("peak_use", "most")
        ]

        shown = set(page.attributes("#layers rect", "data-layer")[:19])
        assert shown == {"upli", "tl", "dl", "pcs", "switch", "memory"}
        page.click('#layers label[data-layer="switch"] input')
        assert page.count('#layers rect[data-layer="switch"]') == 0
        assert page.count('#layers rect[data-layer="dl"]')


def test_the_waveform_of_a_bench_has_its_values_and_two_cursors(page, tmp_path):
    waveform, printed = run_icarus(tmp_path)
    trace, _, _ = replay(tmp_path, waveform, device="sim")
    with Server(trace, tmp_path / ".config") as server:
        page.open(server.url + "#tab=ualink").find('[data-signal="ReqTag"] text')
        assert page.count("#waves [data-signal]") == 10
        assert page.texts('[data-signal="ReqTag"] text') == [words[2] for words in printed]
        assert page.texts('[data-signal="ReqAddr"] text') == ["0x" + words[4] for words in printed]
        assert page.texts('[data-signal="ReqCmd"] text') == [words[0] for words in printed]
        assert page.texts('[data-signal="RdRspTag"] text') == [words[2] for words in printed[1::2]]
        asked, latency = level(trace, "transport")[1]["upli.cycle"], int(printed[1][8])
        for cycle in (asked, asked + latency // 2):
            page.click(f'#waves [data-cycle="{cycle}"]')
        page.find("#wave-reading", f"A to B: {latency} ns, {latency // 2} cycles")
        assert page.count("#waves .cursor") == 2
        page.find("#congestion", "Only a recording of the pod")
        assert page.count("#layers rect") == 24


def test_forms_send_a_transaction_and_inject_a_fault(page, tmp_path):
    def submit(call, /, **values):
        for name, value in values.items():
            field = f'[data-call="{call}"] [name="{name}"]'
            if page.each(field, "one.localName") == ["select"]:
                page.choose(field, value)
            else:
                page.type(field, value)
        page.click(f'[data-call="{call}"] button')

    with Server(tmp_path, tmp_path / ".config") as server:
        page.open(server.url).click("#tab-ualink")
        submit("pod_open", accelerators="4", switches="1")
        page.find("#pod-summary", "0 of 0")
        submit("transaction", dst="9")
        page.find('[data-call="transaction"] .error', "dst: 9 is not from 0 to 3")
        submit("transaction", call="write", dst="2", data='"]]\\<b>!')
        page.find("#pod-summary", "1 of 1")
        submit("pod_fault", kind="crc", port="2")
        page.find("#pod-result", "pod_fault")
        submit("transaction", call="read", size="8")
        page.find("#pod-result", "data " + b'"]]\\<b>!'.hex())
        page.find("#pod-summary", "2 of 2")
        page.click('#congestion [data-port="2"]')
        page.find("#port tr", "Replays01")
        page.find('[data-signal="ReqCmd"]', "writeread")
        page.click("#tab-trace")
        page.find("#summary[data-done=true]", "frames")
    rows = level(tmp_path / "pod.pcapng", "transport")
    assert [row["operation"] for row in rows] == ["write", "read"]


def test_steps_are_only_the_pods_and_replace_no_other_file(tmp_path):
    (tmp_path / "mine.pcapng").write_text("mine")
    with Server(tmp_path, tmp_path / ".config") as server:
        for body, cause in [
            ({"call": "pod_read"}, "start a pod first"),
            ({"call": "analyzer_arm"}, "no call of the pod"),
            ({"call": "pod_open", "output": "mine.pcapng"}, "is there already"),
            ({"call": "pod_open", "output": "../out.pcapng"}, "not in the viewer's folder"),
            ({"call": "pod_open", "output": "new.pcapng", "tap": "1} os.exit() --"}, "tap:"),
        ]:
            assert cause in server.post("podstep", 400, **body)["error"]
    assert [path.name for path in tmp_path.iterdir()] == ["mine.pcapng"]


def test_a_pod_whose_recording_is_cut_says_so(tmp_path):
    with Server(tmp_path, tmp_path / ".config") as server:
        pod = {"accelerators": "32", "side": "completer"}
        opened = server.post("podstep", call="pod_open", output="pod.pcapng", **pod)
        assert "limit" not in opened["result"]
        loaded = server.post("podstep", call="pod_load", pattern="incast", dst="0", count="1000")
        assert "ends at the page's limit of 200000 frames" in loaded["result"]
