"""Runs tests/guest against ibscope.ko, in kernels that check their memory."""

import re
from pathlib import Path

from support import PROGRAM, vm

GUEST_TEST = Path(PROGRAM).parents[1] / "tests/guest_test"
CHECKED = "slub_debug=FZP;FZPU,kmalloc-* page_poison=1 preempt=full"
SLOW = "*Thousand*:*Hundred*:*Interrupt:*LostInterrupt*"


def passed(tests, *options):
    command = [GUEST_TEST, f"--gtest_filter={tests}"]
    output = vm("--memory", 1536, *options, "--", *command).stdout
    return set(re.findall(r"\[ +OK \] (\S+)", output))


def test_everything_on_debians_kernel():
    tests = passed("*", "--append", CHECKED)
    assert "Lifetime.TheModuleLoadsAndUnloadsAHundredTimes" in tests
    assert sum("Conformance" in name for name in tests) >= 20


def test_a_newer_kernel_behind_an_iommu():
    tests = passed(f"-{SLOW}", "--kernel", "6.12", "--iommu", "--append", "slub_debug=FZP")
    assert "Ring.LiesAbove4GiBAndBehindTheIommuIfThereIsOne" in tests


def test_two_cards_through_bounce_buffers():
    """Here the device and the CPU see different copies, so each missing sync shows."""
    wanted = "Owner.*:Read.*:*Stalls*:*Conformance.S*:*FillLevel*"
    assert "Owner.EachCardHasItsOwn" in passed(wanted, "--cards", 2, "--append", "swiotlb=force")
