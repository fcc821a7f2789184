"""Capture with an ibscope analyzer, and read traces. docs/guide/python.md is the manual."""

from ._device import Device, DirectionStatus, Status, open
from ._library import DeviceError, Error, InputError
from ._record import Record
from ._traces import TraceWriter, read_fields, read_trace

__all__ = [
    "Device",
    "DeviceError",
    "DirectionStatus",
    "Error",
    "InputError",
    "Record",
    "Status",
    "TraceWriter",
    "open",
    "read_fields",
    "read_trace",
]
