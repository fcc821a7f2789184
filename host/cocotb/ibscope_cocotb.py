"""The host of a probe in a cocotb test. It runs the same library as a board does.

    probe = await Probe.open(dut)
    await probe.arm(trigger="ar.addr == 0x40")
    ...  # Run the test
    await probe.stop()
    await probe.save("trace.pcapng")

`dut` has the scope_* ports of a generated top, and scope_rst has ended. It needs cocotb 2.
"""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import cocotb
from cocotb.task import bridge, resume
from cocotb.triggers import RisingEdge

MODES = {"stream": 0, "snapshot": 1, "manual": 2, "event": 3, None: 0xFF}
MOST_CYCLES_OF_AN_ACCESS = 100_000
CYCLES_OF_A_WAIT = 256

_Read = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint32, POINTER(c_uint32))
_Write = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint32, c_uint32)
_Wait = ctypes.CFUNCTYPE(c_int, c_void_p)


class _Transport(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("reserved", c_uint32),
        ("user", c_void_p),
        ("read", _Read),
        ("write", _Write),
        ("wait", _Wait),
        ("memory", c_void_p),
        ("memory_bytes", c_uint64),
        ("memory_address", c_uint64),
    ]


class _Settings(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("mode", c_uint32),
        ("buffer_bytes", c_uint64),
        ("position", c_double),
        ("trigger", c_char_p),
        ("drop", c_char_p),
        ("packet_limit", c_uint64),
        ("duration_ns", c_uint64),
        ("segments", c_uint32),
        ("codes", c_uint32),
        ("lanes", c_uint32 * 2),
        ("upload_bytes", c_uint64),
    ]


class ProbeError(Exception):
    """The library refused a setting, or the probe failed."""


def _library() -> ctypes.CDLL:
    """That of the install which has this file, or else the system's."""
    prefix = Path(__file__).resolve().parents[3]
    own = [*prefix.glob("lib*/libibscope.so.1"), *prefix.glob("lib/*/libibscope.so.1")]
    library = ctypes.CDLL(str(own[0]) if own else "libibscope.so.1")
    library.ibscope_last_error.restype = c_char_p
    return library


class _Registers:
    """An AXI4-Lite master."""

    def __init__(self, dut: Any) -> None:
        self._dut = dut
        for name, level in dict(awvalid=0, wvalid=0, arvalid=0, bready=1, rready=1).items():
            self._port(name).value = level
        for name in ("awaddr", "araddr", "wdata"):
            self._port(name).value = 0
        self._port("wstrb").value = 0xF

    def _port(self, name: str) -> Any:
        return getattr(self._dut, f"scope_s_axi_{name}")

    async def _transfer(self, asking: list[str], answer: str) -> None:
        for channel in asking:
            self._port(f"{channel}valid").value = 1
        for _ in range(MOST_CYCLES_OF_AN_ACCESS):
            await RisingEdge(self._dut.scope_clk)
            for channel in asking:
                if self._port(f"{channel}ready").value:
                    self._port(f"{channel}valid").value = 0
            if self._port(f"{answer}valid").value:
                return
        raise ProbeError("the probe does not answer; is scope_rst low?")

    async def read(self, address: int) -> int:
        self._port("araddr").value = address
        await self._transfer(["ar"], "r")
        value = self._port("rdata").value
        if not value.is_resolvable:
            raise ProbeError(f"the register at {address:#x} reads as {value}")
        return int(value)

    async def write(self, address: int, value: int) -> None:
        self._port("awaddr").value = address
        self._port("wdata").value = value
        await self._transfer(["aw", "w"], "b")

    async def wait(self) -> None:
        for _ in range(CYCLES_OF_A_WAIT):
            await RisingEdge(self._dut.scope_clk)
            if self._dut.scope_irq.value:
                return


