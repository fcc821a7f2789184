"""Plans and netlists, and how a fabric differs from them."""

import random
import re
import subprocess

import pytest
from fabrics import NETLISTS, Ibsim, director_plan, fabric, fat_tree, findings, links
from support import ROOT, ibscope

LIST_IN_IBDM = """
set fabric [new_IBFabric]
if {[IBFabric_parseTopology $fabric [lindex $argv 0]]} {exit 1}
foreach entry [IBFabric_NodeByName_get $fabric] {
  lassign $entry name node
  puts "node $name [IBNode_type_get $node] [IBNode_numPorts_get $node]"
  for {set number 1} {$number <= [IBNode_numPorts_get $node]} {incr number} {
    set port [IBNode_getPort $node $number]
    if {$port == "" || [set far [IBPort_p_remotePort_get $port]] == ""} continue
    puts "link $name $number [IBNode_name_get [IBPort_p_node_get $far]] [IBPort_num_get $far]"
  }
}
"""


def same_as_in_ibdm(plan, folder):
    (folder / "list.tcl").write_text(LIST_IN_IBDM)
    listing = subprocess.run(
        ["ibdmsh", folder / "list.tcl", plan], capture_output=True, text=True, check=True
    )
    theirs = {line for line in listing.stdout.splitlines() if line.startswith(("node ", "link "))}
    found = fabric(plan)
    ours = {"link {} {} {} {}".format(*link) for link in links(found)}
    for node in found["nodes"]:
        ours.add(
            f"node {node['name']} {1 + (node['type'] == 'switch')} {node['ports'][-1]['port']}"
        )
    assert len(ours) > 2 and ours == theirs


@pytest.mark.parametrize("plan", sorted(NETLISTS.glob("*.topo")), ids=lambda path: path.name)
def test_a_plan_of_ibutils(plan, tmp_path):
    same_as_in_ibdm(plan, tmp_path)


@pytest.mark.parametrize("netlist", sorted(NETLISTS.glob("*.ibnl")), ids=lambda path: path.name)
def test_a_netlist_of_ibutils_with_a_host_on_each_port(netlist, tmp_path):
    names, body = re.search(r"^TOPSYSTEM(.*)((?:.|\n)*)", netlist.read_text(), re.M).groups()
    names = names.replace(",", " ").split()
    lines = [f"{name} bare{number}\n" for number, name in enumerate(names)] + [f"{names[0]} full"]
    labels = dict.fromkeys(re.findall(r"-> *(\S+)\s*$", body, re.M))
    lines += [f"  {label} -> Cougar host{number} P1" for number, label in enumerate(labels)]
    (tmp_path / "p.topo").write_text("\n".join(lines) + "\n")
    same_as_in_ibdm(tmp_path / "p.topo", tmp_path)


def without_names(text):
    return re.sub(r'(?m)^((?:Switch|Ca)\t.*# )".*"', r'\1"some device"', text)


@pytest.mark.parametrize("naming", [str, without_names])
def test_a_board_pulled_in_ibsim(tmp_path, naming):
    plan = director_plan(tmp_path)
    with Ibsim(tmp_path, naming(ibscope("fabric", plan, "--format=ibsim").stdout)) as sim:
        for node in fabric(plan)["nodes"]:
            if "spine1" in node["name"]:
                sim.console(f'Unlink "S-{node["guid"][2:]}"')
        sim.run("/usr/sbin/ibnetdiscover")
        result = ibscope("fabric", sim.trace(), "--expect", plan, status=1)
    assert result.stdout == "board spine1 of system big is missing\n"


def test_cables_swapped_in_ibsim(tmp_path):
    plan = director_plan(tmp_path)
    ends = {name: (port, far, far_port) for name, port, far, far_port, *_ in links(fabric(plan))}
    ids = {n["name"]: f'"{"SH"[n["type"] == "ca"]}-{n["guid"][2:]}"' for n in fabric(plan)["nodes"]}
    hosts = ["host04/U1", "host17/U1"]
    with Ibsim.of_plan(plan) as sim:
        for host in hosts:
            sim.console(f"Unlink {ids[host]}")
        for host, other in zip(hosts, reversed(hosts), strict=True):
            sim.console(f"Link {ids[host]}[1] {ids[ends[other][1]]}[{ends[other][2]}]")
        sim.run("/usr/sbin/ibnetdiscover")
        result = ibscope("fabric", sim.trace(), "--expect", plan, status=1)
    assert result.stdout == (
        "the cables at big L2/P2 and big L9/P1 are swapped: "
        "the first should lead to host04 P1, and the second to host17 P1\n"
    )


