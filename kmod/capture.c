// SPDX-License-Identifier: MIT
/*
 * The life of a run. Bus mastering is on only from its start to its end.
 *
 * The interrupt handler only wakes the reader, and no further interrupt comes
 * until that reader has looked. So a busy reader costs no interrupts.
 */

#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "device.h"

#define WATCHDOG_PERIOD	(HZ / 4)

static unsigned int max_ring_mib = 5 << 10;
module_param(max_ring_mib, uint, 0644);
MODULE_PARM_DESC(max_ring_mib, "The largest ring of one device, in MiB");

static unsigned int interrupt_timeout_ms = 3000;
module_param(interrupt_timeout_ms, uint, 0644);
MODULE_PARM_DESC(interrupt_timeout_ms, "How late an interrupt may be before the run fails");

u64 ibscope_max_ring_bytes(void)
{
	return min_t(u64, (u64)READ_ONCE(max_ring_mib) << 20, LONG_MAX);
}

/* On success the lock is held. */
int ibscope_lock_as_owner(struct ibscope_device *scope, struct file *file)
{
	int err = 0;

	if (mutex_lock_interruptible(&scope->lock))
		return -ERESTARTSYS;
	if (scope->owner && scope->owner != file)
		err = -EBUSY;
	else if (!scope->ring)
		err = scope->unusable ?: -ENODATA;
	if (err)
		mutex_unlock(&scope->lock);
	return err;
}

static void stop_dma(struct ibscope_device *scope)
{
	int err = pci_channel_offline(scope->pdev) ? -ENODEV : ibscope_engine_cancel(&scope->engine);
	u16 command;

	pci_clear_master(scope->pdev);
	/* This read's answer cannot pass the device's last posted write. */
	pci_read_config_word(scope->pdev, PCI_COMMAND, &command);
	if (!err || command == U16_MAX)
		return;
	if (command & PCI_COMMAND_MASTER || !pci_wait_for_pending_transaction(scope->pdev)) {
		dev_err(&scope->dev, "DMA cannot be stopped; its memory will never be freed\n");
		ibscope_ring_abandon(scope->ring);
		scope->unusable = -EPROTO;
	}
}

void ibscope_end_run(struct ibscope_device *scope, int error)
{
	if (!scope->run.active)
		return;
	stop_dma(scope);
	scope->run.active = false;
	scope->run.error = error;
	ibscope_wake(scope);
}

static void fail(struct ibscope_device *scope, int error, const char *cause)
{
	dev_warn(&scope->dev, "capture failed: %s\n", cause);
	scope->faults++;
	ibscope_end_run(scope, error);
}

/* False if the run has failed. */
static bool read_progress(struct ibscope_device *scope, struct ibscope_progress *progress)
{
	if (ibscope_engine_progress(&scope->engine, progress))
		fail(scope, -ENODEV, "the device does not answer");
	else if (progress->state == IBSCOPE_RUN_STATE_IDLE &&
		 progress->stop_reason == IBSCOPE_STOP_REASON_NONE)
		fail(scope, -ECONNRESET, "the device reset itself");
	return scope->run.active;
}

static bool landmarks_are_plausible(struct ibscope_device *scope,
				    const struct ibscope_progress *progress)
{
	const struct ibscope_ioc_landmarks *marks = &progress->landmarks;

	if (marks->closed_segments < scope->run.landmarks.closed_segments ||
	    marks->closed_segments > scope->ring->segments ||
	    marks->closed_start > marks->open_start || marks->open_start > progress->committed)
		return false;
	return !(marks->flags & IBSCOPE_LANDMARKS_TRIGGER) ||
	       (marks->closed_segments < scope->ring->segments &&
		marks->open_trigger >= marks->open_start &&
		marks->open_trigger < progress->committed);
}

static bool is_plausible(struct ibscope_device *scope, const struct ibscope_progress *progress)
{
	const struct ibscope_run *run = &scope->run;

	if (!IS_ALIGNED(progress->committed, IBSCOPE_GRANULE_BYTES) ||
	    progress->committed < run->committed || progress->segment >= scope->ring->segments ||
	    progress->segment_start > progress->committed)
		return false;
	if (progress->has_landmarks && !landmarks_are_plausible(scope, progress))
		return false;
	return ibscope_overwrites(&scope->settings.config) ||
	       progress->committed - run->consumed <= scope->ring->segment_bytes;
}