class _Memory:
    """An AXI4 slave for the DMA of the full form."""

    def __init__(self, dut: Any, size: int) -> None:
        self._dut = dut
        self.bytes = bytearray(size)
        self._beat_bytes = len(self._port("wstrb"))
        for name in ("awready", "wready", "bvalid", "bresp", "arready", "rvalid", "rresp", "rdata"):
            self._port(name).value = 0
        cocotb.start_soon(self._serve_writes())
        cocotb.start_soon(self._serve_reads())

    def _port(self, name: str) -> Any:
        return getattr(self._dut, f"scope_m_axi_{name}")

    async def _handshake(self, own: str, theirs: str) -> None:
        self._port(own).value = 1
        await RisingEdge(self._dut.scope_clk)
        while not self._port(theirs).value:
            await RisingEdge(self._dut.scope_clk)
        self._port(own).value = 0

    async def _burst(self, channel: str) -> range:
        await self._handshake(f"{channel}ready", f"{channel}valid")
        first = int(self._port(f"{channel}addr").value) // self._beat_bytes * self._beat_bytes
        beats = int(self._port(f"{channel}len").value) + 1
        return range(first, first + beats * self._beat_bytes, self._beat_bytes)

    async def _serve_writes(self) -> None:
        while True:
            for address in await self._burst("aw"):
                await self._handshake("wready", "wvalid")
                strobes, data = int(self._port("wstrb").value), self._port("wdata").value
                for i in range(self._beat_bytes):
                    if strobes >> i & 1:
                        self.bytes[address + i] = int(data[8 * i + 7 : 8 * i])
            await self._handshake("bvalid", "bready")

    async def _serve_reads(self) -> None:
        while True:
            for address in await self._burst("ar"):
                beat = self.bytes[address : address + self._beat_bytes]
                self._port("rdata").value = int.from_bytes(beat, "little")
                await self._handshake("rvalid", "rready")


class Probe:
    """Each method lets the simulation run while it works, and raises ProbeError if it fails."""

    def __init__(self, dut: Any, memory_bytes: int) -> None:
        self._library = _library()
        self._device = c_void_p()
        self._failure: BaseException | None = None
        registers = _Registers(dut)

        def read(address: int, value: Any) -> None:
            value[0] = resume(registers.read)(address)

        self._transport = _Transport(
            size=ctypes.sizeof(_Transport),
            read=_Read(self._callback(read)),
            write=_Write(self._callback(resume(registers.write))),
            wait=_Wait(self._callback(resume(registers.wait))),
        )
        if hasattr(dut, "scope_m_axi_awvalid"):
            self._memory = _Memory(dut, memory_bytes)
            self._transport.memory = ctypes.addressof(ctypes.c_char.from_buffer(self._memory.bytes))
            self._transport.memory_bytes = memory_bytes

    def _callback(self, function: Callable[..., None]) -> Callable[..., int]:
        """An exception cannot pass through C, so it waits here for the library to return."""

        def call(_user: int, *arguments: Any) -> int:
            try:
                function(*arguments)
            except BaseException as failure:
                self._failure = failure
                return -1
            return 0

        return call

    async def _call(self, name: str, *arguments: Any) -> None:
        def call() -> str | None:
            failed = getattr(self._library, f"ibscope_{name}")(*arguments) < 0
            return str(self._library.ibscope_last_error().decode()) if failed else None

        message = await bridge(call)()
        failure, self._failure = self._failure, None
        if message is not None:
            raise ProbeError(failure or message) from failure

    @classmethod
    async def open(cls, dut: Any, memory_bytes: int = 32 << 20) -> "Probe":
        probe = cls(dut, memory_bytes)
        await probe._call(
            "open_transport", ctypes.byref(probe._transport), ctypes.byref(probe._device)
        )
        return probe

    async def arm(
        self,
        trigger: str | None = None,
        *,
        drop: str | None = None,
        mode: str | None = None,
        buffer_bytes: int = 16 << 20,
        position: float = 0.5,
        count: int = 0,
        duration_ns: int = 0,
    ) -> None:
        """`trigger` is a sequence or a trigger file's text. The rest is as for `ibscope record`."""
        settings = _Settings(
            size=ctypes.sizeof(_Settings),
            mode=MODES[mode],
            buffer_bytes=buffer_bytes,
            position=position,
            trigger=trigger.encode() if trigger else None,
            drop=drop.encode() if drop else None,
            packet_limit=count,
            duration_ns=duration_ns,
            segments=1,
        )
        await self._call("configure", self._device, ctypes.byref(settings))
        await self._call("arm", self._device)

    async def stop(self) -> None:
        await self._call("stop", self._device)

    async def save(self, path: str | Path) -> None:
        """Reads until the run ends, and writes a pcapng file."""
        await self._call("save", self._device, bytes(Path(path)))

    def close(self) -> None:
        self._library.ibscope_close(self._device)
        self._device = c_void_p()
