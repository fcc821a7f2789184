"""Counts the tests and steps that were skipped, and says why.

Usage: skips.py [--fail] FOLDER...

Each folder has the JUnit files of one build. pytest, GoogleTest, the tests inside a guest and
`skip` in tools/lib.sh all write such files.
"""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

# Those captures are not ours to hand out, so a checkout may lack them.
EXCUSED = "../shared/captures is absent"
# GoogleTest begins its message with the place in the source.
PLACE = re.compile(r"^\S+:\d+\s+")


def why_skipped(case: ElementTree.Element) -> str | None:
    skipped = case.find("skipped")
    if skipped is None:
        return None
    return " ".join(PLACE.sub("", skipped.get("message", "")).split()) or "no reason is given"


def read(folder: Path) -> tuple[set[str], dict[str, str]]:
    """The tests that ran, and the reason for each of the others.

    A driver's test is started in several guests, and skips those that lack what it needs. It has
    run if any guest ran it.
    """
    ran, reasons = set(), {}
    for report in sorted(folder.rglob("*.xml")):
        for case in ElementTree.parse(report).iter("testcase"):
            name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
            if reason := why_skipped(case):
                reasons[name] = reason
            else:
                ran.add(name)
    return ran, {name: reason for name, reason in reasons.items() if name not in ran}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fail", action="store_true", help=f"fail on any skip but '{EXCUSED}'")
    parser.add_argument("folders", nargs="+", type=Path)
    options = parser.parse_args()

    total_run = 0
    skipped = defaultdict(list)
    for folder in options.folders:
        ran, reasons = read(folder)
        if not ran and not reasons:
            sys.exit(f"{folder} has no report of any test")
        total_run += len(ran)
        for name, reason in reasons.items():
            skipped[reason].append(name)

    print(
        f"{total_run} tests ran, and {sum(map(len, skipped.values()))} tests or steps were skipped"
    )
    for reason, names in sorted(skipped.items()):
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        print(f"{len(names):5}  {reason}\n       {', '.join(names[:3])}{more}")
    if options.fail and skipped.keys() - {EXCUSED}:
        sys.exit("Nothing may be skipped here, but for the tests that read ../shared")


if __name__ == "__main__":
    main()
