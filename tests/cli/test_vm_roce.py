"""The same scripts on the kernel's soft-RoCE, which is the outside check of model and decoder."""

import pytest
from scripts import EXAMPLES
from support import decode, faults, ibscope, level, vm

# uDAPL has neither datagrams nor a count of RNR retries.
BOTH = ["transfer", "atomics", "protection", "refusals", "ping_pong", "ring"]
RUNS = [("verbs", name) for name in [*BOTH, "datagrams", "receiver_not_ready"]]
RUNS += [("dat", name) for name in BOTH]

# The size of the capture is noted after each, to tell their packets apart.
JOB = """
run() { name=$1; shift; "$@" >$name.out 2>&1; echo $? $(stat -c %s all.pcap) >$name.end; }
"""
LOAD = """
for _, operation in ipairs{"send", "write", "read"} do
  load_test{"all_to_all", operation, sizes=5000, depths=2, count=5}
end
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roce")
    (folder / "load.lua").write_text(LOAD)
    job = JOB
    for backend, name in RUNS:
        job += f"run {backend}-{name} ibscope shell --backend {backend} {EXAMPLES}/{name}.lua 3\n"
    job += "run dat-load ibscope shell --backend dat load.lua\n"
    job += "run verbs-load mpirun -n 4 ibscope shell --backend verbs load.lua\n"
    result = vm("--roce-capture", "all.pcap", "--", "bash", "-c", job, cwd=folder)
    assert "warning" not in result.stderr
    return folder


def outcome(folder, name):
    status, size = map(int, (folder / f"{name}.end").read_text().split())
    text = (folder / f"{name}.out").read_text()
    assert status == 0, text
    return text, size


def capture_of(folder, run):
    before = RUNS.index(run) - 1
    start = outcome(folder, "-".join(RUNS[before]))[1] if before >= 0 else 24
    whole = (folder / "all.pcap").read_bytes()
    path = folder / "part.pcap"
    path.write_bytes(whole[:24] + whole[start : outcome(folder, "-".join(run))[1]])
    return path


@pytest.mark.parametrize(("backend", "name"), RUNS)
def test_example(guest, backend, name):
    assert outcome(guest, f"{backend}-{name}")[0]


@pytest.mark.parametrize("run", [(b, n) for b in ("verbs", "dat") for n in ("transfer", "atomics")])
def test_the_kernel_sends_what_the_model_does(guest, run):
    def messages(path):
        keys = ("dir", "operation", "bytes", "packets", "status", "decoded")
        rows = level(path, "transport")
        # A script that just ends leaves the kernel to disconnect.
        rows = [r for r in rows if run[1] == "transfer" or "Disconnect" not in r.get("decoded", "")]
        return [[row.get(key) for key in keys] for row in rows]

    def packets(path):
        fields = ("dir", "bth.opcode", "bth.padcnt", "reth.dmalen", "aeth.syndrome", "aeth.msn")
        return decode(path, *fields, "atomicacketh.origremdt", where="bth.opcode < 32")

    kernel, model = capture_of(guest, run), guest / "model.pcapng"
    ibscope("record", "--script", EXAMPLES / f"{run[1]}.lua", "-o", model)
    assert not faults(kernel) and not faults(model)
    assert len(messages(kernel)) >= 9 and messages(kernel) == messages(model)
    assert packets(kernel) == packets(model)


@pytest.mark.parametrize(("name", "nodes", "flows"), [("verbs-load", 4, 12), ("dat-load", 2, 2)])
def test_load(guest, name, nodes, flows):
    lines = outcome(guest, name)[0].splitlines()
    assert sum(f"all_to_all: {nodes} nodes, {flows} flows" in line for line in lines) == 3
    assert [line.split()[3] for line in lines if "KiB" in line] == [str(5 * flows)] * 3
