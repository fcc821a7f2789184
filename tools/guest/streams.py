"""Carries the guest command's stdin, stdout, stderr and signals over virtual serial ports."""

import contextlib
import os
import secrets
import socket
import threading

CHUNK_BYTES = 1 << 16
PORTS = ("stdin", "stdout", "stderr", "signals")


class Streams:
    """A port has no end of file, so each output ends with a mark that no program would print."""

    def __init__(self) -> None:
        self.end_mark = "ibscope-end-" + secrets.token_hex(16)
        pairs = {name: socket.socketpair() for name in PORTS}
        self._ours = {name: pair[0] for name, pair in pairs.items()}
        self.theirs = {name: pair[1] for name, pair in pairs.items()}
        self._after_mark: dict[str, bytes] = {}

    def signal(self, name: str) -> None:
        with contextlib.suppress(OSError):
            self._ours["signals"].sendall(name.encode() + b"\n")

    def carry(self, with_stdin: bool) -> int | None:
        """Gives the command's status once all its output is out, or None if the guest died."""
        for end in self.theirs.values():
            end.close()
        if with_stdin:
            threading.Thread(target=self._copy_stdin, daemon=True).start()
        errors = threading.Thread(target=self._copy_output, args=("stderr", 2), daemon=True)
        errors.start()
        self._copy_output("stdout", 1)
        errors.join()
        self.signal("off")
        return int(self._after_mark["stdout"]) if "stdout" in self._after_mark else None

    def _copy_stdin(self) -> None:
        port = self._ours["stdin"]
        with contextlib.suppress(OSError):
            # Reading the terminal from the background would stop us.
            if not os.isatty(0) or os.tcgetpgrp(0) == os.getpgrp():
                while chunk := os.read(0, CHUNK_BYTES):
                    port.sendall(chunk)
        with contextlib.suppress(OSError):
            port.shutdown(socket.SHUT_WR)

    def _write(self, descriptor: int, data: bytes) -> None:
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            self.signal("PIPE")
            self.signal("HUP")

    def _copy_output(self, name: str, descriptor: int) -> None:
        mark = b"\0" + self.end_mark.encode()
        held = b""
        with contextlib.suppress(ConnectionError):
            while chunk := self._ours[name].recv(CHUNK_BYTES):
                data, found, rest = (held + chunk).partition(mark)
                if found:
                    held = found + rest
                else:
                    start = data.rfind(b"\0", -len(mark))
                    may_be_mark = start >= 0 and mark.startswith(data[start:])
                    data, held = (data[:start], data[start:]) if may_be_mark else (data, b"")
                self._write(descriptor, data)
                if rest.endswith(b"\n"):
                    self._after_mark[name] = rest
                    return
        self._write(descriptor, held)
