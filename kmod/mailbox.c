// SPDX-License-Identifier: MIT
/* Passes commands to the card's controller, which loads and updates the BusEngine. */

#include <linux/delay.h>
#include <linux/io.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <ibscope/mailbox.h>
#include <ibscope/soc.h>

#include "device.h"

#define MAILBOX_BAR	1
#define DOORBELL	SOC_MAILBOX_BYTES
#define BAR_BYTES	(2 * SOC_MAILBOX_BYTES)
/* The controller may have to hash a whole slot first. */
#define TIMEOUT		(30 * HZ)

/* With a controller, a missing BusEngine is looked for again after each status. */
void ibscope_find_engine(struct ibscope_device *scope)
{
	int err = ibscope_engine_find(&scope->engine, scope->bar, &scope->pdev->dev);
	bool is_absent = err && err != -EPROTONOSUPPORT;

	scope->unusable = is_absent && READ_ONCE(scope->mailbox) ? -ENOMEDIUM : err;
}

/* A command must not be sent twice, so only a fatal signal or a pause ends the wait. */
static int wait_for_our_turn(struct ibscope_device *scope)
{
	unsigned long deadline = jiffies + TIMEOUT;
	u32 doorbell;
	int err;

	while (!(err = READ_ONCE(scope->paused))) {
		doorbell = readl(scope->mailbox + DOORBELL);
		if (doorbell != 1)
			return doorbell ? -ENODEV : 0;
		if (fatal_signal_pending(current))
			return -EINTR;
		if (time_after(jiffies, deadline))
			return -ETIME;
		usleep_range(1000, 2000);
	}
	return err;
}

static int exchange(struct ibscope_device *scope, struct ibscope_ioc_mailbox *call, __le32 *data)
{
	void __iomem *box = scope->mailbox;
	bool is_query = call->command >= IBSCOPE_FIRST_QUERY;
	u32 at, answered;
	int err;

	/* A request whose caller has given up may still be there. */
	err = wait_for_our_turn(scope);
	if (err)
		return err == -ETIME ? -EAGAIN : err;
	writel(call->command, box + IBSCOPE_MAILBOX_COMMAND);
	writel(call->argument, box + IBSCOPE_MAILBOX_ARGUMENT);
	writel(call->length, box + IBSCOPE_MAILBOX_LENGTH);
	for (at = 0; !is_query && at < call->length; at += sizeof(*data))
		writel(le32_to_cpu(data[at / sizeof(*data)]), box + IBSCOPE_MAILBOX_DATA + at);
	writel(1, box + DOORBELL);

	err = wait_for_our_turn(scope);
	if (err)
		return err;
	answered = readl(box + IBSCOPE_MAILBOX_LENGTH);
	if (answered > (is_query ? call->length : 0))
		return -EPROTO;
	call->length = answered;
	call->outcome = readl(box + IBSCOPE_MAILBOX_OUTCOME);
	for (at = 0; at < answered; at += sizeof(*data))
		data[at / sizeof(*data)] = cpu_to_le32(readl(box + IBSCOPE_MAILBOX_DATA + at));
	return 0;
}

/* No image changes under a capture, and none can start while the BusEngine is unloaded. */
static int claim(struct ibscope_device *scope, struct file *file, u32 command)
{
	if (scope->owner || ibscope_is_taken(scope, file))
		return -EBUSY;
	scope->updater = file;
	if (command == IBSCOPE_MAILBOX_RESTART &&
	    (!scope->unusable || scope->unusable == -EPROTONOSUPPORT))
		scope->unusable = -ENOMEDIUM;
	return 0;
}

static int prepare(struct ibscope_device *scope, struct file *file, u32 command)
{
	int err = 0;

	mutex_lock(&scope->lock);
	if (!scope->mailbox)
		err = scope->unusable == -ENODEV ? -ENODEV : -ENXIO;
	else if (command != IBSCOPE_MAILBOX_STATUS)
		err = claim(scope, file, command);
	mutex_unlock(&scope->lock);
	return err;
}

static int call_in_turn(struct file *file, struct ibscope_ioc_mailbox *call, __le32 *data)
{
	struct ibscope_device *scope = file->private_data;
	int err;

	if (mutex_lock_interruptible(&scope->mailbox_lock))
		return -ERESTARTSYS;
	err = prepare(scope, file, call->command) ?: exchange(scope, call, data);
	if (!err && call->command == IBSCOPE_MAILBOX_STATUS) {
		mutex_lock(&scope->lock);
		if (scope->unusable == -ENOMEDIUM)
			ibscope_find_engine(scope);
		mutex_unlock(&scope->lock);
	}
	mutex_unlock(&scope->mailbox_lock);
	return err;
}

int ibscope_mailbox_call(struct file *file, struct ibscope_ioc_mailbox *call)
{
	void __user *user = u64_to_user_ptr(call->data);
	__le32 *data = kzalloc(IBSCOPE_MOST_COMMAND_BYTES, GFP_KERNEL);
	int err = -EFAULT;

	if (!data)
		return -ENOMEM;
	if (call->command >= IBSCOPE_FIRST_QUERY || !copy_from_user(data, user, call->length))
		err = call_in_turn(file, call, data);
	if (!err && copy_to_user(user, data, call->length))
		err = -EFAULT;
	kfree(data);
	return err;
}

int ibscope_mailbox_open(struct ibscope_device *scope)
{
	struct ibscope_ioc_mailbox greeting = { .command = IBSCOPE_MAILBOX_STATUS };
	struct pci_dev *pdev = scope->pdev;
	int err;

	if (!(pci_resource_flags(pdev, MAILBOX_BAR) & IORESOURCE_MEM) ||
	    pci_resource_len(pdev, MAILBOX_BAR) < BAR_BYTES)
		return 0;
	err = pci_request_region(pdev, MAILBOX_BAR, KBUILD_MODNAME);
	if (err)
		return err;
	scope->mailbox = pci_iomap(pdev, MAILBOX_BAR, BAR_BYTES);
	if (!scope->mailbox) {
		pci_release_region(pdev, MAILBOX_BAR);
		return -ENOMEM;
	}
	/* The answer comes once the BusEngine is loaded, and confirms images that are on trial. */
	if (exchange(scope, &greeting, NULL))
		dev_warn(&pdev->dev, "the controller does not answer\n");
	return 0;
}

void ibscope_mailbox_close(struct ibscope_device *scope)
{
	mutex_lock(&scope->mailbox_lock);
	if (scope->mailbox) {
		pci_iounmap(scope->pdev, scope->mailbox);
		pci_release_region(scope->pdev, MAILBOX_BAR);
		WRITE_ONCE(scope->mailbox, NULL);
	}
	mutex_unlock(&scope->mailbox_lock);
}
