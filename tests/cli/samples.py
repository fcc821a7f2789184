"""Small traces with a bit of everything, for tests that need ordinary traffic as input."""

import struct

from packets import (
    NAK,
    READ,
    READ_ONLY,
    RNR,
    SEND_FIRST,
    SEND_LAST,
    SEND_ONLY,
    UD_SEND,
    WRITE_ONLY,
    Trace,
    aeth,
    infiniband,
    mad,
    reth,
    routed,
    transport,
)

SESSION_FRAMES = 29
GID = b"\xfe\x80" + bytes(13) + b"\1"
BROADCAST_GID = bytes.fromhex("ff12401bffff0000 00000000ffffffff")
HOSTS = bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])


def ipoib(ether_type, packet):
    return struct.pack(">HH", ether_type, 0) + packet


def arp(operation, sender, target):
    head = struct.pack(">HHBBH", 32, 0x0800, 20, 4, operation)
    return ipoib(0x0806, head + bytes(20) + sender + bytes(20) + target)


def ping(number):
    head = struct.pack(">BBHIBBH", 0x45, 0, 28, 0, 64, 1, 0) + b"".join(HOSTS)
    return ipoib(0x0800, head + struct.pack(">BBHHH", 8, 0, 0, 1, number))


def neighbour_solicitation():
    head = struct.pack(">IHBB", 6 << 28, 24, 58, 255) + GID + BROADCAST_GID
    return ipoib(0x86DD, head + bytes([135]) + bytes(7) + GID)


def datagram(qp, payload):
    return transport(UD_SEND, qp, 0, struct.pack(">II", 0xB1B, 0x48), payload, ask=False)


def session(path):
    """Two hosts find each other, connect and talk, with pauses of seconds.

    Frames 1 to 6 are MADs for the SM and the SA, 7 to 9 are IPoIB's datagrams, 10 to 12 are the
    CM's handshake, 13 to 28 are the connection's traffic, and 29 is a datagram again.
    """
    trace = Trace()
    queries = [(1, 0x11), (1, 0x15), (3, 0x35)]
    for tid, (management_class, attribute) in enumerate(queries, 1):
        trace.mad(0, mad(management_class, 1, attribute, tid))
        trace.wait(20_000)
        trace.mad(1, mad(management_class, 0x81, attribute, tid))
    trace.wait(3 * 10**9)

    for payload in (neighbour_solicitation(), arp(1, *HOSTS)):
        trace.add(0, routed(1, 0xC000, (GID, BROADCAST_GID), datagram(0xFFFFFF, payload)))
    trace.add(1, infiniband(2, 1, datagram(0x48, arp(2, *reversed(HOSTS)))))

    request = struct.pack(">I4xQ16xI8xIHBxHH", 7, 0x1000, 0x11 << 8, 100 << 8, 0xFFFF, 0x10, 1, 2)
    trace.mad(0, mad(7, 3, 0x10, 4, data=request, at=24))
    trace.mad(1, mad(7, 3, 0x13, 4, data=struct.pack(">II4xI", 8, 7, 0x22 << 8), at=24))
    trace.mad(0, mad(7, 3, 0x14, 4, data=struct.pack(">II", 7, 8), at=24))

    for number in range(6):
        trace.wait(10**9)
        trace.request(SEND_ONLY, 100 + number, ping(number))
        trace.ack(100 + number, msn=number + 1)
    trace.request(WRITE_ONLY, 106, b"written", reth(7))
    trace.ack(106, msn=7)
    trace.request(READ, 107, headers=reth(5, 0x2000, key=9))
    trace.response(READ_ONLY, 107, b"read!", aeth(msn=8))
    trace.add(1, infiniband(2, 1, datagram(0x48, b"goodbye"), vl=1))
    assert len(trace.frames) == SESSION_FRAMES
    return trace.save(path)


def retries(path):
    """40 sends of two packets, one each 50 us, across the wrap of the PSN.

    Sends 5, 15 and 25 lose their first packet and get a NAK. Sends 10 and 30 get an RNR NAK, and
    come again 2 ms later. That makes 130 frames.
    """
    trace = Trace()
    for number in range(40):
        psn = 0xFFFFF0 + 2 * number
        trace.wait(47_000)
        if number in (5, 15, 25):
            trace.request(SEND_LAST, psn + 1, bytes(number + 1))
            trace.ack(psn, NAK, msn=number)
        if number in (10, 30):
            trace.request(SEND_FIRST, psn, bytes(256), ask=False)
            trace.ack(psn, RNR, msn=number)
            trace.wait(2_000_000)
        trace.request(SEND_FIRST, psn, bytes(256), ask=False)
        trace.request(SEND_LAST, psn + 1, bytes(number + 1))
        trace.ack(psn + 1, msn=number + 1)
    return trace.save(path)
