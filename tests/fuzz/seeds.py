"""Fills the folders `traces` and `texts` with small inputs for the fuzzer to start from."""

import gzip
import random
import subprocess
from pathlib import Path

import containers
import packets
import samples
import test_management as management
import test_transport as transport
import test_verify as verify
from support import ROOT

traces, texts = Path("traces"), Path("texts")

for sample in ROOT.glob("tests/formats/**/*.*"):
    (traces if sample.suffix == ".pcapng" else texts).joinpath(sample.name).write_bytes(
        sample.read_bytes()
    )
samples.session(traces / "session")
for path in [*ROOT.glob("tests/captures/*.pcap"), *ROOT.parent.glob("shared/captures/**/*.pcap")]:
    frames = list(packets.frames_of_pcap(path))
    for at in range(0, min(len(frames), 200), 16):
        packets.save_pcap(traces / f"{path.stem}-{at}", path.read_bytes()[20], frames[at : at + 24])
exchange = verify.exchange()[0].save(traces / "exchange")
(traces / "gzip").write_bytes(gzip.compress(exchange.read_bytes()))
(traces / "erf").write_bytes(b"".join(packets.frames_of_pcap(exchange)))
for program in ("zstd", "lz4"):
    with (traces / program).open("wb") as packed:
        subprocess.run([program, "-c", exchange], stdout=packed, check=True)
roce = [containers.roce(*one) for one in containers.writes(1)]
containers.pcapng(
    traces / "mirrored",
    containers.interface(containers.ETHERNET, [(3, b"ibscope; packets lost"), (13, b"\4")]),
    containers.interface(containers.ERF),
    containers.packet_block(0, containers.erspan2(roce[0][:128]), flags=1 << 24 | 2),
    containers.packet_block(1, containers.erspan3(containers.vxlan(roce[1]), containers.ipv6)),
    containers.packet_block(2, containers.erf(2, roce[2], kind=2, flags=0x18, lost=1), on=1),
    containers.packet_block(3, roce[3], dropped=2),
    containers.statistics(5),
)
management.node_table([1, 3, 2], management.NAMES).save(traces / "table")
for seed in range(8):
    messages = [("send", 600), ("read", 600), ("write", 300), ("read", 1)] * 2
    transport.LossyLink(random.Random(seed), messages, 0xFFFFF8).run().save(
        traces / f"lossy-{seed}"
    )

for path in ROOT.glob("tests/bitstreams/*.gz"):
    (traces / path.stem).write_bytes(gzip.decompress(path.read_bytes())[:4096])

for number, text in enumerate(
    [
        *(path.read_text() for path in ROOT.glob("docs/cookbook/*.trigger")),
        "ack then 3 times bth.psn & 0xf in {1, 4..6} within 10us restart on error",
        'payload[0:4] == "ping" or grh.dgid == fe80::1 and not row.status contains "x"',
        'Switch 8 "S-0000000000000001" # "big" base port 0 lid 1 lmc 0\n'
        '[1] "H-0000000000000002"[1](3) # "h" lid 2 4xSDR\nCa 2 "H-0000000000000002" # "h"\n',
        "{ SW Ports:08 SystemGUID:1 NodeGUID:1 PortGUID:1 VenID:2 DevID:3 Rev:0 {big} LID:1 PN:1 }"
        "{ CA Ports:02 SystemGUID:2 NodeGUID:2 PortGUID:3 VenID:2 DevID:3 Rev:0 {h} LID:2 PN:1 }"
        " PHY=4x LOG=ACT SPD=5\n",
        "SYSTEM B,B:x\nNODE SW 4 M U1\n1 -4x-5G-> P\n2 -> Q\nTOPSYSTEM T\nSUBSYSTEM B b\nP -> c P\n"
        "Q -> L1\nSUBSYSTEM B c\nQ -> L2\n\nT one CFG: c=x\nL1 -> T two L2\n",
        "# lanes\n0011111010 - - - 1100001011 - - -\n",
        "10us ext 0x01\n20us button\n",
        '\7{"assignments":[{"qp":"4/0x48","protocol":"srp","peer":"::1/2"}]}',
    ]
):
    (texts / str(number)).write_text(text)
