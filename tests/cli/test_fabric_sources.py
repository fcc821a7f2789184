"""Each way to a fabric, and each format, beside the real tools."""

import gzip
import html
import re
import subprocess
from unittest.mock import ANY

import packets
import pytest
from fabrics import FORMATS, NETLISTS, Ibsim, director_plan, discovered, fabric, findings, links
from support import PROGRAM, decode, ibscope, tshark


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """With links of each kind, two ports on one adapter, and two adapters back to back."""
    plan = director_plan(tmp_path_factory.mktemp("live"))
    rates = ["1x-2.5G", "4x-5G", "12x-10G", "8x-14G", "4x-25G", "2x-50G", "4x-FDR10"]
    more = [f"L{i + 1}/P9 -{rate}-> Lion extra{i} P2" for i, rate in enumerate(rates)]
    plan.write_text(plan.read_text() + "\n".join([*more, "L3/P5 -> MT23108 host09 P2\n"]))
    # The tools ask only Mellanox's devices about FDR10.
    net = ibscope("fabric", plan, "--format=ibsim").stdout
    with Ibsim(
        plan.parent, net.replace("sysimgguid", "vendid=0x2c9\ndevid=0x1003\nsysimgguid")
    ) as sim:
        sim.manage()
        sim.trace("opensm.pcap")
        sim.said = {form: sim.run(f"/usr/sbin/{form}") for form in reversed(FORMATS)}
        sim.trace("unused.pcap")
        (sim.folder / "text").write_text(sim.run("/usr/sbin/ibnetdiscover", "--cache", "cache"))
        sim.trace()
        yield sim


def test_ibsim_runs_the_plan(live):
    assert findings(live.folder / "text", "--expect", live.folder / "plan.topo") == []
    assert links(fabric(live.folder / "text")) == links(fabric(live.folder / "plan.topo"))


@pytest.mark.parametrize("source", ["sweep.pcap", "opensm.pcap", "cache", "--live"])
@pytest.mark.parametrize("form", FORMATS)
def test_a_source_prints_as_the_real_tool(live, source, form):
    ours = live.run(PROGRAM, "fabric", source, "--format", form)
    # A cache has no room for FDR10.
    theirs = (
        live.run(f"/usr/sbin/{form}", "--load-cache", source)
        if source == "cache"
        else live.said[form]
    )
    assert FORMATS[form](ours) == FORMATS[form](theirs)
    assert ("FDR10" in ours) == (source != "cache")


def test_the_texts_give_the_same_fabric(live):
    assert discovered(ibscope("fabric", live.folder / "text").stdout) == discovered(
        live.said["ibnetdiscover"]
    )
    swept = fabric(live.folder / "sweep.pcap")
    for source in (live.folder / "text", live.folder / "opensm-subnet.lst"):
        assert links(fabric(source)) == links(swept) and fabric(source)["origin"] == swept["origin"]
        assert findings(source, "--diff", live.folder / "sweep.pcap") == []


def test_a_name_map_does_what_it_does_for_the_real_tools(live):
    nodes = fabric(live.folder / "text")["nodes"]
    lines = [f'{node["guid"]}\t"rack {i} (top)"  # why' for i, node in enumerate(nodes[::5])]
    lines.append(f"{nodes[1]['guid']} without quotes")
    (live.folder / "map").write_text("# names\n" + "\n".join(lines) + "\n")
    for form, parts in FORMATS.items():
        flags = ["--node-name-map", live.folder / "map"]
        ours = ibscope("fabric", live.folder / "sweep.pcap", "--format", form, *flags).stdout
        assert "without quotes" in ours
        assert "rack 3 (top)" in ours and parts(ours) == parts(
            live.run(f"/usr/sbin/{form}", *flags)
        )


