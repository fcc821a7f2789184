"""Runs ibscope and tshark for the end-to-end tests."""

import json
import os
import subprocess
import time
import uuid
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("IBSCOPE", str(ROOT / "build/bin/ibscope"))
BUILD = Path(PROGRAM).parents[1]
# tools/skips.py counts what the JUnit files there have skipped.
REPORTS = BUILD / "reports"


def ibscope(*arguments, status=0, **options):
    command = [PROGRAM, *map(str, arguments)]
    options.setdefault("timeout", 300)
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == status, f"{command}\n{result.stderr}"
    return result


def wait_until(condition, seconds=60):
    """Asks until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"it has not come true in {seconds} s"
        time.sleep(0.01)
    return found


def rows(text):
    return [line.split("\t") for line in text.splitlines()]


def decode(path, *fields, where=None):
    selection = ["--where", where] if where else []
    return rows(ibscope("decode", path, "--fields", ",".join(fields), *selection).stdout)


def tshark(path, *fields, where=None):
    command = ["tshark", "-n", "-r", str(path), "-T", "fields"]
    for field in fields:
        command += ["-e", field]
    if where:
        command += ["-Y", where]
    return rows(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def record(source, out, *flags, status=0):
    """Replays a file, and gives the summary."""
    return objects("record", "--replay", source, "-o", out, *flags, status=status)[0]


def vm(*arguments, status=0, program=ROOT / "tools/vm", **options):
    """Runs tools/vm. Its stdout and stderr are text unless the input is bytes."""
    options.setdefault("input", "")
    options.setdefault("timeout", 800)
    command = [program, *map(str, arguments)]
    text = isinstance(options["input"], str)
    result = subprocess.run(command, capture_output=True, text=text, **options)
    assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def passed_in_guest(program, tests, *options):
    """Runs the tests of a GoogleTest program that match, and gives the names of those that pass."""
    REPORTS.mkdir(exist_ok=True)
    report = REPORTS / f"{program}-{uuid.uuid4().hex}.xml"
    command = BUILD / "tests" / program, f"--gtest_filter={tests}", f"--gtest_output=xml:{report}"
    vm("--share", REPORTS, *options, "--", *command)
    cases = ElementTree.parse(report).iterfind(".//testcase[@result='completed']")
    return {f"{case.get('classname')}.{case.get('name')}" for case in cases}


def objects(*arguments, **options):
    """The JSON objects that a command prints, one per line."""
    lines = ibscope(*arguments, "--json", **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def level(path, name, *more):
    return objects("decode", path, "--level", name, *more)


def report(name, path, *more):
    return objects("report", name, path, *more)[0]


def faults(path, *more):
    """The frames at fault, by the name of each check that fails."""
    command = [PROGRAM, "verify", str(path), "--json", *map(str, more)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    verdict = json.loads(result.stdout)
    found = {
        check["name"]: [frame for failure in check["failures"] for frame in failure["frames"]]
        for check in verdict["checks"]
        if check["result"] == "fail"
    }
    assert (result.returncode, verdict["passed"]) == ((1, False) if found else (0, True)), (
        result.stderr
    )
    return found
