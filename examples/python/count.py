"""Counts a run's packets for each QP: count.py DEVICE PACKETS"""

import sys
from collections import Counter

import ibscope

with ibscope.open(sys.argv[1]) as device:
    device.configure(packet_limit=int(sys.argv[2]))
    device.arm()
    counts = Counter(record.number("bth.destqp") for record in device if record.matches("bth"))

for qp, count in sorted(counts.items()):
    print(f"QP {qp}: {count} packets")
