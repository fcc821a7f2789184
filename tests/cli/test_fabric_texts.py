"""The texts of fabrics under any name, with the tool's own lines, and with rates of the future."""

import subprocess

import packets
import pytest
from fabrics import Ibsim, fabric, findings, links
from support import ibscope

TIME_OUT = (
    "src/query_smp.c:195; umad (DR path slid 0; dlid 0; 0,1,7 Attr 0x11:0) bad status 110; "
    "Connection timed out\n"
)
PROGRESS = 'DR path slid 0; dlid 0; 0,1 -> new Switch {0000000000000100} portnum 0 lid 0-0 ""\n'
PLAN = "MTS3600 leaf\nP1 -{0}-> MT23108 h1 P1\nP2 -{0}-> MT23108 h2 P1\n"


def discovery(rate="4xHDR"):
    """A switch and two hosts."""
    text = "#\n# Initiated from node 0000000000000010 port 0000000000000011\n\n"
    text += 'switchguid=0x100(100)\nSwitch\t36 "S-0000000000000100"\t# "leaf" base port 0 lid 3\n'
    for n in (1, 2):
        text += f'[{n}]\t"H-00000000000000{n}0"[1]({n}1) \t# "h{n} mlx5_0" lid {n} {rate}\n'
    for n in (1, 2):
        text += f'\ncaguid=0x{n}0\nCa\t1 "H-00000000000000{n}0"\t# "h{n} mlx5_0"\n'
        text += f'[1]({n}1) \t"S-0000000000000100"[{n}]\t# lid {n} lmc 0 "leaf" lid 3 {rate}\n'
    return text


def port_list(rate="4x HDR"):
    """The same, without the ports that have no link."""
    text = ""
    for n in (1, 2):
        host, switch = f"CA {n:5}  1 0x00000000000000{n}1", f"SW     3 {n:2} 0x0000000000000100"
        text += f"{host} {rate} - {switch} ( 'h{n} mlx5_0' - 'leaf' )\n"
        text += f"{switch} {rate} - {host} ( 'leaf' - 'h{n} mlx5_0' )\n"
    return text


@pytest.fixture
def save(tmp_path):
    def saved(text, name=None):
        path = tmp_path / (name or f"{len(list(tmp_path.iterdir()))}.txt")
        path.write_text(text)
        return path

    return saved


def kinds(*arguments):
    return [kind for kind, _ in findings(*arguments)]


def test_the_contents_decide_the_format(save):
    wanted = links(fabric(save(discovery())))
    assert len(wanted) == 4
    assert links(fabric(save(discovery(), "today.topo"))) == wanted
    assert links(fabric(save(port_list(), "ports.topo"))) == wanted
    plan = save(PLAN.format("4x-50G"), "plan.txt")
    assert len(links(fabric(plan))) == 4 and len(fabric(plan, "--pull=h2")["nodes"]) == 2
    assert len(fabric(save("MTS3600 alone  # No cables\n"))["nodes"]) == 1
    assert findings(save(discovery(), "today.topo"), "--expect", plan) == []


@pytest.mark.parametrize("text", [discovery(), port_list()], ids=["text", "list"])
def test_the_text_of_a_fabric_serves_as_a_plan(save, tmp_path, text):
    plan, sweep = save(text, "last-week.topo"), tmp_path / "sweep.pcapng"
    assert findings(save(discovery()), "--expect", plan) == []
    ibscope("generate", "--topology", plan, "-o", sweep)
    assert links(fabric(sweep)) == links(fabric(plan))
    ibscope("generate", "--topology", plan, "--pull", "h2 mlx5_0", "-o", sweep)
    assert findings(sweep, "--expect", plan) == [
        ("missing_system", "system h2 mlx5_0 is missing, or its cable at leaf P2")
    ]
    assert "it is no plan" in ibscope("fabric", plan, "--expect", sweep, status=2).stderr


