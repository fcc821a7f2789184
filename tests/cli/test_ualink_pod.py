"""The pod model, against figures that are worked out here from its parameters."""

import json
import math

import pytest
from scripts import recorded, shell
from support import faults, ibscope, level, report
from upli import EXAMPLES

ON_MODEL = ("--protocol", "ualink", "--device", "model")
TOTAL = """
local function total(key)
  local sum = 0
  for _, port in ipairs(pod_report().ports) do sum = sum + port.up[key] + port.down[key] end
  return sum
end
"""


def numbers(folder, script):
    return [json.loads(word) for word in shell(folder, TOTAL + script).stdout.split()]


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.lua")), ids=lambda path: path.stem)
def test_examples(tmp_path, example):
    ibscope("record", *ON_MODEL, "--script", example, "-o", tmp_path / "out.pcapng")
    assert level(tmp_path / "out.pcapng", "transport") and faults(tmp_path / "out.pcapng") == {}


@pytest.mark.parametrize(
    ("gbps", "clock", "tl", "pcs", "switch", "memory"),
    [(400, 1, 10, 20, 50, 50), (800, 0.5, 3, 41, 120, 75), (200, 2, 7, 0, 90, 301)],
)
@pytest.mark.parametrize("size", [4, 256])
def test_unloaded_latency(tmp_path, gbps, clock, tl, pcs, switch, memory, size):
    script = f"""
        pod_open {{ gbps = {gbps}, clock_ps = {round(1000 * clock)}, tl_delay = "{tl}ns",
          pcs_delay = "{pcs}ns", switch_delay = "{switch}ns", memory_delay = "{memory}ns" }}
        local read = pod_read {{ size = {size} }}
        pod_sleep "5us"
        print(read.latency_ns, pod_write {{ data = ("x"):rep({size}) }}.latency_ns)
        for _, layer in ipairs {{ "tl", "dl", "pcs", "switch", "memory" }} do
          print(read.layers_ns[layer])
        end
    """
    flit = 640 * 8 / gbps

    def to_edge(ns):
        return math.ceil(ns / clock) * clock

    one_way = to_edge(2 * (tl + flit + pcs) + switch)
    # The data crosses UPLI twice, and its beats follow each other.
    latency = 2 * one_way + to_edge(memory) + 2 * (math.ceil(size / 64) - 1) * clock
    layers = [4 * tl, 4 * flit, 4 * pcs, 2 * switch, memory]
    assert numbers(tmp_path, script) == pytest.approx([latency, latency, *layers])


@pytest.mark.parametrize(
    ("pod", "load", "gbps"),
    [
        # A DL flit of 640 bytes has room for two transfers of 256, or seven of 64.
        ("", "", 400 * 512 / 640),
        ("gbps = 100", 'operation = "read"', 100 * 512 / 640),
        ("", "size = 64", 400 * 7 * 64 / 640),
        ("switches = 4", "", 4 * 400 * 512 / 640),
        # UPLI carries 64 bytes in a cycle.
        ("gbps = 800, clock_ps = 2000", "", 64 * 8 / 2),
    ],
)
def test_saturated_bandwidth(tmp_path, pod, load, gbps):
    script = f"""
        pod_open {{ {pod} }}
        print(pod_load {{ pattern = "one_to_one", count = 40000, depth = 1024, {load} }}.gbps)
    """
    assert numbers(tmp_path, script) == pytest.approx([gbps], rel=0.015)


def test_bandwidth_follows_the_open_transactions_too(tmp_path):
    script = """
        pod_open {}
        local load = pod_load { pattern = "one_to_one", count = 500, depth = 1 }
        print(load.gbps, load.latency_ns.mean)
    """
    gbps, latency = numbers(tmp_path, script)
    assert gbps == pytest.approx(256 * 8 / latency, rel=0.01)