@pytest.mark.parametrize("anchor", [[], ["--anchor=host0-0-0/P1"]])
@pytest.mark.parametrize("seed", range(12))
def test_faults_among_switches_without_names(tmp_path, seed, anchor):
    """One pair of cables is swapped, one is missing, and a switch is off."""
    chance, lines = random.Random(seed), fat_tree(4, 4).splitlines()
    (tmp_path / "plan.topo").write_text("\n".join(lines))
    off = f"core{chance.randrange(4)}-{chance.randrange(4)}"
    trunks = [i for i, line in enumerate(lines) if "-> MTS3600" in line and off not in line]
    a, b, gone = chance.sample(trunks, 3)
    (near_a, far_a), (near_b, far_b) = lines[a].split("->"), lines[b].split("->")
    lines[a], lines[b], lines[gone] = f"{near_a}->{far_b}", f"{near_b}->{far_a}", ""
    (tmp_path / "built.topo").write_text("\n".join(lines))
    text = without_names(ibscope("fabric", tmp_path / "built.topo", "--pull", off).stdout)
    (tmp_path / "found").write_text(text)
    found = findings(tmp_path / "found", "--expect", tmp_path / "plan.topo", *anchor)
    assert [kind for kind, _ in found] == ["missing_system", "swapped_cables", "missing_cable"]
    assert off in found[0][1] and all(
        far.split(None, 1)[1] in found[1][1] for far in (far_a, far_b)
    )


def test_an_anchor_settles_what_symmetry_leaves_open(tmp_path):
    plan = tmp_path / "plan.topo"
    plan.write_text(
        "".join(
            f"MTS2400 s{n}\nP1 -> Cougar h{n} P1\nP2 -> Cougar g{n} P1\nP9 -> MTS2400 s{1 - n} P9\n"
            for n in (0, 1)
        )
    )
    (tmp_path / "found").write_text(without_names(ibscope("fabric", plan, "--pull=g0").stdout))
    check = ["fabric", tmp_path / "found", "--expect", plan]
    assert "fits in more than one way" in ibscope(*check, status=1).stderr
    origin = fabric(tmp_path / "found")["origin"]["node"]
    for anchor, missing in [("h0/P1", "g0"), ("h1/P1", "g1"), (f"h1/P1={origin}", "g1")]:
        assert ibscope(*check, "--anchor", anchor, status=1).stdout.startswith(f"system {missing} ")
    for anchor, cause in [
        ("h7/P1", "no system 'h7'"),
        ("s0/P1", "another kind"),
        ("h0/P1=5", "no node"),
    ]:
        assert cause in ibscope(*check, "--anchor", anchor, status=2).stderr


NETLIST = """SYSTEM CARD,CARD:wide
NODE SW 4 chip U1
  1 -> A
  2 -12x-> B
SYSTEM CARD:small
NODE SW 2 chip U1
  1 -> A
SYSTEM SHELF
SUBSYSTEM CARD left
  A -> right A
  B -> OUT1
SUBSYSTEM CARD right
  B -> OUT2
TOPSYSTEM Rack
SUBSYSTEM SHELF top
  OUT1 -> P1
  OUT2 -> P2
"""
PLAN = "Rack r CFG: top/right=small\n  P1 -> Cougar h P1\n"


def written(folder, plan=PLAN, netlist=NETLIST, **how):
    (folder / "rack.ibnl").write_text(netlist, **how)
    (folder / "p.topo").write_text(plan, **how)
    return folder / "p.topo"


def test_boards_on_boards_with_modifiers_and_folders(tmp_path):
    found = fabric(written(tmp_path))
    assert {node["name"]: len(node["ports"]) for node in found["nodes"]} == {
        "r/top/left/U1": 5,
        "r/top/right/U1": 3,
        "h/U1": 2,
    }
    (tmp_path / "else").mkdir()
    (tmp_path / "rack.ibnl").rename(tmp_path / "else/rack.ibnl")
    assert fabric(tmp_path / "p.topo", "--ibnl", tmp_path / "else") == found


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_plans_as_people_save_them(tmp_path, encoding):
    clean = fabric(written(tmp_path))
    plan = "# The rack\n\nrack\tr  cfg:top/right = small # note\n\n\tp1->cougar h p1"
    netlist = NETLIST.replace(" ", "\t").replace("NODE\tSW", "node sw").replace("\n", " # x\n")
    assert fabric(written(tmp_path, plan, netlist, encoding=encoding, newline="\r\n")) == clean


