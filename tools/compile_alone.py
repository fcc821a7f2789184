"""Fails if a .cpp or .hpp file does not compile alone, which a unity build would hide.

Usage: compile_alone.py BUILD_FOLDER [FOLDER]

Nearly all the time goes into headers. So the headers that many files include are precompiled, and
each other file starts from the largest of those that it would have included anyway.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

CLANG = ["clang++-14", "-std=c++20", "-w", "-fpch-instantiate-templates"]
INCLUDE = re.compile(r'^#include ["<]([^">]+)', re.MULTILINE)
# Of libraries' headers, only these are worth precompiling. The rest are in C, or are
# SystemC's, which must not come before Verilator's.
CXX_LIBRARY_HEADER = re.compile(r"(?!systemc$|tlm$)\w+|.*\.hpp|(fmt|gmock|gtest)/.*")
USERS_WORTH_PRECOMPILING = 5


@dataclass(eq=False)
class File:
    name: str  # The path of one of ours, or the name of a library's header
    flags: list[str]
    includes: list["File"] = field(default_factory=list)
    all_includes: set["File"] = field(default_factory=set)  # With what those include
    precompiled: Path | None = None


def sources(build: Path) -> dict[Path, list[str]]:
    """Each of our .cpp files that the build compiles, with its include folders and macros."""
    found: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags = [word for word in words if word.startswith(("-I", "-D", "-isystem"))]
        unit = Path(entry["file"])
        members = INCLUDE.findall(unit.read_text()) if unit.parent.name == "Unity" else [unit]
        found |= {Path(member).resolve(): flags for member in members}
    return {path: flags for path, flags in found.items() if path.suffix == ".cpp"}


def add(files: dict[str, File], path: Path, flags: list[str]) -> File:
    """Adds the file and all that it includes. A header gets the flags of its first user."""
    if str(path) in files:
        return files[str(path)]
    file = files[str(path)] = File(str(path), flags)
    folders = [path.parent, *(Path(flag[2:]) for flag in flags if flag.startswith("-I"))]
    for name in INCLUDE.findall(path.read_text()):
        ours = next((folder / name for folder in folders if (folder / name).is_file()), None)
        if ours and ours.suffix == ".hpp":
            file.includes.append(add(files, ours.resolve(), flags))
        elif not ours and CXX_LIBRARY_HEADER.fullmatch(name):
            file.includes.append(files.setdefault(name, File(name, flags)))
    file.all_includes.update(file.includes, *(one.all_includes for one in file.includes))
    return file


def clang(file: File, *arguments: str | Path) -> str:
    """Gives the errors, or nothing if it succeeds."""
    result = subprocess.run([*CLANG, *file.flags, *arguments], capture_output=True, text=True)
    return f"{file.name} does not compile alone:\n{result.stderr}" if result.returncode else ""


def precompile(header: File, stub: Path) -> str:
    stub.write_text(f"#include <{header.name}>\n")
    errors = clang(header, "-x", "c++-header", stub, "-o", stub.with_suffix(".pch"))
    header.precompiled = None if errors else stub.with_suffix(".pch")
    return errors


def check(file: File) -> str:
    bases = [one.precompiled for one in file.all_includes if one.precompiled]
    start = ["-include-pch", str(max(bases, key=os.path.getsize))] if bases else []
    return clang(file, *start, "-fsyntax-only", file.name)


def main(build: Path, folder: Path) -> int:
    files: dict[str, File] = {}
    for path, flags in sources(build).items():
        if path.is_relative_to(folder) and not path.is_relative_to(build):
            add(files, path, flags)
    if not files:
        sys.exit(f"{build} compiles nothing in {folder}")

    users = Counter(header for file in files.values() for header in file.includes)
    common = [header for header, count in users.items() if count >= USERS_WORTH_PRECOMPILING]
    others = [file for file in files.values() if file not in common and os.path.isabs(file.name)]
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores) as pool:
        stubs = (Path(scratch, f"{number}.hpp") for number in range(len(common)))
        errors = list(pool.map(precompile, common, stubs))
        errors += pool.map(check, others)
    sys.stderr.writelines(errors)
    return int(any(errors))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(*sys.argv[2:3]).resolve()))