@pytest.mark.parametrize(("switches", "target"), [(1, 11), (4, 2)])
def test_an_incast_shows_at_its_port(tmp_path, switches, target):
    script = f"""
        pod_open {{ accelerators = 16, switches = {switches} }}
        print(pod_load {{ pattern = "incast", dst = {target}, count = 1000 }}.gbps)
    """
    trace, _, printed = recorded(tmp_path, script, *ON_MODEL)
    assert float(printed) == pytest.approx(switches * 320, rel=0.03)
    links = [
        (port[way]["mean_wait_ns"], port[way]["peak_backlog"], port["accelerator"], way)
        for port in report("ualink", trace)["pod"]["ports"]
        for way in ("up", "down")
    ]
    for figure in (0, 1):
        links.sort(key=lambda link: -link[figure])
        assert {link[2:] for link in links[:switches]} == {(target, "down")}
    assert links[0][1] > 5 * links[switches][1]


@pytest.mark.parametrize("kind", ["crc", "lose"])
def test_each_fault_is_one_replay(tmp_path, kind):
    script = f"""
        pod_open {{ accelerators = 4, switches = 2 }}
        for port = 0, 7 do
          pod_fault {{ kind = "{kind}", port = port, way = port % 3 == 0 and "up" or "down",
            skip = 40, every = 61 }}
        end
        local load = pod_load {{ pattern = "all_to_all", operation = "mixed", count = 5000 }}
        pod_sleep "10us"
        local pod, struck = pod_report(), 0
        for i, fault in ipairs(pod_faults()) do
          local link = pod.ports[i][(i - 1) % 3 == 0 and "up" or "down"]
          assert(link.replays == fault.struck, link.replays .. " replays, " .. fault.struck)
          struck = struck + fault.struck
        end
        print(struck, total "replays", total "crc_errors", total "tx_flits" - total "rx_flits")
        print(load.completed, pod.executed, pod.completed, pod.strays, load.wrong)
    """
    struck, replays, crc_errors, missing, *counts = numbers(tmp_path, script)
    assert struck == replays == missing > 100 and crc_errors == (struck if kind == "crc" else 0)
    assert counts == [20000, 20000, 20000, 0, 0]


@pytest.mark.parametrize("seed", [1, 2])
def test_heavy_noise_changes_nothing_but_the_time(tmp_path, seed):
    """The script keeps its own picture of the memory, so it does not rest on the load's check."""
    script = """
        pod_open { accelerators = 3, switches = 2, buffer = 12, queue = 5, vc_credits = 2,
          pool_credits = 4 }
        pod_fault { kind = "crc", rate = 0.2 }
        pod_fault { kind = "lose", rate = 0.1 }
        local lines, sum = {}, 0
        for i = 1, 1500 do
          local line, add = math.random(1, 40), math.random(1000)
          lines[line] = string.pack("<i4", i):rep(64)
          pod_write { dst = 2, address = 256 * line, data = lines[line], wait = false }
          pod_fetch_add { src = 1, dst = 2, add = add, vc = i % 4, result = i % 2 == 0,
            wait = false }
          sum = sum + add
          if i <= 1000 then pod_send { 2, 0, string.pack("<i4", i), wait = false } end
        end
        pod_wait "10ms"
        assert(pod_peek(2, 0, 8) == string.pack("<i8", sum))
        for line, data in pairs(lines) do assert(pod_peek(2, 256 * line, 256) == data) end
        for i = 1, 1000 do assert(pod_receive(0).data == string.pack("<i4", i)) end
        assert(pod_receive(0) == nil)
        pod_faults_clear()
        local pod = pod_report()
        assert(pod.executed == 4000 and pod.completed == 4000 and pod.strays == 0)
        assert(total "crc_errors" > 500 and total "timeouts" > 0)
    """
    shell(tmp_path, TOTAL + script, "--seed", seed)