def test_a_fault_names_its_place_and_replaces_no_output(tmp_path):
    out = tmp_path / "out"
    out.write_text("kept")
    plan = written(tmp_path, PLAN.replace("=small", "=tiny"))
    assert "rack.ibnl:12: there is no SYSTEM" in ibscope("fabric", plan, "-o", out, status=2).stderr
    assert out.read_text() == "kept"


def test_the_example(tmp_path):
    plan, sweep = ROOT / "examples/fabric/plan.topo", tmp_path / "sweep.pcapng"
    ibscope("generate", "--topology", plan, "--pull", "mySwitch/spine2", "-o", sweep)
    line = ibscope("fabric", sweep, "--expect", plan, status=1).stdout
    assert "spine2" in line and line in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("naming", [str, without_names])
def test_a_switch_of_another_size_is_one_finding(tmp_path, naming):
    plan = director_plan(tmp_path)
    edge = "MTS2400 edge\nP1 -> MTS14400 big L5/P5\nP2 -> Cougar a P1\nP3 -> Cougar b P1\n"
    plan.write_text(plan.read_text() + edge)
    (tmp_path / "built.topo").write_text(plan.read_text().replace("MTS2400", "MTS3600"))
    (tmp_path / "found").write_text(naming(ibscope("fabric", tmp_path / "built.topo").stdout))
    check = [tmp_path / "found", "--expect", plan]
    assert findings(*check) == [
        ("wrong_switch", "system edge is a switch of 36 ports, and the plan has 24")
    ]
    assert ibscope("fabric", *check, "--format=dot", status=1).stdout.count("box, color=red") == 1


TWO_DIRECTORS = """
MTS14400 west
  L1/P1 -> Cougar h1 P1
  L1/P2 -> Cougar h2 P1
  L2/P1 -> Cougar h3 P1
  L3/P1 -4x-5G-> MTS14400 east L3/P1
  L4/P1 -> MTS14400 east L4/P1
MTS14400 east
  L1/P1 -> Cougar h4 P1
"""


def test_a_trace_that_starts_late_shows_no_fault(tmp_path):
    (tmp_path / "plan.topo").write_text(TWO_DIRECTORS)
    ibscope("generate", "--topology", tmp_path / "plan.topo", "-o", tmp_path / "s.pcapng")
    assert findings(tmp_path / "s.pcapng", "--expect", tmp_path / "plan.topo") == []
    part = tmp_path / "part.pcapng"
    for first, last in [(7, 8), (300, 900), (600, 1500), (1000, 9000), (2000, 9000)]:
        ibscope("export", tmp_path / "s.pcapng", "--from", first, "--to", last, "-o", part)
        found = findings(part, "--expect", tmp_path / "plan.topo")
        assert {kind for kind, _ in found} == {"unknown"}
        assert sum("whether the " in text for _, text in found) <= 1


def test_a_rate_that_is_not_shown_is_not_as_planned(tmp_path):
    plan = director_plan(tmp_path, "-4x-5G->")
    (tmp_path / "found").write_text(ibscope("fabric", plan).stdout.replace("4xDDR", "4x?"))
    [(kind, text)] = findings(tmp_path / "found", "--expect", plan)
    assert kind == "unknown" and "not show the rate of" in text


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--anchor=host02/P1", "takes the node 'host01/U1' for the planned host02/U1"),
        ("--anchor=host01", "expected SYSTEM/PORT"),
        ("--pull=host01", "'host01' cannot be pulled: the fabric is seen from host01/U1"),
        ("--pull=big/leaf99", "big has no board or port 'leaf99'"),
    ],
)
def test_a_flag_that_cannot_be_meant(tmp_path, flag, cause):
    plan = director_plan(tmp_path)
    assert cause in ibscope("fabric", plan, "--expect", plan, flag, status=2).stderr