@pytest.mark.parametrize("text", [discovery(), port_list()], ids=["text", "list"])
def test_the_tools_own_lines_may_be_anywhere(save, text):
    clean, lines = links(fabric(save(text))), text.splitlines(keepends=True)
    for at in range(len(lines) + 1):
        found = fabric(save("".join([*lines[:at], PROGRESS, TIME_OUT, *lines[at:]])))
        assert links(found) == clean
        [notice] = found["notices"]
        assert "0,1,7" in notice and "did not answer" in notice


@pytest.mark.parametrize("cut", ["lid 2 4xH", '[2]\t"H-0000', "-> new Sw", "DR"])
def test_a_warning_may_break_into_a_line(save, cut):
    found = fabric(save((PROGRESS + discovery()).replace(cut, cut + TIME_OUT, 1)))
    assert links(found) == links(fabric(save(discovery()))) and len(found["notices"]) == 1


@pytest.mark.parametrize(
    ("line", "told"),
    [
        (TIME_OUT, "the node at leaf port 7, on the directed route 0,1,7, did not answer"),
        ("ibwarn: [7] mad_rpc: _do_madrpc failed; dport (DR path slid 0; dlid 0; 0,1,9)\n", "t 9"),
        ("ibwarn: [7] handle_port: NodeInfo on DR path 0,1,8 failed, skipping port\n", "port 8"),
        (
            "/build/a.c:9; mad (DR path slid 0; dlid 0; 0,1,5 Attr 0x11:0) bad status 0x1c\n",
            "error",
        ),
        ("ibwarn: [7] _do_madrpc: recv failed: Connection timed out\n", "recv failed"),
    ],
)
def test_a_warning_becomes_a_notice(save, line, told):
    assert told in ibscope("fabric", save(line + discovery())).stderr


def test_a_description_that_looks_like_a_warning_is_none(save):
    found = fabric(save(discovery().replace("h2 mlx5_0", "a.c:1; ibwarn: [1] failed")))
    assert len(links(found)) == 4 and found["notices"] == []


def test_an_error_names_its_line_among_the_tools_own(save):
    text = PROGRESS + TIME_OUT + port_list() + "SW 3 x\n"
    assert ":7: expected a port" in ibscope("fabric", save(text), status=2).stderr


def test_a_list_of_ports_is_compared_by_port_guids(save):
    text, ports = save(discovery()), save(port_list())
    assert len(fabric(ports)["nodes"]) == 3
    assert findings(ports, "--diff", text) == findings(text, "--diff", ports) == []
    assert findings(ports, "--expect", save(PLAN.format("4x-50G"))) == []
    fewer = save("".join(port_list().splitlines(keepends=True)[:2]))
    assert kinds(fewer, "--diff", text) == ["lost_node"]
    names = save('0x20 "rack 2"\n')
    assert '"rack 2"' in ibscope("fabric", ports, "--node-name-map", names).stdout


@pytest.mark.parametrize("rate", ["4xXDR", "4xGDR", "16xHDR", "4x???", "??HDR"])
def test_a_rate_keeps_its_name_and_a_change_to_it_shows(save, rate):
    before, after = save(discovery()), save(discovery(rate))
    for flag in ("--diff", "--expect"):
        assert [text.count(rate) for _, text in findings(after, flag, before)] == [1, 1]
        assert [text.count(rate) for _, text in findings(before, flag, after)] == [1, 1]
        assert findings(after, flag, after) == []
    assert ibscope("fabric", after).stdout.count(f" {rate}\n") == 4
    assert f'tooltip="{rate}"' in ibscope("fabric", after, "--format=dot").stdout


def test_a_speed_that_is_not_known_in_each_text(save):
    end = "{{ {} Ports:01 SystemGUID:{n} NodeGUID:{n} PortGUID:{n} VenID:0 DevID:0 Rev:0 {{n}} "
    end += "LID:{n} PN:01 }} "
    subnet_list = end.format("CA", n=1) + end.format("CA", n=2) + "PHY=4x LOG=ACT SPD=GDR\n"
    for text in (discovery("4xGDR"), port_list("4x GDR"), subnet_list):
        assert {link[-2:] for link in links(fabric(save(text)))} == {(4, "GDR")}
        assert " GDR " in ibscope("fabric", save(text), "--format=iblinkinfo").stdout