def test_routes_are_those_of_ibtracert(live):
    lids = sorted(
        p["lid"] for n in fabric(live.folder / "text")["nodes"] for p in n["ports"] if p.get("lid")
    )
    for start, end in zip(lids[::4], lids[::-3], strict=False):
        hops = fabric(live.folder / "opensm.pcap", "--route", f"{start},{end}")["hops"]
        theirs = re.findall(
            r"^\[(\d+)\] -> .*?\[(\d+)\]", live.run("/usr/sbin/ibtracert", start, end), re.M
        )
        assert [(str(hop["from"]["port"]), str(hop["to"]["port"])) for hop in hops] == theirs
    result = ibscope(
        "fabric", live.folder / "sweep.pcap", "--route", f"{lids[0]},{lids[-1]}", status=1
    )
    assert "that the source does not show" in result.stdout


def test_answers_by_lid_give_nodes_and_tables_but_no_links(live):
    switch = next(
        node for node in fabric(live.folder / "opensm.pcap")["nodes"] if node["type"] == "switch"
    )
    lid = switch["ports"][0]["lid"]
    live.log.unlink(missing_ok=True)
    live.run("/usr/sbin/smpquery", "portinfo", lid, 13)
    live.run("/usr/sbin/ibroute", "-n", lid)
    [node] = [one for one in fabric(live.trace("lid.pcap"))["nodes"] if one["type"] == "switch"]
    assert (node["guid"], node["forwarding"]) == (switch["guid"], switch["forwarding"])
    assert [port["state"] for port in node["ports"][12:15]] == [None, "active", None]
    assert not any(port["remote"] for port in node["ports"])


def test_changes_between_sweeps(tmp_path):
    with Ibsim.of_plan(director_plan(tmp_path)) as sim:
        guids = {node["name"]: node["guid"][2:] for node in fabric(tmp_path / "plan.topo")["nodes"]}
        for line in (
            "",
            f'Unlink "H-{guids["host07/U1"]}"',
            f'Unlink "S-{guids["big/leaf2/U1"]}"[13]',
            "",
        ):
            if line:
                sim.console(line)
            sim.run("/usr/sbin/ibnetdiscover")
        trace = sim.trace()
    lines = ibscope("fabric", trace, "--changes", status=1).stdout.splitlines()
    assert lines[0] == f"Sweep 2: adapter host07/U1 (0x{guids['host07/U1']}) is gone"
    assert (
        re.fullmatch("Sweep 3: the link from .*big/leaf2/U1 port 13.* is gone", lines[1])
        and len(lines) == 2
    )
    assert [len(fabric(trace, "--sweep", n)["nodes"]) for n in (1, 2, 4)] == [42, 41, 41]
    assert "only 4" in ibscope("fabric", trace, "--sweep=5", status=2).stderr


@pytest.fixture
def sweep(tmp_path):
    ibscope(
        "generate", "--topology", director_plan(tmp_path), "--routes", "-o", tmp_path / "s.pcapng"
    )
    return tmp_path / "s.pcapng"


def test_a_generated_sweep_is_good_to_tshark_and_goes_through_the_analyzer(sweep):
    ibscope("verify", sweep)
    assert not tshark(sweep, "frame.number", where="_ws.malformed")
    guids = {
        guid
        for [guid] in tshark(
            sweep, "infiniband.nodeinfo.nodeguid", where="infiniband.mad.method == 0x81"
        )
        if guid
    }
    assert guids == {node["guid"] for node in fabric(sweep)["nodes"]}
    out = sweep.with_name("out.pcapng")
    ibscope("record", "--device=model", "--replay", sweep, "-o", out)
    assert links(fabric(out)) == links(fabric(sweep.with_name("plan.topo")))
    assert "It arrives after 4 links" in ibscope("fabric", out, "--route", "19,42").stdout


