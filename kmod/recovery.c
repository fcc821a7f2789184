// SPDX-License-Identifier: MIT
/*
 * Follows the card through a reset, the recovery from a bus error, and a
 * suspend. Each ends a run, and pauses all use of the card until it is over.
 * Open files and their settings stay, so the owner can simply start again.
 */

#include <linux/pm.h>

#include "device.h"

/* Once this returns, nothing touches either BAR, and calls give @error. */
void ibscope_pause(struct ibscope_device *scope, int error)
{
	/* A call that waits for the controller gives up, and so frees the mailbox. */
	WRITE_ONCE(scope->paused, error);
	mutex_lock(&scope->mailbox_lock);
	mutex_lock(&scope->lock);
	ibscope_break_off_run(scope, error);
	scope->unusable = error;
	mutex_unlock(&scope->lock);
	mutex_unlock(&scope->mailbox_lock);
}

/* The card may have come back with another image, or its controller may still be loading one. */
static void end_pause(struct pci_dev *pdev)
{
	struct ibscope_device *scope = pci_get_drvdata(pdev);

	mutex_lock(&scope->lock);
	pci_clear_master(pdev);
	ibscope_find_engine(scope);
	WRITE_ONCE(scope->paused, 0);
	mutex_unlock(&scope->lock);
}

static void ibscope_reset_prepare(struct pci_dev *pdev)
{
	ibscope_pause(pci_get_drvdata(pdev), -ECONNRESET);
}

/* A reset uses up the saved state, which the next bus error would need. */
static void ibscope_reset_done(struct pci_dev *pdev)
{
	pci_save_state(pdev);
	end_pause(pdev);
}

/* Even after an error that left the link working, a record may be missing, so the run ends. */
static pci_ers_result_t ibscope_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	bool is_lost = state == pci_channel_io_perm_failure;

	ibscope_pause(pci_get_drvdata(pdev), is_lost ? -ENODEV : -ECOMM);
	if (is_lost)
		return PCI_ERS_RESULT_DISCONNECT;
	return state == pci_channel_io_frozen ? PCI_ERS_RESULT_NEED_RESET :
						PCI_ERS_RESULT_CAN_RECOVER;
}

static pci_ers_result_t ibscope_slot_reset(struct pci_dev *pdev)
{
	pci_restore_state(pdev);
	pci_save_state(pdev);
	return PCI_ERS_RESULT_RECOVERED;
}

const struct pci_error_handlers ibscope_error_handlers = {
	.error_detected = ibscope_error_detected,
	.slot_reset = ibscope_slot_reset,
	.resume = end_pause,
	.reset_prepare = ibscope_reset_prepare,
	.reset_done = ibscope_reset_done,
};

/* The PCI core saves and restores the configuration space around these. */
static int __maybe_unused ibscope_suspend(struct device *dev)
{
	ibscope_pause(dev_get_drvdata(dev), -EHOSTDOWN);
	return 0;
}

static int __maybe_unused ibscope_resume(struct device *dev)
{
	ibscope_reset_done(to_pci_dev(dev));
	return 0;
}

SIMPLE_DEV_PM_OPS(ibscope_pm_ops, ibscope_suspend, ibscope_resume);
