"""Runs tests/guest against ibscope.ko, in kernels that check their memory."""

import warnings

from support import passed_in_guest

CHECKED = "slub_debug=FZP;FZPU,kmalloc-* page_poison=1 preempt=full"
SLOW = "*Thousand*:*Hundred*:*Interrupt:*LostInterrupt*:Race.*"


def passed(tests, *options):
    return passed_in_guest("guest_test", tests, "--memory", 1536, *options)


def test_everything_on_debians_kernel_with_four_cpus():
    tests = passed("*", "--cpus", 4, "--append", CHECKED)
    assert "Lifetime.TheModuleLoadsAndUnloadsAHundredTimes" in tests
    assert sum("Conformance" in name for name in tests) >= 20


def test_a_newer_kernel_behind_an_iommu():
    arguments = f"-{SLOW}", "--kernel", "6.12", "--iommu", "--append", "slub_debug=FZP"
    try:
        tests = passed(*arguments)
    except AssertionError as error:
        # Only QEMU's own crash before the guest's first output; see docs/guide/vm.md.
        if "]\n\nibscope: QEMU ended with status 139" not in str(error).replace("\n  ", "\n"):
            raise
        warnings.warn("QEMU crashed while it booted; trying once more", stacklevel=1)
        tests = passed(*arguments)
    assert "Ring.LiesAbove4GiBAndBehindTheIommuIfThereIsOne" in tests


def test_two_cards_through_bounce_buffers():
    """Here the device and the CPU see different copies, so each missing sync shows."""
    wanted = "Owner.*:Read.*:*Stalls*:*Conformance.S*:Fault.*Window:*FillLevel*"
    assert "Owner.EachCardHasItsOwn" in passed(wanted, "--cards", 2, "--append", "swiotlb=force")