def test_what_a_trace_does_not_show_is_unknown(sweep):
    part, plan = sweep.with_name("part.pcapng"), sweep.with_name("plan.topo")
    for last in (2, 8, 30, 300, 900):
        ibscope("export", sweep, "--to", last, "-o", part)
        assert {kind for kind, _ in findings(part, "--expect", plan)} == {"unknown"}
        assert findings(part, "--diff", sweep) == findings(sweep, "--diff", part) == []
    ibscope("export", sweep, "--to", 8, "-o", part)
    assert '# "?" ? port 0 lid ? lmc ?' in ibscope("fabric", part).stdout
    ibscope("export", sweep, "--from", 13, "--to", 20, "-o", part)
    assert "no NodeInfo for their routes" in ibscope("fabric", part, status=1).stderr


def test_changes_between_files(sweep):
    text = ibscope("fabric", sweep).stdout
    text = text.replace('"host03/U1"', '"other"').replace("# lid 22 ", "# lid 99 ")
    text = re.sub(r"(host05/U1.*|# lid 23 .*)4xSDR", r"\g<1>1xSDR", text)
    sweep.with_name("later").write_text(text)
    assert findings(sweep.with_name("later"), "--diff", sweep) == [
        ("description", "'host03/U1' is now described as 'other'"),
        ("lid", "host04/U1 port 1 has LID 99, and had 22"),
        ("rate", ANY),
    ]


def test_a_trace_from_the_wire_lacks_its_sender(sweep):
    wire = sweep.with_name("wire.pcapng")
    ibscope("export", sweep, "--from", 7, "-o", wire)
    assert fabric(wire)["origin"] is None and len(fabric(wire)["nodes"]) == 41
    assert findings(wire, "--expect", sweep.with_name("plan.topo"), "--anchor", "host01/P1") == []


def test_a_damaged_trace_gives_what_came_before(sweep):
    sweep.write_bytes(sweep.read_bytes()[:100_001])
    result = ibscope("fabric", sweep, status=2)
    assert "big/leaf1/U1" in result.stdout and "offset" in result.stderr


def test_a_damaged_cache_is_an_error(live, tmp_path):
    whole = (live.folder / "cache").read_bytes()
    for size in (4, 30, 500, len(whole) - 1):
        (tmp_path / "cache").write_bytes(whole[:size])
        assert "the cache is damaged" in ibscope("fabric", tmp_path / "cache", status=2).stderr


def test_the_lists_of_ibutils():
    assert len(fabric(NETLISTS / "RhinoBased512.lst")["nodes"]) == 728
    plan = NETLISTS / "RhinoBased512.topo"
    assert findings(NETLISTS / "RhinoBased512.lst", "--expect", plan) == []
    assert findings(NETLISTS / "RhinoBased512.no_sp2-3.lst", "--expect", plan) == [
        ("missing_system", "system SL2-3 is missing")
    ]


@pytest.mark.parametrize("name", ["text", "opensm-subnet.lst"])
def test_texts_as_people_save_them(live, tmp_path, name):
    text = (live.folder / name).read_text()
    for data in (
        ("# Monday\n\n" + text).replace("\n", "\r\n").encode("utf-8-sig"),
        text.rstrip().encode("utf-16"),
        gzip.compress(text.replace("\t", "    ").encode()),
    ):
        (tmp_path / "saved").write_bytes(data)
        assert fabric(tmp_path / "saved") == fabric(live.folder / name)
    (tmp_path / "saved").write_text("Monday's fabric\n" + text)
    assert "saved:1: expected" in ibscope("fabric", tmp_path / "saved", status=2).stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('[3] "H-0000000000000002"[1]', "has no port 3"),
        ('[2] "H-0000000000000009"[1]', "there is no node"),
        ('[2] "H-0000000000000002"[1]', "is used twice"),
        ('Switch 300 "S-0000000000000003"', "at most 254"),
        ('Ca 2 "H-0000000000000002"', "is there twice"),
        ('[2] "H-00', "is missing"),
    ],
)
def test_faults_in_a_text(line, cause):
    text = 'Ca 2 "H-0000000000000002"\nSwitch 2 "S-0000000000000001"\n[1] "H-0000000000000002"[1]\n'
    message = ibscope("fabric", "-", input=text + line, status=2).stderr
    assert ":4: " in message and cause in message


