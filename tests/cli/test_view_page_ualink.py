"""The viewer's UALink tab, in headless Chromium."""

import re
import subprocess
from pathlib import Path

import pytest
from scripts import recorded
from support import decode, ibscope, level, objects, report
from upli import EXAMPLES, WRITE, replay, request, response, run_icarus
from viewer import PATIENCE, Server, viewing


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, tmp_path / ".config") as running:
        yield running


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
        assert page.count("#waves [data-signal]") == 20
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
        page.find('[data-call="transaction"] .error', "“To”: 9 is not from 0 to 3")
        submit("transaction", call="write", dst="2", data='"]]\\<b>!')
        page.find("#pod-summary", "1 of 1")
        submit("pod_fault", kind="crc", port="2")
        page.find("#pod-faults li", "crc on port 2")
        submit("transaction", call="read", size="8")
        result = page.find("#pod-result", "Value: " + b'"]]\\<b>!'.hex(" ")).text
        assert "Latency: " in result and "pod_read" not in result
        page.find(
            "#pod-summary", "2 of 2 transactions completed. Its links had 1 CRC error and 1 r"
        )
        assert page.count("#pod-faults li") == 0
        page.click('#congestion [data-port="2"]')
        page.find("#port tr", "Replays01")
        page.find('[data-signal="ReqCmd"]', "writeread")
        page.click("#tab-trace")
        page.find("#summary[data-done=true]", "frames")
    rows = level(tmp_path / "pod.pcapng", "transport")
    assert [row["operation"] for row in rows] == ["write", "read"]


def test_the_waveform_has_data_beats_and_write_responses(page, tmp_path):
    cycles = {
        1: request(7, WRITE),
        3: {"OrigDataVld": 1, "OrigDataLast": 1, "OrigData": 0xAB},
        9: {"WrRspVld": 1, "WrRspTag": 7},
    }
    with viewing(page, replay(tmp_path, cycles)[0], "tab=ualink"):
        page.find('[data-signal="WrRspTag"] text', "7")
        page.find('[data-signal="OrigData"] text', "ab")
        assert page.count("#waves .cycle[data-cycle]") >= 3


def test_the_forms_act_only_on_the_pod_that_is_shown(page, server, tmp_path):
    for name in ("old.pcapng", "new.pcapng"):
        server.post("podstep", call="pod_open", output=name, accelerators="2", switches="1")
    page.open(server.url + "#file=old.pcapng&tab=ualink").click("#pod summary")
    page.find("#pod-result", "it has ended")
    assert page.count('[data-call="transaction"] button:enabled') == 0
    page.click("button", "Show the pod that runs")
    page.find('[data-call="transaction"] button:enabled')
    assert page.find("#file").text == "new.pcapng"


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
        assert "limit" not in opened["notice"]
        loaded = server.post("podstep", call="pod_load", pattern="incast", dst="0", count="1000")
        assert "ends at the page's limit of 200000 frames" in loaded["notice"]


def test_a_failed_transaction_is_an_error_and_an_unknown_one_is_none(page, tmp_path):
    cycles = {n: request(n) for n in (1, 2, 3)}
    cycles |= {4: response(1), 5: response(2, RdRspStatus=2), 6: response(3, RdRspStatus=9)}
    trace, _, _ = replay(tmp_path, cycles)
    with Server(trace, tmp_path / ".config") as server:
        page.open(server.url).find("[data-done=true]", "1 error ")
        page.press("6")
        page.find("#flow th", "Failed")
        assert page.texts("#flow td")[1:5] == ["3", "1", "1", "1"]


def test_the_form_offers_a_new_name_for_a_second_pod(page, tmp_path):
    with Server(tmp_path, tmp_path / ".config") as server:
        page.open(server.url).click("#tab-ualink")
        for name in ("pod.pcapng", "pod-2.pcapng"):
            page.click('[data-call="pod_open"] button')
            assert page.find("#file").text == name


def test_a_pods_recording_keeps_its_notes_and_replaces_no_other(server, tmp_path):
    pod, path = tmp_path / "pod.pcapng", tmp_path / "a.pcapng"
    ibscope("generate", "--count", 20, "-o", path)
    write = {"call": "pod_write", "src": "0", "dst": "1", "address": "0", "data": "four"}
    server.post("podstep", call="pod_open", output=pod.name, accelerators="2", switches="1")
    server.post("podstep", **write)
    frames = decode(pod, "frame")
    server.post("marker", file=pod.name, frame=1, text="page")
    ibscope("mark", pod, len(frames), "command")
    ibscope("comment", pod, "about it")
    server.post("podstep", **write)
    now = decode(pod, "frame", "frame.comment")
    assert len(now) > len(frames)
    assert [one for one in now if one[1]] == [[*frames[0], "page"], [*frames[-1], "command"]]
    assert objects("info", pod)[0]["comment"] == "about it"

    before = pod.read_bytes()
    assert "already" in server.post("podstep", 400, call="pod_open", output=pod.name)["error"]
    assert pod.read_bytes() == before
    pod.write_bytes(path.read_bytes())
    assert "another recording" in server.post("podstep", 400, **write)["error"]
    assert pod.read_bytes() == path.read_bytes()

    # The step that could not be saved has not happened.
    pod.unlink()
    server.post("podstep", call="pod_faults_clear")
    assert len(level(pod, "transport")) == 2


def test_after_each_step_the_trace_is_that_of_a_script_of_all_steps(server, tmp_path):
    """The faults would run out between two steps, if the pod settled there."""
    for call, values in [
        ("pod_open", {"output": "pod.pcapng", "accelerators": "4", "switches": "2"}),
        ("pod_write", {"data": "four"}),
        ("pod_fault", {"kind": "slow", "duration": "10us"}),
        ("pod_load", {"operation": "mixed", "count": "20"}),
        ("pod_fault", {"kind": "dead", "duration": "3us"}),
        ("pod_read", {"timeout": "1us"}),
        ("pod_read", {"size": "4"}),
    ]:
        steps = server.post("podstep", call=call, **values)["steps"]
        server.post("podstep", 400, call="pod_read", dst="9")
        script = "\n".join(f"pcall(function() {step} end)" for step in steps)
        flags = ["--protocol", "ualink", "--count", 200_000]
        expected = recorded(tmp_path, script, *flags)[0].read_bytes()
        assert (tmp_path / "pod.pcapng").read_bytes() == expected, steps


def test_a_step_sends_only_its_own_cycles_to_the_analyzer(server):
    """The kernel counts what the pod's process and its children read, which is those cycles."""
    [pod] = subprocess.check_output(["pgrep", "-P", str(server.process.pid)], text=True).split()

    def bytes_read():
        return int(re.search(r"rchar: (\d+)", Path(f"/proc/{pod}/io").read_text())[1])

    def cost(call, **values):
        before = bytes_read()
        server.post("podstep", call=call, **values)
        return bytes_read() - before

    server.post("podstep", call="pod_open", output="pod.pcapng", accelerators="2")
    load = cost("pod_load", count="1000")
    assert 0 < cost("pod_read") < load / 5


def test_the_pod_ends_with_a_viewer_that_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    server = Server(tmp_path, tmp_path / ".config", stderr=subprocess.PIPE)
    server.post("podstep", call="pod_open", output="pod.pcapng")
    server.process.kill()
    # The pod's process has the same stderr, so this waits for it too.
    assert server.process.communicate(timeout=PATIENCE)[1].endswith("until Ctrl-C\n")
