"""Plants many single faults in one copy of the RTL. A number picks one of them at run time."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SELECTOR = """\
package mutation_pkg;
  int mutant = $c32("std::atoi(std::getenv(\\"IBSCOPE_MUTANT\\"))");
endpackage
"""

SWAPS = {
    " && ": " || ",
    " || ": " && ",
    " == ": " != ",
    " != ": " == ",
    " < ": " >= ",
    " >= ": " < ",
    " > ": " <= ",
    " <= ": " > ",
    " + ": " - ",
    " - ": " + ",
    " & ": " | ",
    " | ": " & ",
    " << ": " >> ",
    " >> ": " << ",
    "1'b0": "1'b1",
    "1'b1": "1'b0",
}
NEGATION = re.compile(r"[!~](?=[\w(])")
RIGHT_SIDE = re.compile(r"(?:\breturn|[\w\]}] +(?:<|\||&|\+|\^)?=) ([^;]+);")
NOT_LOGIC = re.compile(r"^\s*(//|localparam|parameter|typedef|for \(|import)|\bassert\b|: g_|'\{")
# These run while the design is elaborated, when no fault can be picked yet.
CONSTANT_FUNCTION = re.compile(r"function automatic \w+ (make_\w+|shift)\(")


@dataclass(frozen=True)
class Fault:
    file: str
    line: int
    start: int
    end: int
    original: str
    mutated: str

    def __str__(self) -> str:
        return f"rtl/{self.file}:{self.line}: `{self.original}` became `{self.mutated}`"


def _expressions(code: str) -> Iterator[tuple[int, int, bool]]:
    """Spans of a line's condition and right-hand side, and whether each is a condition."""
    position = 0
    if condition := re.search(r"\bif \(", code):
        depth = 1
        for position in range(condition.end(), len(code)):
            depth += {"(": 1, ")": -1}.get(code[position], 0)
            if depth == 0:
                yield condition.end(), position, True
                break
    right = RIGHT_SIDE.search(code, position)
    if right and right[1].count("(") == right[1].count(")"):
        yield right.start(1), right.end(1), False


def _variants(text: str, is_condition: bool) -> Iterator[str]:
    # An index may have to stay constant.
    def outside_index(at: int) -> bool:
        return text.count("[", 0, at) == text.count("]", 0, at)

    for old, new in SWAPS.items():
        for match in re.finditer(re.escape(old), text):
            if outside_index(match.start()):
                yield text[: match.start()] + new + text[match.end() :]
    for match in NEGATION.finditer(text):
        yield text[: match.start()] + text[match.end() :]
    if is_condition and not NEGATION.match(text):
        yield f"!({text})"


def _sites(name: str, lines: list[str]) -> Iterator[list[Fault]]:
    constant = False
    whole = True
    for number, line in enumerate(lines, 1):
        code = line.split("//")[0].rstrip()
        constant = bool(CONSTANT_FUNCTION.search(code)) or (constant and "endfunction" not in code)
        starts_statement = whole
        whole = not code or code.endswith(
            (";", "begin", "end", "endfunction", "endcase", "endtask")
        )
        if constant or not starts_statement or NOT_LOGIC.search(code):
            continue
        for start, end, is_condition in _expressions(code):
            text = code[start:end]
            if faults := [
                Fault(name, number, start, end, text, variant)
                for variant in _variants(text, is_condition)
            ]:
                yield faults


def plant(rtl: Path, copy: Path, count: int, seed: int, wanted: str, front_end: str) -> list[Fault]:
    """Draws the faults evenly from all expressions. Fault n is number n + 1; 0 is none."""
    lists = [Path("engine.f"), Path("core.f"), Path(front_end)]
    names = [str(one.parent / name) for one in lists for name in (rtl / one).read_text().split()]
    files = {name: (rtl / name).read_text().splitlines() for name in names}
    sites = [
        site for name in names if re.search(wanted, name) for site in _sites(name, files[name])
    ]
    chance = random.Random(seed)
    faults = [chance.choice(site) for site in chance.sample(sites, min(count, len(sites)))]
    for number, fault in sorted(enumerate(faults, 1), key=lambda pair: -pair[1].start):
        line = files[fault.file][fault.line - 1]
        either = f"(mutation_pkg::mutant == {number} ? ({fault.mutated}) : ({fault.original}))"
        files[fault.file][fault.line - 1] = line[: fault.start] + either + line[fault.end :]
    texts = {str(at.relative_to(rtl)): at.read_text() for at in rtl.rglob("*") if at.is_file()}
    texts |= {name: "\n".join(lines) + "\n" for name, lines in files.items()}
    texts |= {"mutation_pkg.sv": SELECTOR, "engine.f": "mutation_pkg.sv\n" + texts["engine.f"]}
    for name, text in texts.items():
        # A file that stays as it is needs no new build, so the same faults are quick to try again.
        if not (copy / name).exists() or (copy / name).read_text() != text:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_text(text)
    return faults