def test_a_hostile_description_stays_text(sweep):
    hostile = b'a"] <b>&lt;\\N\x1b[2J\n\xff" lid 9 #'
    pcap = sweep.with_name("s.pcap")
    ibscope("export", sweep, "-o", pcap)
    trace = packets.Trace()
    for frame in packets.frames_of_pcap(pcap):
        rest = frame[24:-6].replace(b"host02/U1".ljust(64, b"\0"), hostile.ljust(64, b"\0"))
        trace.add(frame[9] & 1, packets.infiniband(0xFFFF, 0xFFFF, rest, 15))
    trace.add(0, packets.infiniband(20, 19, packets.transport(packets.SEND_ONLY, 9, 0)))
    trace.save(pcap)
    outputs = {
        form: ibscope("fabric", pcap, "--format", form).stdout for form in (*FORMATS, "dot", "json")
    }
    outputs["decode"] = ibscope("decode", pcap).stdout
    outputs["diff"] = ibscope("fabric", pcap, "--diff", sweep, status=1).stdout
    assert all("<b>" in text and "\x1b" not in text for text in outputs.values())
    assert ibscope("fabric", "-", input=outputs["ibnetdiscover"]).stdout == outputs["ibnetdiscover"]
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=outputs["dot"], capture_output=True, text=True, check=True
    )
    assert 'a"] <b>&lt;\\N\\x1b[2J\\x0a\\xff" lid 9 #' in html.unescape(drawn.stdout)
    assert drawn.stdout.count('class="node"') == 42


def test_decode_names_lids(sweep):
    traffic, both = sweep.with_name("t.pcap"), sweep.with_name("both.pcapng")
    trace = packets.Trace()
    trace.request(packets.SEND_ONLY, 1)
    trace.save(traffic)
    subprocess.run(["mergecap", "-a", "-w", both, traffic, sweep, traffic], check=True)
    lines = [line for line in ibscope("decode", both).stdout.splitlines() if "rc.send_only" in line]
    assert "lid 1>2 " in lines[0] and "lid 1 (big/leaf1/U1)>2 (big/leaf2/U1) " in lines[1]
    assert (
        "1 (big/leaf1/U1) > 2/0x22 (big/leaf2/U1)"
        in ibscope("decode", traffic, "--level=transport", "--names", sweep).stdout
    )
    assert decode(both, "src", where="rc.send_only") == [["1"], ["1"]]


@pytest.mark.parametrize("flag", ["-g", "-f", "-s"])
def test_the_longer_texts_of_ibnetdiscover(live, flag):
    (live.folder / "longer").write_text(live.run("/usr/sbin/ibnetdiscover", flag))
    assert links(fabric(live.folder / "longer")) == links(fabric(live.folder / "text"))


@pytest.mark.parametrize("command", ["ibnetdiscover -l", "iblinkinfo"])
def test_a_list_is_refused_as_such(live, command):
    text = live.run(*f"/usr/sbin/{command}".split())
    assert "are not read" in ibscope("fabric", "-", input=text, status=2).stderr


@pytest.mark.parametrize(
    ("name", "seen"), [('a" lid 9 #', "a' lid 9 #"), ("x" * 200, "x" * 63)], ids=["quote", "long"]
)
def test_ibsim_takes_a_hostile_description_as_text(tmp_path, name, seen):
    text = ibscope("fabric", director_plan(tmp_path)).stdout.replace("big/leaf3/U1", name)
    with Ibsim(tmp_path, ibscope("fabric", "-", "--format=ibsim", input=text).stdout) as sim:
        assert f'"{seen}" base port 0 lid 3 ' in sim.run("/usr/sbin/ibnetdiscover")
