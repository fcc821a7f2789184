"""tools/skips.py, on the reports that pytest, GoogleTest and tools/lib.sh really write."""

import shutil
import subprocess
import sys

import pytest
from support import BUILD, ROOT
from test_shared_captures import pytestmark as without_shared


def count(*arguments, status=0):
    command = [sys.executable, "-B", ROOT / "tools/skips.py", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result.stdout + result.stderr


def run_pytest(report, body):
    """Runs a test that passes, and one with this body."""
    with open("test_it.py", "w") as file:
        file.write(f"import pytest\ndef test_other(): pass\ndef test_it(): {body}\n")
    command = [sys.executable, "-B", "-m", "pytest", f"--junitxml={report}", "test_it.py"]
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize("call", ["skip", "xfail"])
def test_a_skip_in_pytest_is_counted_and_fails_ci(call):
    run_pytest("a.xml", f"pytest.{call}('no adapter')")
    assert count(".").splitlines() == [
        "1 tests ran, and 1 tests or steps were skipped",
        "    1  no adapter",
        "       test_it.test_it",
    ]
    assert "Nothing may be skipped" in count("--fail", ".", status=1)


def test_only_absent_captures_are_excused():
    run_pytest("a.xml", f"pytest.skip({without_shared.kwargs['reason']!r})")
    assert "1  ../shared/captures is absent" in count("--fail", ".")


def test_another_run_makes_up_for_a_skip_only_in_the_same_build():
    run_pytest("one/a.xml", "pytest.skip('one card')")
    run_pytest("two/a.xml", "pass")
    assert "1  one card" in count("--fail", "one", "two", status=1)
    shutil.copy("two/a.xml", "one/b.xml")
    assert count("--fail", "one") == "2 tests ran, and 0 tests or steps were skipped\n"


def test_the_boards_tests_are_counted_where_there_is_no_firmware(tmp_path):
    (tmp_path / "tests").mkdir()
    program = shutil.copy(BUILD / "tests/board_test", "tests")
    subprocess.run([program, "--gtest_filter=Boot.*", "--gtest_output=xml:a.xml"], check=True)
    total, reason, names = count("--fail", ".", status=1).splitlines()[:3]
    assert total.startswith("0 tests ran") and "firmware" in reason and ".hpp" not in reason
    assert names.split()[0].startswith("Boot.")


def test_a_step_is_counted(tmp_path):
    script = f"source '{ROOT}/tools/lib.sh'; reports='{tmp_path}'; skip proofs \"Debian's is old\""
    subprocess.run(["bash", "-c", script], check=True)
    assert "1  Debian's is old\n       proofs\n" in count("--fail", ".", status=1)


def test_a_build_without_reports_is_no_success():
    assert "has no report of any test" in count(".", status=1)
