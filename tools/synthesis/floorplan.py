"""Fixes the BusEngine's block RAMs and multipliers on an ECP5-85F. Without these anchors, nextpnr
folds the design over itself, and its wires are up to a third longer.

The receivers run down the left and right edges. Between them are, from the top: the sequencer, the
queues of events, the comparators, the ingress buffers and the output buffer. The last two have the
same bits of all banks side by side.
"""

import re
from collections.abc import Sequence

from .netlist import Netlist

PLACES = 52  # In a row, in groups of four

# Cells, their row, and their places in it. Direction 1 is the mirror image of direction 0.
DIRECTION: list[tuple[str, int, Sequence[int]]] = [
    (r"u_receiver.*u_aligner", 10, range(12)),
    (r"u_receiver.*ring_q", 22, range(0, 13, 3)),
    (r"u_receiver.*u_facts", 22, [1, 2, 4, 5, 7, 8, 10, 11]),
    (r"u_receiver.u_queue", 46, range(12)),
    (r"u_receiver.u_bytes", 70, range(8)),
    (r"u_ingress.u_queue.u_rest", 46, range(13, 22)),
    (r"u_ingress.u_queue.u_times", 46, range(22, 24)),
]
ROWS: list[tuple[str, int, Sequence[int]]] = [
    *((rf"\[0\]\.{cells}", row, places) for cells, row, places in DIRECTION),
    *(
        (rf"\[1\]\.{cells}", row, [PLACES - 1 - place for place in places])
        for cells, row, places in DIRECTION
    ),
    (r"u_control\.u_queue", 46, range(24, 27)),
    (r"u_extractors", 34, range(14, 30)),
    (r"u_ingress\.u_bodies", 70, range(10, 42)),
    (r"u_writer\.u_buffer", 82, range(10, 42)),
    (r"u_boundaries", 82, range(42, 44)),
]


def _site(kind: str, row: int, place: int) -> str:
    group, member = divmod(place, 4)
    first_column = 4 + 9 * group + (2 if group > 6 else 0)
    if kind == "DP16KD":
        return f"X{first_column + 2 * member}/Y{row}/EBR{member}"
    offset = (0, 1, 4, 5)[member]
    return f"X{first_column + offset}/Y{row}/MULT18_{offset}"


def _order(name: str) -> list[int]:
    """Yosys numbers the blocks of a memory from its lowest bits, and they come before its bank."""
    numbers = [int(number) for number in re.findall(r"\d+", name)]
    return numbers if re.search("g_lane|g_slot|u_extractors", name) else numbers[::-1]


def fix_blocks(netlist: Netlist) -> None:
    cells = netlist.top["cells"]
    blocks = [name for name, cell in cells.items() if cell["type"] in ("DP16KD", "MULT18X18D")]
    for pattern, row, places in ROWS:
        names = sorted((name for name in blocks if re.search(pattern, name)), key=_order)
        if len(names) > len(places):
            raise SystemExit(f"{__file__}: {len(names)} cells match {pattern}, and do not fit")
        for name, place in zip(names, places, strict=False):
            cells[name]["attributes"]["BEL"] = _site(cells[name]["type"], row, place)
