"""Usage: python3 -m mutation BUILD_DIR COUNT SEED [NUMBER...]"""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .plant import plant

ROOT = Path(__file__).resolve().parents[2]
LEAST_SHARE_CAUGHT = 0.95
# The programs with tests of the RTL, and those tests. Only the self-test records the test pattern.
PROGRAMS = {"rtl_test": "*", "capture_test": "SelfTest.*"}

Suite = tuple[Path, str]  # A program, and a filter for its tests


def passes(suite: Suite, mutant: int, seconds: float) -> bool:
    """A fault that makes the engine hang is caught too."""
    command = [str(suite[0]), f"--gtest_filter={suite[1]}", "--gtest_fail_fast"]
    environment = os.environ | {"IBSCOPE_MUTANT": str(mutant)}
    try:
        done = subprocess.run(command, env=environment, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def suites_of(program: Path) -> list[Suite]:
    command = [str(program), "--gtest_list_tests", f"--gtest_filter={PROGRAMS[program.name]}"]
    names = re.findall(r"^[\w/]+\.", subprocess.check_output(command, text=True), re.M)
    wanted = os.environ.get("IBSCOPE_SUITES", "")
    return [(program, name + "*") for name in names if re.search(wanted, name)]


def time_limits(suites: list[Suite], pool: ThreadPoolExecutor) -> dict[Suite, float]:
    """Runs each suite with no fault. Gives the quickest first."""

    def limit(suite: Suite) -> tuple[Suite, float]:
        start = time.monotonic()
        if not passes(suite, 0, 600):
            sys.exit(f"{suite[1]} fails with no fault planted")
        return suite, 2 + 3 * (time.monotonic() - start)

    return dict(sorted(pool.map(limit, suites), key=lambda pair: pair[1]))


def main(build: Path, count: int, seed: int, only: list[int]) -> int:
    copy = build / "mutants"
    # Most of the RTL's tests run the core with the front end for InfiniBand.
    front_end = os.environ.get("IBSCOPE_FRONT_END", "ib/sources.f")
    faults = plant(ROOT / "rtl", copy, count, seed, os.environ.get("IBSCOPE_FILES", ""), front_end)
    variant = [f"-DIBSCOPE_VARIANT_RTL={copy}", "-DIBSCOPE_VARIANT_ARGS=-Wno-lint;-Wno-UNOPTFLAT"]
    configure = ["cmake", "--preset", "default", "-B", str(build), *variant]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", build, "--target", *PROGRAMS], check=True)
    suites = [suite for name in PROGRAMS for suite in suites_of(build / "tests" / name)]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        limits = time_limits(suites, pool)

        def is_caught(number: int) -> bool:
            caught = not all(passes(suite, number, t) for suite, t in limits.items())
            print("caught  " if caught else "SURVIVED", number, faults[number - 1], flush=True)
            return caught

        numbers = only or list(range(1, len(faults) + 1))
        caught = sum(pool.map(is_caught, numbers))
    print(f"The tests caught {caught} of {len(numbers)} faults")
    return 0 if caught >= LEAST_SHARE_CAUGHT * len(numbers) else 1


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    count, seed, *only = map(int, sys.argv[2:])
    sys.exit(main(Path(sys.argv[1]).resolve(), count, seed, only))