/* Gives the CPU the segments that have closed, and the open one if it overwrites no more. */
static void accept_landmarks(struct ibscope_device *scope, const struct ibscope_progress *progress)
{
	const struct ibscope_ioc_landmarks *marks = &progress->landmarks;
	struct ibscope_ring *ring = scope->ring;
	struct ibscope_run *run = &scope->run;
	u32 open = marks->closed_segments;
	bool is_known = open == run->landmarks.closed_segments && run->landmarks.flags;

	ibscope_ring_sync_for_cpu(ring, (u64)run->landmarks.closed_segments * ring->segment_bytes,
				  (u64)open * ring->segment_bytes);
	if (marks->flags && open < ring->segments)
		ibscope_ring_sync_segment_for_cpu(ring, open, marks->open_start,
						  is_known ? run->committed : marks->open_start,
						  progress->committed);
	run->committed = max(run->committed,
			     marks->flags ? progress->committed : marks->open_start);
	run->landmarks = *marks;
}

/* Gives the CPU what the device has written. @progress must be plausible. */
static void accept_data(struct ibscope_device *scope, const struct ibscope_progress *progress)
{
	bool idle = progress->state == IBSCOPE_RUN_STATE_IDLE;
	struct ibscope_run *run = &scope->run;

	if (!ibscope_overwrites(&scope->settings.config)) {
		ibscope_ring_sync_for_cpu(scope->ring, run->committed, progress->committed);
		run->committed = progress->committed;
	} else if (idle && !progress->broke_off) {
		ibscope_ring_sync_for_cpu(scope->ring, 0, ibscope_ring_bytes(scope->ring));
		run->committed = progress->committed;
		run->segment = progress->segment;
		run->segment_start = progress->segment_start;
		run->landmarks = progress->landmarks;
	} else if (progress->has_landmarks) {
		accept_landmarks(scope, progress);
	}
}

static void accept_progress(struct ibscope_device *scope, const struct ibscope_progress *progress)
{
	bool idle = progress->state == IBSCOPE_RUN_STATE_IDLE;

	if (!is_plausible(scope, progress)) {
		fail(scope, -EPROTO, "the write position is outside the ring");
		return;
	}
	accept_data(scope, progress);
	if (progress->triggered && !idle)
		ibscope_engine_note_trigger(&scope->engine, &scope->settings.config);
	if (progress->broke_off)
		fail(scope, -EIO, progress->stop_reason == IBSCOPE_STOP_REASON_BUS_ERROR ?
				  "the bus refused a transfer" : "the device aborted the run");
	else if (idle)
		ibscope_end_run(scope, 0);
}

/*
 * Ends a run for a cause outside it. What is in memory stays readable, as far
 * as the device can still be asked. A run that was over already is a success.
 */
void ibscope_break_off_run(struct ibscope_device *scope, int error)
{
	struct ibscope_progress progress;

	if (scope->run.active && !pci_channel_offline(scope->pdev) &&
	    !ibscope_engine_cancel(&scope->engine) &&
	    !ibscope_engine_progress(&scope->engine, &progress) &&
	    progress.stop_reason != IBSCOPE_STOP_REASON_NONE && is_plausible(scope, &progress)) {
		accept_data(scope, &progress);
		if (!progress.broke_off)
			error = 0;
	}
	ibscope_end_run(scope, error);
}

/* False if there was no interrupt to serve. */
static bool serve_interrupt(struct ibscope_device *scope)
{
	u64 interrupts = atomic64_read(&scope->interrupts);
	struct ibscope_progress progress;

	if (!scope->run.active || interrupts == scope->run.interrupts_served)
		return false;
	scope->run.interrupts_served = interrupts;
	scope->run.interrupt_is_due = false;

	/* What happens after this raises a new interrupt. */
	ibscope_engine_acknowledge(&scope->engine);
	if (read_progress(scope, &progress))
		accept_progress(scope, &progress);
	return true;
}

static void check_silent_device(struct ibscope_device *scope)
{
	struct ibscope_run *run = &scope->run;
	struct ibscope_progress progress;

	if (!read_progress(scope, &progress))
		return;
	if (progress.state != IBSCOPE_RUN_STATE_IDLE &&
	    !ibscope_engine_wants_attention(&scope->engine))
		return;

	if (!run->interrupt_is_due) {
		run->interrupt_is_due = true;
		run->interrupt_deadline = jiffies +
					  msecs_to_jiffies(READ_ONCE(interrupt_timeout_ms));
	} else if (time_after(jiffies, run->interrupt_deadline)) {
		/* What is in memory stays readable, but the run is no success. */
		accept_progress(scope, &progress);
		if (!run->error) {
			fail(scope, -ETIMEDOUT, "an interrupt did not arrive");
			run->error = -ETIMEDOUT;
		}
	}
}

/* A device that has gone, been reset or lost its interrupt wakes nobody. */
void ibscope_watchdog(struct work_struct *work)
{
	struct ibscope_device *scope = container_of(to_delayed_work(work), struct ibscope_device,
						    watchdog);

	mutex_lock(&scope->lock);
	if (scope->run.active && !serve_interrupt(scope))
		check_silent_device(scope);
	if (scope->run.active)
		schedule_delayed_work(&scope->watchdog, WATCHDOG_PERIOD);
	mutex_unlock(&scope->lock);
}