@pytest.mark.parametrize("every", [1, 2, 3])
def test_a_count_of_flits_cannot_block_a_link(tmp_path, every):
    script = f"""
        pod_open {{}}
        pod_fault {{ kind = "crc", every = {every} }}
        print(pod_load {{ count = 200 }}.wrong, total "crc_errors" - pod_faults()[1].struck)
    """
    assert numbers(tmp_path, script) == [0, 0]


def test_credits_that_are_withheld_or_lost(tmp_path):
    script = """
        pod_open { vc_credits = 4, pool_credits = 0 }
        pod_sleep "1us"
        pod_fault { kind = "withhold_credits", port = 0, channel = "request", duration = "20us" }
        local held = pod_load { pattern = "one_to_one", operation = "read", count = 5 }
        assert(held.elapsed_ns > 20000 and held.elapsed_ns < 21000)
        pod_sleep "1us"
        pod_fault { kind = "lose_credits", port = 0, channel = "request", count = 4 }
        for _ = 1, 4 do pod_read {} end
        local passed, why = pcall(pod_read, {})
        assert(not passed and why:find "DAT_TIMEOUT_EXPIRED")
        pod_read { vc = 1 }
    """
    trace, _, _ = recorded(tmp_path, script, *ON_MODEL)
    account = report("ualink", trace)["credits"][0]
    assert account.items() >= {"account": "vc0", "most": 4, "left": 0, "spent": 9}.items()
    assert {one["most"] for one in report("ualink", trace)["credits"]} == {4}
    assert faults(trace) == {}


def test_a_dead_port_and_error_responses(tmp_path):
    script = """
        pod_open {}
        pod_fault { kind = "dead", port = 2, duration = "30us" }
        assert(pod_write { dst = 2, data = "late" }.latency_ns > 30000)
        pod_fault { kind = "error", port = 2, status = 6 }
        assert(pod_write { dst = 2, data = "lost" }.status == 6)
        assert(pod_read { dst = 2, size = 4 }.data == "late")
        assert(pod_read { dst = 2, address = 1 << 20 }.status == 3)
        pod_fault { kind = "dead", port = 3 }
        pod_read { dst = 3, wait = false }
        pod_sleep "1ms"
    """
    trace, _, _ = recorded(tmp_path, script, *ON_MODEL)
    rows = level(trace, "transport")
    statuses = ["ok", "error status 6", "ok", "error status 3", "no response"]
    assert [row["status"] for row in rows] == statuses
    assert faults(trace) == {"unanswered": [rows[-1]["frame.number"]]}


def test_the_largest_pod_and_one_after_it(tmp_path):
    script = """
        for _, switches in ipairs { 1, 4 } do
          pod_open { accelerators = 256 // switches, switches = switches }
          local load = pod_load { pattern = "all_to_all", operation = "mixed", count = 20 }
          print(load.completed, load.wrong, #pod_report().ports)
        end
    """
    assert numbers(tmp_path, script) == [5120, 0, 256, 1280, 0, 256]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("pod_open { accelerators = 100, switches = 3 }", "300 ports; the limit is 256"),
        ("pod_open { vc_credits = 3, pool_credits = 3 }", "needs 4 credits"),
        ("pod_open { tap = 4 }", "tap: 4 is not from 0 to 3"),
        ("pod_read { dst = 4 }", "dst: 4 is not from 0 to 3"),
        ("pod_read { address = 252, size = 8 }", "cannot cross"),
        ("pod_write { data = 'odd' }", "3 bytes are no multiple of 4"),
        ("pod_fetch_add { address = 4 }", "multiple of 8"),
        ("pod_fault { kind = 'slow', every = 2 }", "every: it is not for slow"),
        ("pod_peek(0, 1 << 20, 1)", "the memory ends"),
        ("for _ = 0, 2048 do pod_read { wait = false } end", "all tags"),
    ],
)
def test_refusals(tmp_path, call, cause):
    assert cause in shell(tmp_path, f"pod_open {{}} {call}", status=1).stderr
