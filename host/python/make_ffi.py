"""Makes the package's declarations from the C headers: make_ffi.py hw.h ibscope.h OUT.py"""

import re
import sys
from pathlib import Path

from cffi import FFI

CONSTANT = re.compile(r"^#define \w+ (?:0x[0-9A-Fa-f]+|\d+)[ul]*\b", re.MULTILINE)
# cffi has no preprocessor.
NOT_FOR_CFFI = re.compile(r"^#ifdef __cplusplus\n.*\n#endif|^#(?:.*\\\n)*.*", re.MULTILINE)


def main(registers: str, interface: str, output: str) -> None:
    header = Path(interface).read_text()
    ffi = FFI()
    ffi.cdef("\n".join(CONSTANT.findall(Path(registers).read_text() + header)))
    ffi.cdef(NOT_FOR_CFFI.sub("", header))
    ffi.set_source("ibscope._ffi", None)
    ffi.emit_python_code(output)
    # cffi leaves a file alone that would not change, and the build would then make it again.
    Path(output).touch()


if __name__ == "__main__":
    main(*sys.argv[1:])