static void drop_ring(struct ibscope_device *scope)
{
	if (!scope->ring)
		return;
	ibscope_ring_detach(scope->ring);
	ibscope_ring_put(scope->ring);
	scope->ring = NULL;
}

static void forget_run(struct ibscope_device *scope)
{
	ibscope_end_run(scope, -ECANCELED);
	scope->run = (struct ibscope_run) {};
	ibscope_wake(scope);
}

void ibscope_unconfigure(struct ibscope_device *scope)
{
	forget_run(scope);
	drop_ring(scope);
	kvfree(scope->settings.program);
	scope->settings = (struct ibscope_settings) {};
}

/* Takes the program on success. Only a failed allocation loses the old settings. */
int ibscope_configure(struct ibscope_device *scope, struct ibscope_settings *settings)
{
	struct ibscope_ioc_config *config = &settings->config;
	struct ibscope_ring *ring = scope->ring;
	u64 segment_bytes;
	bool fits;

	if (scope->unusable)
		return scope->unusable;
	if (config->window_bytes > ibscope_max_ring_bytes())
		return -EFBIG;
	segment_bytes = ibscope_segment_bytes(config);
	if (segment_bytes > div_u64(ibscope_max_ring_bytes(), config->segments))
		return -EFBIG;

	fits = ring && ring->dev && ring->segment_bytes == segment_bytes &&
	       ring->segments == config->segments;
	/* Otherwise one file could pin any number of rings. */
	if (ring && !fits && atomic_read(&ring->user_mappings))
		return -EBUSY;

	forget_run(scope);
	if (scope->unusable)
		return scope->unusable;
	if (!fits) {
		drop_ring(scope);
		ring = ibscope_ring_create(&scope->pdev->dev, segment_bytes, config->segments);
		if (IS_ERR(ring))
			return PTR_ERR(ring);
		scope->ring = ring;
	}
	config->ring_bytes = ibscope_ring_bytes(ring);
	kvfree(scope->settings.program);
	scope->settings = *settings;
	return 0;
}

int ibscope_start(struct ibscope_device *scope, s64 *epoch_ns)
{
	int err;

	forget_run(scope);
	if (scope->unusable)
		return scope->unusable;
	if (!scope->ring->dev)
		return -ENODATA;
	/* A busy engine would keep its old ring, so it must not reach the bus. */
	err = ibscope_engine_cancel(&scope->engine);
	if (err)
		return err;

	ibscope_ring_sync_for_device(scope->ring, 0, ibscope_ring_bytes(scope->ring));
	ibscope_engine_load(&scope->engine, &scope->settings, scope->ring, scope->moderation);
	scope->run.interrupts_served = atomic64_read(&scope->interrupts);
	scope->run.started = true;
	scope->run.active = true;
	scope->runs++;

	pci_set_master(scope->pdev);
	*epoch_ns = ibscope_engine_arm(&scope->engine, &scope->settings.config);
	schedule_delayed_work(&scope->watchdog, WATCHDOG_PERIOD);
	return 0;
}

/* @position is between the run's consumed and committed. */
void ibscope_consume(struct ibscope_device *scope, u64 position)
{
	struct ibscope_run *run = &scope->run;

	if (run->active && position != run->consumed &&
	    !ibscope_overwrites(&scope->settings.config)) {
		ibscope_ring_sync_for_device(scope->ring, run->consumed, position);
		ibscope_engine_set_limit(&scope->engine, position + scope->ring->segment_bytes);
	}
	run->consumed = position;
}

/* Whether there is data beyond @seen, or never will be. */
bool ibscope_has_news(struct ibscope_device *scope, u64 seen)
{
	if (scope->run.committed <= seen)
		serve_interrupt(scope);
	return scope->run.committed > seen || !scope->run.active;
}

/*
 * Sleeps, without the lock, until there is news or @timeout has passed. Gives
 * -ECANCELED if another thread has put a new run in this one's place.
 */
long ibscope_wait(struct ibscope_device *scope, u64 seen, long timeout)
{
	u64 runs = scope->runs;

	for (;;) {
		int wakeups = atomic_read(&scope->wakeups);

		/* Pairs with the interrupt handler. */
		smp_rmb();
		if (ibscope_has_news(scope, seen) || !timeout)
			return 0;

		mutex_unlock(&scope->lock);
		timeout = wait_event_interruptible_timeout(scope->wait,
							   atomic_read(&scope->wakeups) != wakeups,
							   timeout);
		mutex_lock(&scope->lock);
		if (scope->runs != runs || !scope->run.started)
			return -ECANCELED;
		if (timeout < 0)
			return timeout;
	}
}
