"""Records, and the fields of the latest one."""

from typing import Any

from ._library import c_text, check, ffi, lib, made_by, names_with, text_of

_KINDS = names_with("IBSCOPE_KIND_")
_ERRORS = names_with("IBSCOPE_ERROR_")
_PACKET_KINDS = ("data_packet", "link_packet")
_NO_RING = memoryview(b"")


class Cursor:
    """Where a device or a reader is. Only the record that it is at has fields."""

    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer
        self.place = 0  # It rises whenever the library's record stops being valid
        self.ring = _NO_RING
        self.ring_address = 0
        self.views: list[memoryview] = []  # Those of the ring that the latest record gave out
        self._fields: dict[str, tuple[Any, int]] = {}
        self._filters: dict[str, Any] = {}
        self._number = ffi.new("uint64_t*")

    def leave_record(self) -> None:
        self.place += 1
        while self.views:
            try:
                self.views.pop().release()
            except BufferError:
                continue  # An array is made of it, and keeps the ring mapped

    def leave_ring(self) -> None:
        self.leave_record()
        self.ring = _NO_RING

    def field(self, name: str) -> tuple[Any, int]:
        """It and its IBSCOPE_FIELD_ type."""
        if name not in self._fields:
            field = made_by(lib.ibscope_find_field, "ibscope_field", self.pointer, c_text(name))
            self._fields[name] = field, lib.ibscope_field_type(field)
        return self._fields[name]

    def filter(self, text: str) -> Any:
        if text not in self._filters:
            parse = lib.ibscope_parse_filter
            self._filters[text] = made_by(parse, "ibscope_filter", self.pointer, c_text(text))
        return self._filters[text]

    def text(self, name: str) -> str | None:
        text = ffi.new("char**")
        result = check(lib.ibscope_get_text(self.pointer, self.field(name)[0], text))
        return None if result == lib.IBSCOPE_ABSENT else text_of(text[0])

    def number(self, name: str) -> int | None:
        result = check(lib.ibscope_get_number(self.pointer, self.field(name)[0], self._number))
        return None if result == lib.IBSCOPE_ABSENT else int(self._number[0])


class Record:
    """A packet, or another event on the link.

    The attributes last. Fields, and the data of a device's record, last only until the next call
    on the device or reader.
    """

    def __init__(self, raw: Any, cursor: Cursor, copies: bool) -> None:
        self.kind: str = _KINDS[raw.kind]
        """Such as data_packet, link_packet, gap or link_state."""
        self.time_ns: int = raw.time_ns
        """Since 1970."""
        self.dir: int = raw.dir
        self.trigger: bool = raw.trigger != 0
        self.original_length: int = raw.original_length
        """On the link. The data is shorter if the packet was cut."""
        self.lost_packets: int = raw.lost_packets
        """Of a gap."""
        self._errors: int = raw.errors
        self._raw = raw
        self._cursor = cursor
        self._place = cursor.place
        self._copy = self._copy_data() if copies else None

    @property
    def is_packet(self) -> bool:
        return self.kind in _PACKET_KINDS

    @property
    def errors(self) -> list[str]:
        """Such as icrc or length."""
        return [name for bit, name in sorted(_ERRORS.items()) if self._errors >> bit & 1]

    @property
    def data(self) -> memoryview:
        """A packet's bytes. From a device, they are in its ring; bytes() keeps them."""
        if self._copy is not None:
            return memoryview(self._copy)
        cursor = self._current_cursor()
        start = int(ffi.cast("uintptr_t", self._raw.bytes)) - cursor.ring_address
        if not 0 <= start < len(cursor.ring):
            return memoryview(self._copy_data())
        cursor.views.append(cursor.ring[start : start + self._raw.length])
        return cursor.views[-1]

    def __getitem__(self, name: str) -> int | float | str | None:
        """A field: a number, a time in seconds or a text. None if the record lacks it."""
        cursor = self._current_cursor()
        kind = cursor.field(name)[1]
        if kind == lib.IBSCOPE_FIELD_TEXT:
            return cursor.text(name)
        number = cursor.number(name)
        return number / 1e9 if number is not None and kind == lib.IBSCOPE_FIELD_TIME else number

    def __contains__(self, name: str) -> bool:
        return self[name] is not None

    def number(self, name: str) -> int | None:
        """A field that is a number, or a time in ns."""
        return self._current_cursor().number(name)

    def text(self, name: str) -> str | None:
        """Any field, as `ibscope decode --fields` prints it."""
        return self._current_cursor().text(name)

    def matches(self, expression: str) -> bool:
        cursor = self._current_cursor()
        return check(lib.ibscope_matches(cursor.pointer, cursor.filter(expression))) == 1

    def __repr__(self) -> str:
        return f"<Record {self.kind} dir={self.dir} time_ns={self.time_ns}>"

    def _copy_data(self) -> bytes:
        return bytes(ffi.buffer(self._raw.bytes, self._raw.length))

    def _current_cursor(self) -> Cursor:
        if self._cursor.place != self._place:
            raise ValueError("this record's data and fields are gone: it is not the latest")
        return self._cursor
