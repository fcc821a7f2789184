"""Times the pod's transactions at 16 and at 256 ports, with the same number in all."""

import subprocess
import sys
import tempfile

from support import PROGRAM

TRANSACTIONS = 256_000
ROUNDS = 5
MOST_GROWTH = 2
SHAPES = [((16, 1), (256, 1)), ((4, 4), (64, 4))]  # Accelerators and switches
SCRIPT = """
local accelerators, switches, all = tonumber(arg[1]), tonumber(arg[2]), tonumber(arg[3])
pod_open { accelerators = accelerators, switches = switches }
local start = os.clock()
local load = pod_load {
  pattern = "all_to_all", operation = "mixed", count = all // accelerators, depth = 16 * switches,
}
assert(load.completed == all and load.wrong == 0)
print(all / (os.clock() - start))
"""


def rate(script, shape):
    command = [PROGRAM, "shell", script, *map(str, (*shape, TRANSACTIONS))]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def main():
    missed = False
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(SCRIPT)
        script.flush()
        for shapes in SHAPES:
            rounds = [[rate(script.name, shape) for shape in shapes] for _ in range(ROUNDS)]
            small, large = map(max, zip(*rounds, strict=True))
            print(
                f"{shapes[0][1]} switch(es): {small:,.0f} transactions/s at 16 ports, "
                f"{large:,.0f} at 256; {small / large:.2f} times the cost (target: {MOST_GROWTH})"
            )
            if small / large > MOST_GROWTH:
                print(f"MISSED: the cost with {shapes[0][1]} switch(es) is over its target")
                missed = True
    return int(missed)


sys.exit(main())
