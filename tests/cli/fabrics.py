"""Plans, and the real tools on a fabric that ibsim simulates."""

import json
import os
import re
import struct
import subprocess
import uuid
from pathlib import Path

import packets
from support import PROGRAM, ibscope

HERE = Path(__file__).parent
NETLISTS = next(Path("/usr/lib").glob("*/ibdm*/ibnl"))
SIMULATED = next(Path("/usr/lib").glob("*/umad2sim/libumad2sim.so"))


def director_plan(folder, arrow="->"):
    """A 144-port switch with two hosts on each leaf board."""
    lines = ["MTS14400 big"]
    for host in range(24):
        lines.append(f"  L{host // 2 + 1}/P{host % 2 + 1} {arrow} MT23108 host{host + 1:02} P1")
    (folder / "plan.topo").write_text("\n".join(lines) + "\n")
    return folder / "plan.topo"


def fat_tree(pods, half):
    """Three levels of 36-port switches, of which `half` ports lead down and as many up."""
    lines = []
    for pod in range(pods):
        for i in range(half):
            lines.append(f"MTS3600 leaf{pod}-{i}")
            for j in range(half):
                lines.append(f"P{j + 1} -> MT23108 host{pod}-{i}-{j} P1")
                lines.append(f"P{j + 19} -> MTS3600 middle{pod}-{j} P{i + 1}")
            lines.append(f"MTS3600 middle{pod}-{i}")
            lines += [f"P{j + 19} -> MTS3600 core{i}-{j} P{pod + 1}" for j in range(half)]
    return "\n".join(lines) + "\n"


def records(text, start):
    """The records that begin with the pattern, in an order of their own."""
    text = re.sub(r"^#.*\n", "", text, flags=re.M)
    return sorted(part.strip("\n") for part in re.split(f"(?m)^(?={start})", text) if part.strip())


def discovered(text):
    return records(text, "vendid")


FORMATS = {"ibnetdiscover": discovered, "iblinkinfo": lambda text: records(text, "Switch:|CA:")}


def fabric(*arguments):
    command = [PROGRAM, "fabric", *map(str, arguments), "--json"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode in (0, 1), result.stderr
    found = json.loads(result.stdout)
    if "findings" in found:
        assert result.returncode == bool(found["findings"])
    return found


def findings(*arguments):
    return [(one["kind"], one["text"]) for one in fabric(*arguments)["findings"]]


def links(found):
    """Both ways, as name and port of each end, width and speed."""
    names = {node["guid"]: node["name"] for node in found["nodes"]}
    return {
        (node["name"], port["port"], names[far["node"]], far["port"], port["width"], port["speed"])
        for node in found["nodes"]
        for port in node["ports"]
        if (far := port["remote"])
    }


class Ibsim:
    def __init__(self, folder, net):
        self.folder = folder
        self.log = folder / "mads"
        logger = folder / "log_mads.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", logger, HERE / "log_mads.c"], check=True)
        # ibsim's library reads past the end of its own buffer.
        excused = folder / "suppressions"
        excused.write_text(f"interceptor_via_lib:{SIMULATED.name}\n")
        name = {"IBSIM_SOCKNAME": f"ibscope-{uuid.uuid4().hex[:12]}"}
        self.environment = (
            os.environ
            | name
            | {
                "LD_PRELOAD": f"{logger}:{SIMULATED}",
                "MAD_LOG": str(self.log),
                "OSM_CACHE_DIR": str(folder),
                "OSM_TMP_DIR": str(folder),
                "ASAN_OPTIONS": f"verify_asan_link_order=0:detect_leaks=0:suppressions={excused}",
            }
        )
        (folder / "net").write_text(net)
        self.process = subprocess.Popen(
            ["stdbuf", "-o0", "ibsim", "-s", folder / "net"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=(folder / "ibsim.log").open("w"),
            env=os.environ | name,
        )
        self.await_prompt()
        # It listens only some time after its first prompt.
        self.console("Verbose")

    @classmethod
    def of_plan(cls, plan, *flags):
        return cls(plan.parent, ibscope("fabric", plan, "--format=ibsim", *flags).stdout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def await_prompt(self):
        seen = b""
        while not seen.endswith(b"sim> "):
            more = os.read(self.process.stdout.fileno(), 4096)
            assert more, seen
            seen += more

    def console(self, line):
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        self.await_prompt()

    def run(self, *command):
        options = {"env": self.environment, "cwd": self.folder, "timeout": 120, "text": True}
        result = subprocess.run(list(map(str, command)), capture_output=True, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def manage(self):
        self.run("/usr/sbin/opensm", "-o", "-D", "0x43", "-f", self.folder / "opensm.log")

    def trace(self, name="sweep.pcap"):
        """The answers since the last call, with headers."""
        data, trace = self.log.read_bytes(), packets.Trace()
        self.log.unlink()
        for at in range(0, len(data), 258):
            rest = packets.transport(
                packets.UD_SEND, 0, 0, bytes(8), data[at + 2 : at + 258], ask=False
            )
            trace.add(1, packets.infiniband(struct.unpack_from(">H", data, at)[0], 1, rest, 15))
        return trace.save(self.folder / name)
