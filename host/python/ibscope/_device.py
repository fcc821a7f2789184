"""An open analyzer."""

import time
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ._library import InputError, StrPath, c_text, check, ffi, lib, made_by, names_with
from ._record import Cursor, Record
from ._traces import TraceWriter

_MODES = {name: number for number, name in names_with("IBSCOPE_MODE_").items()}
_STATES = names_with("IBSCOPE_RUN_STATE_")
_STOP_REASONS = names_with("IBSCOPE_STOP_REASON_")
# Python sees a signal only between calls.
_LONGEST_WAIT_SECONDS = 0.1


@dataclass(frozen=True)
class DirectionStatus:
    link_up: bool
    data_packets: int
    link_packets: int
    bytes: int
    errors: int


@dataclass(frozen=True)
class Status:
    """Of the current or last run. `recorded`, `dropped` and `lost` add up to the packets seen."""

    state: str
    stop_reason: str
    triggers: int
    start_time_ns: int
    elapsed_ns: int
    trigger_time_ns: int | None
    recorded: int
    dropped: int
    lost: int
    keys_lost: int
    counters: tuple[int, ...]
    directions: tuple[DirectionStatus, ...]


class Device:
    """For one thread at a time. Iterating gives the records of a run, until it ends."""

    def __init__(self, name: str) -> None:
        opened = made_by(lib.ibscope_open, "ibscope_device", c_text(name))
        self._handle: Any = ffi.gc(opened, lib.ibscope_close)
        self._cursor = Cursor(lib.ibscope_device_cursor(self._handle))
        self._record = ffi.new("ibscope_record**")
        self._was_armed = False
        self._ring_in_use: weakref.ref[Any] | None = None

    def configure(
        self,
        *,
        trigger: str | None = None,
        drop: str | None = None,
        mode: Literal["stream", "snapshot", "manual", "event", "automatic"] = "automatic",
        buffer_bytes: int = 16 << 20,
        position: float = 0.5,
        packet_limit: int = 0,
        duration_ns: int = 0,
        segments: int = 1,
        upload_bytes: int = 0,
    ) -> None:
        """As the flags of `ibscope record`. `trigger` is a sequence, or a trigger file's text."""
        if mode not in _MODES:
            raise InputError(f"{mode!r} is not one of {', '.join(sorted(_MODES))}")
        if not isinstance(trigger, str | None):
            raise InputError("the trigger must be a text; for a file, use Path.read_text()")
        texts = [
            ffi.NULL if one is None else ffi.new("char[]", c_text(one)) for one in (trigger, drop)
        ]
        members = {
            "size": ffi.sizeof("ibscope_settings"),
            "mode": _MODES[mode],
            "buffer_bytes": buffer_bytes,
            "position": position,
            "trigger": texts[0],
            "drop": texts[1],
            "packet_limit": packet_limit,
            "duration_ns": duration_ns,
            "segments": segments,
            "upload_bytes": upload_bytes,
        }
        try:
            settings = ffi.new("ibscope_settings*", members)
        except OverflowError as error:
            raise InputError(f"a setting is out of range: {error}") from None
        self._cursor.leave_ring()
        if self._ring_in_use is not None and self._ring_in_use() is not None:
            raise BufferError("a slice or an array still points into the ring; delete it first")
        check(lib.ibscope_configure(self._leave_record(), settings))

    def arm(self) -> None:
        """Starts a run, and ends one that is still on."""
        check(lib.ibscope_arm(self._leave_record()))
        self._was_armed = True
        if not self._cursor.ring:
            self._map_ring()

    def read(self, timeout: float | None = None) -> Record | None:
        """The next record, or None after so many seconds. Raises EOFError once the run is over."""
        handle = self._leave_record()
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            left = _LONGEST_WAIT_SECONDS if deadline is None else deadline - time.monotonic()
            wait_ms = round(1000 * max(0, min(left, _LONGEST_WAIT_SECONDS)))
            result = check(lib.ibscope_read_within(handle, wait_ms, self._record))
            if result == lib.IBSCOPE_OK:
                return Record(self._record[0], self._cursor, copies=False)
            if result == lib.IBSCOPE_END:
                raise EOFError("the run is over")
            if wait_ms == 0:
                return None

    def __iter__(self) -> Iterator[Record]:
        try:
            while record := self.read():
                yield record
        except EOFError:
            return

    def fileno(self) -> int:
        """For select, selectors and asyncio. When it is readable, call read(0)."""
        return check(lib.ibscope_get_descriptor(self._open_handle()))

    def press_button(self) -> None:
        check(lib.ibscope_press_button(self._leave_record()))

    def stop(self) -> None:
        """Go on reading to the end."""
        check(lib.ibscope_stop(self._leave_record()))

    def abort_upload(self) -> None:
        """The same, but of the records that the host does not have yet, only triggers will come."""
        check(lib.ibscope_abort_upload(self._leave_record()))

    def save(self, path: StrPath) -> None:
        """Writes the rest of the run as a trace."""
        if not self._was_armed:
            raise InputError("there is no run to save; arm the device first")
        with TraceWriter(path) as trace:
            for record in self:
                trace.write(record)

    def status(self) -> Status:
        raw = made_by(lib.ibscope_get_status, "ibscope_status", self._open_handle())
        return Status(
            state=_STATES[raw.state],
            stop_reason=_STOP_REASONS[raw.stop_reason],
            triggers=raw.triggers,
            start_time_ns=raw.start_time_ns,
            elapsed_ns=raw.elapsed_ns,
            trigger_time_ns=raw.trigger_time_ns if raw.triggers else None,
            recorded=raw.recorded,
            dropped=raw.dropped,
            lost=raw.lost,
            keys_lost=raw.keys_lost,
            counters=tuple(raw.counters),
            directions=tuple(
                DirectionStatus(
                    link_up=one.link_state & lib.IBSCOPE_LINK_STATE_UP_MASK != 0,
                    data_packets=one.data_packets,
                    link_packets=one.link_packets,
                    bytes=one.bytes,
                    errors=one.errors,
                )
                for one in raw.directions
            ),
        )

    def close(self) -> None:
        """Ends a run. The device is let go once nothing points into its ring any more."""
        self._cursor.leave_ring()
        if self._handle is not None and self._ring_in_use is not None and self._ring_in_use():
            lib.ibscope_abort_upload(self._handle)
        self._handle = None

    def __enter__(self) -> "Device":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # A record may outlive us, and must not reach a closed device.
        if hasattr(self, "_cursor"):
            self._cursor.leave_ring()

    def _open_handle(self) -> Any:
        if self._handle is None:
            raise ValueError("the device is closed")
        return self._handle

    def _leave_record(self) -> Any:
        self._cursor.leave_record()
        return self._open_handle()

    def _map_ring(self) -> None:
        start, size = ffi.new("uint8_t**"), ffi.new("uint64_t*")
        handle = self._handle
        check(lib.ibscope_get_ring(handle, start, size))
        # Through this, every view of the ring keeps the device open, and so the ring mapped.
        ring = ffi.buffer(ffi.gc(start[0], lambda _: handle), size[0])
        self._ring_in_use = weakref.ref(ring) if size[0] else None
        self._cursor.ring = memoryview(ring).toreadonly()
        self._cursor.ring_address = int(ffi.cast("uintptr_t", start[0]))


def open(name: str) -> Device:
    """`name` is /dev/ibscopeN, usb, usb:SERIAL, /dev/uioN, map:FILE, sim:FILE or model:FILE."""
    return Device(name)
