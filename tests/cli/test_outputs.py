"""What an output may replace, and what `mark` keeps."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from support import PROGRAM, ROOT, decode, ibscope, objects, tshark

RECORD = "record --device model --replay in.pcapng"
PACK = "update pack firmware payload --unsigned --version 1"

# For each kind of output, a command that writes it to {}.
WRITERS = {
    "trace": RECORD + " -o {}",
    "csv": "report usage in.pcapng --csv {}",
    "svg": "report usage in.pcapng --svg {}",
    "junit": "verify in.pcapng --rules crc --junit {}",
    "json": "export in.pcapng --format json -o {}",
    "text": "export in.pcapng --format text -o {}",
    "dot": "fabric plan.topo --format dot -o {}",
    "fabric": "fabric plan.topo -o {}",
    "image": PACK + " -o {}",
}


def run(words, status=0, **options):
    return ibscope(*words.split(), status=status, **options)


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def refused(words, cause, **options):
    before = contents()
    assert cause in run(words, 2, **options).stderr
    assert contents() == before


@pytest.fixture(autouse=True)
def folder():
    run("generate --count 50 -o in.pcapng")
    shutil.copy(ROOT / "examples/fabric/plan.topo", ".")
    Path("payload").write_bytes(bytes(range(256)))


def test_an_output_replaces_its_own_kind_and_no_other():
    for kind, words in WRITERS.items():
        for _ in range(2):
            run(words.format(kind))
    run("update keygen owner.key")
    shutil.copy(ROOT / "examples/scripts/rping.lua", ".")
    Path("nak.trigger").write_text("nak\n")
    others = ["owner.key", "owner.pub", "rping.lua", "nak.trigger"]
    for kind, words in WRITERS.items():
        for name in [*WRITERS, *others]:
            if name != kind:
                refused(words.format(name), f"{name}: it holds")


@pytest.mark.parametrize(
    "words",
    [
        "generate --count 5 -o out",
        "export in.pcapng --format pcap -o out",
        "export in.pcapng --format csv --fields bth.psn -o out",
        "export in.pcapng --format text --fields operation,bth.psn -o out",
        "export in.pcapng --format text --where error -o out",
        "report credits in.pcapng --csv out",
        "fabric plan.topo --format iblinkinfo -o out",
        "fabric plan.topo --format ibsim -o out.topo",
        "fabric plan.topo --json -o out",
        "fabric plan.topo --expect plan.topo -o out",
        "record --replay in.pcapng --count 2 --waves w.fst -o out",
    ],
)
def test_a_command_runs_again_over_its_own_output(words):
    run(words)
    names = set(contents())
    run(words)
    assert set(contents()) == names


def test_no_output_replaces_an_input_however_it_is_named():
    run("generate --topology plan.topo -o sweep.pcapng")
    Path("link.pcapng").symlink_to("sweep.pcapng")
    Path("hard.pcapng").hardlink_to("sweep.pcapng")
    for name in (
        "sweep.pcapng",
        f"../{Path.cwd().name}/sweep.pcapng",
        "link.pcapng",
        "hard.pcapng",
    ):
        refused(f"export in.pcapng --names sweep.pcapng -o {name}", "an input")
    for words in ("export -", "record --device model --replay -"):
        with open("in.pcapng") as stdin:
            refused(f"{words} -o in.pcapng", "an input", stdin=stdin)
    Path("pins").write_text("10us ext 0x01\n")
    refused(f"{RECORD} --inputs pins -o pins", "an input")
    with open("in.pcapng", "ab") as stdout:
        command = [PROGRAM, "export", "in.pcapng", "--format", "pcapng", "-o", "-"]
        assert subprocess.run(command, stdout=stdout).returncode == 2


def test_no_output_replaces_another_of_the_command():
    Path("link").symlink_to("both")
    refused("report usage in.pcapng --csv both --svg link", "another output")


def test_waves_replace_no_other_file():
    shutil.copy("in.pcapng", "mine")
    refused("record --replay in.pcapng --waves mine -o out", "it holds a trace")
    Path("mine").rename("w.fst.partial")
    run("record --replay in.pcapng --count 2 --waves w.fst -o out")
    assert Path("w.fst.partial").read_bytes() == Path("in.pcapng").read_bytes()


class LiveRun:
    """A recording that lasts until finish(). Its trace, or a start of it, is in `growing`."""

    def __init__(self, output, growing, stdout=subprocess.DEVNULL):
        run("generate --count 3000 -o long.pcapng")
        command = [PROGRAM, *f"record --device model --replay - -o {output}".split()]
        pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, **pipes)
        self.process.stdin.write(Path("long.pcapng").read_bytes())
        self.process.stdin.flush()
        while not (Path(growing).exists() and Path(growing).stat().st_size):
            assert self.process.poll() is None

    def finish(self, path, status=0):
        messages = self.process.communicate()[1].decode()
        assert self.process.returncode == status, messages
        assert len(decode(path, "frame.number")) == 3000
        return messages


def assert_nothing_replaces(name):
    for words in ("mark {} 1 x", "comment {} x", "assign {} 7=srp", "generate -o {}"):
        assert "still being written" in run(words.format(name), 2).stderr


def test_nothing_replaces_a_recording_that_is_on():
    shutil.copy("in.pcapng", "live")
    live = LiveRun("live", "live.partial")
    assert_nothing_replaces("live.partial")
    assert_nothing_replaces("live")
    live.finish("live")
    run("mark live 1 x")


def test_nothing_replaces_a_recording_on_stdout():
    with open("live", "wb") as stdout:
        live = LiveRun("-", "live", stdout)
    assert_nothing_replaces("live")
    live.finish("live")


def test_nothing_replaces_what_another_program_writes():
    with open("in.pcapng", "ab"):
        assert_nothing_replaces("in.pcapng")
    with open("in.pcapng", "rb"):
        run("mark in.pcapng 1 x")


def test_an_empty_file_that_the_caller_holds_open_is_for_the_output():
    with open("out", "wb"):
        run("generate --count 5 -o out")
    assert len(decode("out", "frame.number")) == 5


@pytest.mark.parametrize("was_there", [False, True])
def test_a_file_that_takes_the_name_during_a_run_stays(was_there):
    if was_there:
        run("generate --count 1 -o live.pcapng")
    live = LiveRun("live.pcapng", "live.pcapng.partial")
    shutil.copy("in.pcapng", "live.pcapng")
    assert "live.new.pcapng" in live.finish("live.new.pcapng", 3)
    assert Path("live.pcapng").read_bytes() == Path("in.pcapng").read_bytes()


def test_the_comments_of_other_programs_stay():
    theirs = ["-a", "2:theirs", "--capture-comment", "their file"]
    subprocess.run(["editcap", *theirs, "in.pcapng", "t.pcapng"], check=True)
    before = Path("t.pcapng").read_bytes()
    for text in ("one", "two"):
        run(f"mark t.pcapng 2 {text}")
        run(f"comment t.pcapng {text}")
        assert tshark("t.pcapng", "frame.comment", where="frame.comment") == [[f"theirs,{text}"]]
        assert objects("info", "t.pcapng")[0]["comment"] == f"their file\n{text}"
    for _ in range(2):
        assert "'theirs' may be another program's" in run("mark t.pcapng 2 --remove").stderr
        run("comment t.pcapng --remove")
        assert Path("t.pcapng").read_bytes() == before
    run("mark t.pcapng 2 --remove --all")
    assert tshark("t.pcapng", "frame.comment", where="frame.comment") == []


def test_a_marker_of_version_1_can_be_removed():
    shutil.copy(ROOT / "tests/formats/annotated-v1.pcapng", "old")
    run("mark old 6 --remove")
    assert objects("info", "old")[0]["markers"] == []


def test_mark_keeps_links_and_all_attributes():
    def facts():
        found = os.stat("in.pcapng")
        attributes = {name: os.getxattr("in.pcapng", name) for name in os.listxattr("in.pcapng")}
        return found.st_uid, found.st_gid, found.st_mode, attributes

    # The owner and user 4321 may write, and the group may read.
    entries = [(0x01, 6, -1), (0x02, 6, 4321), (0x04, 4, -1), (0x10, 6, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr("in.pcapng", "user.origin", b"lab")
        os.setxattr("in.pcapng", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no extended attributes")
    if os.geteuid() == 0:
        os.chown("in.pcapng", 1234, 5678)
    before = facts()
    Path("link").symlink_to("in.pcapng")
    run("mark link 1 x")
    assert facts() == before and Path("link").is_symlink()
    Path("hard").hardlink_to("in.pcapng")
    for words, count in [("mark hard 2 y", 2), ("mark hard 1 --remove", 1)]:
        run(words)
        assert facts() == before and objects("info", "in.pcapng")[0]["marker_count"] == count


def test_no_code_writes_a_file_past_the_rule():
    """OutputFile holds the rule."""
    writes = re.compile(r'ofstream|O_CREAT|O_TRUNC|\brename\w*\(|copy_file|fopen\(.*"[wa]')
    found = {
        str(path.relative_to(ROOT))
        for top in ("host", "sim", "tools/cli")
        for path in (ROOT / top).rglob("*.[ch]pp")
        if writes.search(path.read_text())
    }
    assert found == {"host/trace/output_file.cpp"}


def test_an_export_keeps_another_programs_comment_from_remove():
    subprocess.run(["editcap", "-a", "2:theirs", "in.pcapng", "t.pcapng"], check=True)
    run("export t.pcapng -o copy.pcapng")
    assert "stays" in run("mark copy.pcapng 2 --remove").stderr
    assert tshark("copy.pcapng", "frame.comment", where="frame.comment") == [["theirs"]]


@pytest.mark.parametrize(
    "words", ["generate --count 20", "record --device model --replay in.pcapng"]
)
def test_a_summary_keeps_out_of_a_trace_on_stdout(words):
    command = [PROGRAM, *words.split(), "-o", "/dev/stdout"]
    Path("piped").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    assert tshark("piped", "frame.number")
