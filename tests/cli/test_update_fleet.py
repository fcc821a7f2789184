"""Several simulated boards at once, and a bitstream on one."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, ibscope
from updates import bitstream, busengine, make_key, make_release, own_a_board, pack, update

RELEASE = ibscope("--version").stdout.split()[1]
FLEET = "--flash", "a", "--flash", "b", "--flash", "c"


@pytest.fixture(autouse=True)
def with_three_owned_boards():
    own_a_board()
    for name in "abc":
        shutil.copy("flash", name)


def results(*words, **options):
    rows = json.loads(update(*words, *FLEET, "--json", **options).stdout)["analyzers"]
    return [(row["before"]["firmware"], row["now"]["firmware"], row["result"]) for row in rows]


def test_one_that_would_refuse_stops_all_before_any_has_changed():
    make_release()
    Path("b").unlink()
    before = Path("a").read_bytes()
    untouched = RELEASE, RELEASE
    assert results("install", "ours", status=2) == [
        (*untouched, result) for result in ("not_tried", "failed", "not_tried")
    ]
    assert Path("a").read_bytes() == before
    done = RELEASE, "2.0.0", "done"
    assert results("install", "ours", "--keep-going", status=2) == [
        done,
        (*untouched, "failed"),
        done,
    ]

    table = update("status", *FLEET).stdout
    assert re.findall(r"sim:(\w) +\w{8} +(\S+)", table) == [
        ("a", "2.0.0"),
        ("b", RELEASE),
        ("c", "2.0.0"),
    ]
    assert len(set(re.findall(r"sim:\w +(\w{8})", table))) == 3


def test_a_failed_trial_stops_the_rest_and_says_why():
    Path("hang").write_bytes(bytes(4))
    run = update("install", pack("firmware", "hang", "5", "hang.img"), *FLEET, status=1)
    assert "sim:a: the new images hung" in run.stderr and "[1/3] sim:a took" in run.stderr
    rows = [re.split(r"  +", line) for line in run.stdout.splitlines()[1:]]
    assert [row[4] for row in rows] == ["failed", "not tried", "not tried"]
    assert all(row[2] == row[3] == f"firmware {RELEASE} and BusEngine {RELEASE}" for row in rows)


def test_a_change_of_key_shows_the_keys_and_can_be_repeated():
    make_key("next", signer="owner")
    update("install", "next.img", "--flash", "a")
    Path("link").symlink_to("b")
    rows = update("install", "next.img", *FLEET[:4], "--flash", "link").stdout.splitlines()[1:]
    assert len(rows) == 2 and rows[0].endswith("unchanged")
    assert re.search(r"key (\w{16}) +key (?!\1)\w{16} +done", rows[1])


def test_a_release_leaves_each_analyzer_its_protocol():
    update("install", busengine("1.0.0", "ethernet"), "--flash", "b")
    make_release("2.0.0", busengine("2.0.1", "ethernet", key=None))
    update("install", "ours", *FLEET[:4])
    analyzers = json.loads(update("status", *FLEET[:4], "--json").stdout)["analyzers"]
    assert [(one["protocol"], one["busengine"]["running"]["version"]) for one in analyzers] == [
        ("infiniband", "2.0.0"),
        ("ethernet", "2.0.1"),
    ]


def test_a_bitstream_reaches_the_configuration_port_and_picks_its_build():
    """tools/soak gives it a routed one, and then Project Trellis reads it back too."""
    routed = os.environ.get("IBSCOPE_BITSTREAM")
    payload = routed or bitstream("small")
    update("keygen", "maker.key")
    update("pack", "busengine", payload, "--key", "maker.key", "-o", "theirs.img")
    update("sign", "theirs.img", "--from", "maker.pub", "--key", "owner.key", "-o", "ours.img")
    run = update(
        "install",
        "ours.img",
        "--flash",
        "a",
        "--save-bitstream",
        "port.bit",
        "--json",
        timeout=3000,
    )
    (row,) = json.loads(run.stdout)["analyzers"]
    assert row["result"] == "done" and row["now"]["busengine"] == (RELEASE if routed else "1.2.3")
    assert Path("port.bit").read_bytes() == Path(payload).read_bytes()
    if routed:
        subprocess.run([ROOT / "tools/trellis", "ecpunpack", "port.bit", "port.config"], check=True)
        assert Path("port.config").read_text().count(".tile") > 5000
