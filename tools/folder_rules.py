"""Fails if a file includes a header from a folder that its own may not use."""

import re
import sys
from pathlib import Path

# From the top down. Each may include only itself and those after it.
FIRMWARE_LAYERS = (
    "firmware/boot/",
    "firmware/application/",
    "firmware/transports/",
    "firmware/usb/standard",
    "firmware/usb/dfu",
    "firmware/usb/descriptors",
    "firmware/usb/control",
    "firmware/service/",
    "firmware/board/",
    "firmware/update/",
    "firmware/include/",
)
# For each folder, the beginnings of the paths that it may include. The first that fits counts.
SHARED_HEADERS = ("kmod/include/", "firmware/include/")
RULES: list[tuple[tuple[str, ...], tuple[str, ...]]] = [
    (("host/",), ("host/", *SHARED_HEADERS)),
    (("sim/",), ("sim/", "host/", "firmware/update/", *SHARED_HEADERS)),
    *(
        ((layer,), (*FIRMWARE_LAYERS[place:], "kmod/include/ibscope/mailbox.h"))
        for place, layer in enumerate(FIRMWARE_LAYERS)
    ),
    (("firmware/",), ("firmware/include/",)),  # Until a new folder has its place among the layers
    (("kmod/",), ("kmod/",)),
    (("tools/",), ("tools/", "sim/", "host/", "firmware/update/", *SHARED_HEADERS)),
    (("rtl/",), ("rtl/",)),
]
SEARCHED = ("host/include", "sim", "firmware", "tools/cli", "tools", "tests", ".", *SHARED_HEADERS)
SOURCES = {".c", ".h", ".cpp", ".hpp", ".S", ".sv"}
INCLUDE = re.compile(r'^\s*[#`]\s*include\s*["<]([^">]+)', re.MULTILINE)


def breaches(root: Path, path: Path, allowed: tuple[str, ...]) -> list[str]:
    found = []
    for name in INCLUDE.findall(path.read_text()):
        places = (folder / name for folder in (path.parent, *(root / one for one in SEARCHED)))
        # What is in none of them is generated, or the system's.
        header = next((place.resolve() for place in places if place.is_file()), None)
        if header and not str(header).removeprefix(f"{root}/").startswith(allowed):
            found.append(f"{path.relative_to(root)}: its folder may not use {name}")
    return found


def main(root: Path) -> int:
    found = []
    for path in sorted(
        path for top in root.iterdir() if top.name != "build" for path in top.rglob("*")
    ):
        name = str(path.relative_to(root))
        allowed = next((used for users, used in RULES if name.startswith(users)), None)
        if allowed and path.suffix in SOURCES and "node_modules" not in path.parts:
            found += breaches(root, path, allowed)
    sys.stderr.writelines(f"{line}\n" for line in found)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