def test_rates_against_a_plan(save):
    found = findings(save(discovery("4xGDR")), "--expect", save(PLAN.format("4x-50G")))
    assert [kind for kind, _ in found] == ["unknown"] * 2 and "runs at 4xGDR" in found[0][1]
    assert kinds(save(discovery()), "--expect", save(PLAN.format("4x-XDR"))) == ["slow_link"] * 2
    assert (
        kinds(save(discovery("3xHDR")), "--expect", save(PLAN.format("4x"))) == ["narrow_link"] * 2
    )


@pytest.mark.parametrize(("second", "first", "speed"), [(0x40, 0x80, "XDR"), (0, 0x30, "???")])
def test_a_new_speed_on_the_wire(save, tmp_path, second, first, speed):
    before, after = tmp_path / "before.pcap", packets.Trace()
    ibscope(
        "generate", "--topology", save(PLAN.format("4x-NDR"), "plan.topo"), "-o", tmp_path / "s"
    )
    ibscope("export", tmp_path / "s", "-o", before)
    for frame in packets.frames_of_pcap(before):
        rest = bytearray(frame[24:-6])
        if rest[36:38] == b"\x00\x15" and rest[84 + 62]:  # PortInfo, with an extended speed
            rest[84 + 22] |= 0x80  # It has a second word of capabilities,
            rest[84 + 60] |= 0x08  # and a second field of extended speeds
            rest[84 + 56], rest[84 + 62] = second, first
        after.add(frame[9] & 1, packets.infiniband(0xFFFF, 0xFFFF, bytes(rest), 15))
    found = findings(after.save(tmp_path / "after.pcap"), "--diff", before)
    assert [text.endswith(f"runs at 4x{speed}, and ran at 4xNDR") for _, text in found] == [
        True
    ] * 2


def test_what_the_real_tool_prints_on_both_streams(save):
    plan = save(
        "MTS3600 near\nP1 -> MT23108 h1 P1\nP2 -4x-5G-> MT23108 h2 P1\nP3 -> MT23108 h2 P2\n"
        "P4 -> MTS3600 far P1\nMTS3600 far\nP2 -> MT23108 h3 P1\n",
        "plan.topo",
    )
    with Ibsim.of_plan(plan) as sim:

        def discover(*flags):
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            command = ["/usr/sbin/ibnetdiscover", *flags]
            return save(
                subprocess.run(command, env=sim.environment, cwd=sim.folder, **streams).stdout
            )

        whole = discover()
        for flags in (["-p"], ["-p", "-s"], ["-s", "-m", "-g", "-f"], ["-d"], ["-e", "-v"]):
            text = discover(*flags)
            assert links(fabric(text)) == links(fabric(plan)) and len(fabric(text)["nodes"]) == 5
            assert findings(text, "--diff", whole) == findings(text, "--expect", plan) == []
            assert fabric(text)["notices"] == []
        [far] = [node["guid"][2:] for node in fabric(plan)["nodes"] if node["name"] == "far/U1"]
        sim.console(f'Error "S-{far}" 100')
        for flags in ([], ["-p", "-s"]):
            [notice] = fabric(discover(*flags))["notices"]
            assert "near/U1 port 4" in notice and "did not answer" in notice
        sim.console(f'Error "S-{far}" 100 16')  # Only for its description
        assert findings(discover(), "--diff", whole) == []


@pytest.mark.parametrize("behind", ["switchg", "Switch", '# "leaf/U1'])
def test_a_warning_may_break_into_a_word(behind, tmp_path):
    text = discovery().replace('"leaf"', '"leaf/U1"')
    (tmp_path / "clean").write_text(text)
    (tmp_path / "broken").write_text(text.replace(behind, behind + TIME_OUT, 1))
    ibscope("fabric", tmp_path / "broken", "--diff", tmp_path / "clean")
