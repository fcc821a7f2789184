"""Fixes the BusEngine's wide block RAMs on an ECP5-85F. Without these anchors, nextpnr folds the
design over itself, and its wires are up to a third longer.

The receivers get the left and right edges, with the comparators between them. Below are the ingress
buffers and the output buffer, with the same bits of all banks side by side.
"""

import re

from .netlist import Netlist

COLUMNS = [4 + 9 * group + 2 * i + (2 if group > 6 else 0) for group in range(13) for i in range(4)]

# Cells, their row, the first one's place in it, and which way the others follow.
ROWS = [
    (r"\[0\]\.u_receiver.*ring_q", 22, 0, 1),
    (r"\[1\]\.u_receiver.*ring_q", 22, 51, -1),
    (r"\[0\]\.u_receiver\.u_queue", 46, 0, 1),
    (r"\[1\]\.u_receiver\.u_queue", 46, 51, -1),
    (r"u_ingress\.u_queue\.u_rest", 46, 16, 1),
    (r"u_ingress\.u_bodies", 70, 19, 1),
    (r"u_writer\.u_buffer", 82, 19, 1),
]


def fix_memories(netlist: Netlist) -> None:
    cells = netlist.top["cells"]
    memories = [name for name, cell in cells.items() if cell["type"] == "DP16KD"]
    for pattern, row, first, step in ROWS:
        names = [name for name in memories if re.search(pattern, name)]
        # Yosys numbers the blocks of a memory from its lowest bits.
        names.sort(key=lambda name: (int(name.rpartition(".")[2]), name))
        for i, name in enumerate(names):
            place = first + step * i
            cells[name]["attributes"]["BEL"] = f"X{COLUMNS[place]}/Y{row}/EBR{place % 4}"
