"""Fails if shared code names a front end, where it should ask the front end's descriptor.

Usage: python3 tools/front_end_rules.py TOP_OF_THE_CHECKOUT
"""

import os
import re
import sys
from pathlib import Path

# So many files outside a front end's own may name it. The line that registers it is in one of them.
MOST_OTHER_FILES = 10
# These may name no front end at all.
ENGINE_RTL = ("rtl/core/", "rtl/engine/", "rtl/dma/", "rtl/common/")
# RoCE shares InfiniBand's transport, so its headers are the common words of the host and the tools.
SHARED_TRANSPORT = "infiniband"
# Ethernet is a link type of ordinary capture files too, so tests of any subject build such frames.
FREE_IN_TESTS = "ethernet"
# A probe is no protocol, but the way in for any bus. Flags, the viewer and the build all offer it.
ANY_BUS = "probe"
REGISTRATION = re.compile(r"^ibscope_front_end\((\w+)(?:.* RTL (\w+))?", re.MULTILINE)
NOT_SOURCE = re.compile(r"\.(md|png|pcap)$|^tests/formats/|package-lock")
NOT_OURS = re.compile(r"build.*|node_modules|__pycache__|\..*")


def mention(names: list[str]) -> re.Pattern[str]:
    """Finds the name `bus` in `bus_tap` and in `kBusTap`, but not in `abuse` or `busy`."""
    start = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    return re.compile(f"{start}(?i:{'|'.join(names)})(?![a-z])")


def sources(root: Path) -> dict[str, str]:
    texts = {}
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if not NOT_OURS.fullmatch(name)]
        for path in (Path(folder, name) for name in files):
            if not NOT_SOURCE.search(name := str(path.relative_to(root))):
                texts[name] = path.read_text(errors="replace").replace("IBSCOPE", "")
    return texts


def breaches(texts: dict[str, str]) -> list[str]:
    found = []
    for name, rtl_folder in REGISTRATION.findall(texts["front_ends.cmake"]):
        if name == ANY_BUS:
            continue
        names = mention([name, rtl_folder or name])
        others = sorted(
            path for path, text in texts.items() if names.search(text) and not names.search(path)
        )
        found += [
            f"{path}: the engine's RTL may not name {name}"
            for path in others
            if path.startswith(ENGINE_RTL)
        ]
        if name == FREE_IN_TESTS:
            others = [path for path in others if not path.startswith("tests/")]
        # A probe's streams can carry other front ends' frames.
        others = [path for path in others if not mention([ANY_BUS]).search(path)]
        if name != SHARED_TRANSPORT and len(others) > MOST_OTHER_FILES:
            found.append(
                f"{len(others)} files outside its own name {name}, and {MOST_OTHER_FILES} may: "
                + ", ".join(others)
            )
    return found


if __name__ == "__main__":
    lines = breaches(sources(Path(sys.argv[1])))
    sys.stderr.writelines(f"{line}\n" for line in lines)
    sys.exit(bool(lines))
