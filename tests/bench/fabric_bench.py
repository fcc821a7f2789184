"""Times the rebuilding and checking of fat trees from their sweeps, beside IBDM's ibtopodiff."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fabrics
from support import PROGRAM

TREES = [(12, 9), (17, 13), (28, 18)]  # Pods, and half of a switch's ports that are used
MOST_SECONDS, MOST_GROWTH = 2, 1.5
OFF = "core3-3"


def timed(command, rounds=3, cwd=None):
    """The best of the rounds' seconds, the peak memory in MiB, and the output."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, cwd=cwd
        )
        text = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter() - start)
    return min(times), usage.ru_maxrss / 1024, text


def subnet_list(found):
    """The fabric as OpenSM lists it, which is what IBDM reads."""
    nodes = {node["guid"]: node for node in found["nodes"]}

    def end(node, number):
        port = node["ports"][0 if node["type"] == "switch" else number - 1]
        guid = node["guid"][2:]
        return (
            f"{{ {'SW' if node['type'] == 'switch' else 'CA'} Ports:{node['ports'][-1]['port']:02X}"
            f" SystemGUID:{guid} NodeGUID:{guid} PortGUID:{port['guid'][2:]} VenID:000000"
            f" DevID:0000 Rev:00000000 {{device}} LID:{port['lid']:04X} PN:{number:02X} }}"
        )

    return "".join(
        f"{end(node, port['port'])} {end(nodes[far['node']], far['port'])} PHY=4x LOG=ACT SPD=2.5\n"
        for node in nodes.values()
        for port in node["ports"]
        if (far := port["remote"])
    )


def main(folder):
    plan, other, sweep = folder / "plan.topo", folder / "other.topo", folder / "sweep.pcapng"
    listed = folder / "subnet.lst"
    print(f"{'Nodes':>6}{'Named':>10}{'Unnamed':>10}{'Memory':>10}{'ibtopodiff':>12}")
    per_node = []
    for pods, half in TREES:
        text = fabrics.fat_tree(pods, half).replace("\nMTS", "\n\nMTS")
        plan.write_text(text)
        results = []
        for built in (text, text.replace("MTS3600 ", "MTS3600 x").replace("MT23108 ", "MT23108 x")):
            other.write_text(built)
            pull = f"--pull={OFF if built == text else 'x' + OFF}"
            subprocess.run(
                [PROGRAM, "generate", "--topology", other, pull, "-o", sweep],
                check=True,
                stdout=subprocess.DEVNULL,
            )
            results.append(timed([PROGRAM, "fabric", sweep, "--expect", plan]))
            assert results[-1][2] == f"system {OFF} is missing\n", results[-1][2]
        found = fabrics.fabric(sweep)
        listed.write_text(subnet_list(found))
        origin = f"{int(found['origin']['node'], 16) + 1:#x}"
        peer = timed(
            ["ibtopodiff", "-t", plan, "-d", listed, "-s", "host0-0-0", "-p", "1", "-g", origin],
            rounds=1,
            cwd=folder,  # It leaves a file of names where it runs.
        )
        assert OFF in peer[2], peer[2]
        nodes = len(found["nodes"])
        (named, _, _), (unnamed, mib, _) = results
        print(f"{nodes:6}{named:8.3f} s{unnamed:8.3f} s{mib:6.0f} MiB{peer[0]:10.2f} s")
        slowest = max(named, unnamed)
        per_node.append(slowest / nodes)
    misses = []
    if slowest > MOST_SECONDS:
        misses.append(f"the largest fabric takes more than {MOST_SECONDS} s")
    if per_node[-1] > MOST_GROWTH * per_node[0]:
        misses.append(f"the time for each node grows more than {MOST_GROWTH} times")
    for miss in misses:
        print(f"MISSED: {miss}")
    return int(bool(misses))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(Path(name)))
