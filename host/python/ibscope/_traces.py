"""Reading and writing trace files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ._library import InputError, StrPath, c_text, check, ffi, lib, made_by
from ._record import Cursor, Record

if TYPE_CHECKING:
    import numpy as np


@contextmanager
def _opened(path: StrPath) -> Iterator[tuple[Any, Cursor]]:
    reader = made_by(lib.ibscope_reader_open, "ibscope_reader", c_text(path))
    cursor = Cursor(lib.ibscope_reader_cursor(reader))
    try:
        yield reader, cursor
    finally:
        cursor.leave_record()
        lib.ibscope_reader_close(reader)


def read_trace(path: StrPath, where: str | None = None) -> Iterator[Record]:
    """The records of any file that `ibscope decode` reads, or those that match."""
    with _opened(path) as (reader, cursor):
        wanted = None if where is None else cursor.filter(where)
        record = ffi.new("ibscope_record**")
        while check(lib.ibscope_reader_next(reader, record)) == lib.IBSCOPE_OK:
            if wanted is None or check(lib.ibscope_matches(cursor.pointer, wanted)):
                yield Record(record[0], cursor, copies=True)
                cursor.leave_record()


def read_fields(
    path: StrPath, names: Iterable[str], where: str | None = None
) -> "dict[str, np.ma.MaskedArray[Any, Any]]":
    """An array for each field, with an item for each frame, which is masked if the frame lacks it.

    Numbers are uint64, times are float64 seconds, and all else is str.
    """
    # It takes longer to import than a short capture takes.
    import numpy as np

    names = [] if isinstance(names, str) else list(names)
    if not names:
        raise InputError("give a list of one or more fields")
    with _opened(path) as (reader, cursor):
        fields, kinds = zip(*map(cursor.field, names), strict=True)
        wanted = ffi.NULL if where is None else cursor.filter(where)
        columns, rows = ffi.new("ibscope_column**"), ffi.new("uint64_t*")
        present = [bytearray() for _ in names]
        values = [bytearray() for _ in names]
        read = lib.ibscope_reader_columns
        while check(read(reader, wanted, fields, len(fields), columns, rows)) == lib.IBSCOPE_OK:
            for number, column in enumerate(columns[0][0 : len(fields)]):
                present[number] += ffi.buffer(column.present, rows[0])
                if column.numbers:
                    values[number] += ffi.buffer(column.numbers, 8 * rows[0])
                else:
                    values[number] += ffi.buffer(column.texts, column.text_bytes)

    def array_of(kind: int, data: bytearray) -> Any:
        if kind == lib.IBSCOPE_FIELD_TEXT:
            lines = data.decode(errors="replace").split("\n")
            return np.fromiter(lines, dtype=object, count=len(lines) - 1)
        numbers = np.frombuffer(data, dtype=np.uint64)
        return numbers / 1e9 if kind == lib.IBSCOPE_FIELD_TIME else numbers

    masked: Any = np.ma.MaskedArray
    return {
        name: masked(array_of(kind, data), mask=np.frombuffer(flags, dtype=np.uint8) == 0)
        for name, kind, data, flags in zip(names, kinds, values, present, strict=True)
    }


class TraceWriter:
    """Writes a device's records as pcapng. The file appears when the `with` block ends.

    After an exception it appears too, if it has any record, so that a capture is not lost.
    """

    def __init__(self, path: StrPath) -> None:
        made = made_by(lib.ibscope_trace_create, "ibscope_trace", c_text(path))
        self._trace: Any = ffi.gc(made, lib.ibscope_trace_close)
        self._has_records = False

    def write(self, record: Record) -> None:
        """It must be the device's latest."""
        if self._trace is None:
            raise ValueError("the trace is closed")
        if record._copy is not None:
            raise InputError("this takes a device's records; 'ibscope export' copies a trace's")
        record._current_cursor()
        check(lib.ibscope_trace_write(self._trace, record._raw))
        self._has_records = True

    def __enter__(self) -> "TraceWriter":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        trace, self._trace = self._trace, None
        with trace:
            if error is None or self._has_records:
                check(lib.ibscope_trace_commit(trace))
