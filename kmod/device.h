/* SPDX-License-Identifier: MIT */
#ifndef IBSCOPE_DEVICE_H
#define IBSCOPE_DEVICE_H

#include <linux/cdev.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "engine.h"

/* Positions here have been checked, and the CPU may read up to committed. */
struct ibscope_run {
	bool started;
	bool active;			/* the device may be writing */
	int error;			/* told once all before it is seen */
	u64 committed;
	u64 consumed;
	u64 seen;			/* poll() looks for data beyond it */
	u64 segment_start;
	u32 segment;
	struct ibscope_ioc_landmarks landmarks;
	u64 interrupts_served;
	bool interrupt_is_due;
	unsigned long interrupt_deadline;
};

/*
 * It lasts until the last file is closed, which may be long after the card
 * has gone. User memory is never touched under @lock, since mmap() takes it.
 */
struct ibscope_device {
	struct device dev;
	struct cdev cdev;
	struct pci_dev *pdev;
	void __iomem *bar;

	atomic64_t interrupts;
	atomic_t wakeups;		/* rises with every reason to look again */
	wait_queue_head_t wait;
	struct delayed_work watchdog;
	struct mutex read_lock;		/* keeps read()s in turn; before @lock */

	struct mutex mailbox_lock;	/* before @lock */
	void __iomem *mailbox;		/* NULL without a controller */
	int paused;			/* why no BAR may be touched for now; see recovery.c */

	struct mutex lock;		/* the registers, and all below */
	struct ibscope_engine engine;
	int unusable;			/* why the registers must be left alone */
	struct file *owner;
	struct file *updater;		/* owns the mailbox, but for its status */
	struct ibscope_settings settings;
	struct ibscope_moderation moderation;
	struct ibscope_ring *ring;
	struct ibscope_run run;
	u64 runs;
	u64 faults;
};

static inline void ibscope_wake(struct ibscope_device *scope)
{
	atomic_inc(&scope->wakeups);
	wake_up_interruptible_all(&scope->wait);
}

/* A capture and an update shut out each other, and a second one. Needs the lock. */
static inline bool ibscope_is_taken(struct ibscope_device *scope, struct file *file)
{
	return (scope->owner && scope->owner != file) || (scope->updater && scope->updater != file);
}

/* capture.c. The first two take the lock; the others need it held. */
void ibscope_watchdog(struct work_struct *work);
int ibscope_lock_as_owner(struct ibscope_device *scope, struct file *file);
u64 ibscope_max_ring_bytes(void);
int ibscope_configure(struct ibscope_device *scope, struct ibscope_settings *settings);
void ibscope_unconfigure(struct ibscope_device *scope);
int ibscope_start(struct ibscope_device *scope, s64 *epoch_ns);
void ibscope_end_run(struct ibscope_device *scope, int error);
void ibscope_consume(struct ibscope_device *scope, u64 position);
void ibscope_break_off_run(struct ibscope_device *scope, int error);
bool ibscope_has_news(struct ibscope_device *scope, u64 seen);
long ibscope_wait(struct ibscope_device *scope, u64 seen, long timeout);

/* mailbox.c. The first needs the lock held, once the device is published. */
void ibscope_find_engine(struct ibscope_device *scope);
int ibscope_mailbox_open(struct ibscope_device *scope);
void ibscope_mailbox_close(struct ibscope_device *scope);
int ibscope_mailbox_call(struct file *file, struct ibscope_ioc_mailbox *call);

/* recovery.c. It takes both locks. */
void ibscope_pause(struct ibscope_device *scope, int error);

long ibscope_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

extern const struct pci_error_handlers ibscope_error_handlers;
extern const struct dev_pm_ops ibscope_pm_ops;
extern const struct file_operations ibscope_fops;
extern const struct attribute_group *ibscope_groups[];

#endif
