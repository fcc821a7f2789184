// SPDX-License-Identifier: MIT
/* Copies each call's argument in and out, and checks it. */

#include <linux/capability.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <ibscope/mailbox.h>

#include "device.h"

#define LANES_MASK	(IBSCOPE_LINK_LANES_INVERTED_MASK | IBSCOPE_LINK_LANES_REVERSED_MASK | \
			 IBSCOPE_LINK_LANES_FORCE_POLARITY_MASK |			\
			 IBSCOPE_LINK_LANES_FORCE_ORDER_MASK)

union argument {
	struct ibscope_ioc_info info;
	struct ibscope_ioc_status status;
	struct ibscope_ioc_config config;
	struct ibscope_ioc_start start;
	struct ibscope_ioc_wait wait;
	struct ibscope_ioc_mailbox mailbox;
	struct ibscope_ioc_description description;
	struct ibscope_ioc_diagnosis diagnosis;
};

static int do_info(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	arg->info.abi_version = IBSCOPE_ABI_VERSION;
	arg->info.max_ring_bytes = ibscope_max_ring_bytes();
	arg->info.in_use = ibscope_is_taken(scope, NULL);
	return scope->unusable ?: ibscope_engine_info(&scope->engine, &arg->info);
}

static int do_status(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	return scope->unusable ?: ibscope_engine_status(&scope->engine, &arg->status);
}

/* The copy comes after the lock, since a page fault may map this very device. */
static int do_description(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	u32 *words;
	int err = -ERESTARTSYS;

	if (arg->description.room < IBSCOPE_DESCRIPTION_BYTES)
		return -EINVAL;
	words = kvzalloc(IBSCOPE_DESCRIPTION_BYTES, GFP_KERNEL);
	if (!words)
		return -ENOMEM;
	if (!mutex_lock_interruptible(&scope->lock)) {
		err = scope->unusable ?: ibscope_engine_description(&scope->engine, words);
		mutex_unlock(&scope->lock);
	}
	if (!err && copy_to_user(u64_to_user_ptr(arg->description.text), words,
				 IBSCOPE_DESCRIPTION_BYTES))
		err = -EFAULT;
	kvfree(words);
	return err;
}

/* A controller that starts tests the same register, so an update shuts this out. */
static int do_diagnose(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	if (ibscope_is_taken(scope, file))
		return -EBUSY;
	arg->diagnosis.interrupts = atomic64_read(&scope->interrupts);
	return scope->unusable ?:
	       ibscope_engine_test_scratch(&scope->engine, &arg->diagnosis.faulty_bits);
}

static bool config_is_valid(const struct ibscope_ioc_config *config)
{
	if (config->flags & ~(IBSCOPE_CONFIG_CODES | IBSCOPE_CONFIG_TEST_PATTERN) ||
	    config->reserved || config->landmarks > 1 ||
	    (config->lanes[0] | config->lanes[1]) & ~LANES_MASK ||
	    config->mode > IBSCOPE_MODE_EVENT ||
	    config->program_entries > IBSCOPE_MAX_PROGRAM_ENTRIES)
		return false;
	if (config->segments > (ibscope_overwrites(config) ? IBSCOPE_MOST_SEGMENTS : 1))
		return false;
	return config->window_bytes && config->post_trigger_bytes <= config->window_bytes &&
	       IS_ALIGNED(config->window_bytes | config->post_trigger_bytes,
			  IBSCOPE_GRANULE_BYTES);
}

static struct ibscope_ioc_program_entry *copy_program(const struct ibscope_ioc_config *config)
{
	struct ibscope_ioc_program_entry *program;
	u32 i;

	if (!config->program_entries)
		return NULL;
	program = vmemdup_user(u64_to_user_ptr(config->program),
			       array_size(config->program_entries, sizeof(*program)));
	if (IS_ERR(program))
		return program;

	for (i = 0; i < config->program_entries; i++) {
		if (!ibscope_engine_takes(&program[i])) {
			kvfree(program);
			return ERR_PTR(-EINVAL);
		}
	}
	return program;
}

static int do_configure(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	struct ibscope_settings settings = { .config = arg->config };
	int err = -ERESTARTSYS;

	if ((file->f_mode & (FMODE_READ | FMODE_WRITE)) != (FMODE_READ | FMODE_WRITE))
		return -EBADF;
	if (!config_is_valid(&settings.config))
		return -EINVAL;
	settings.config.segments = max(settings.config.segments, 1U);
	settings.program = copy_program(&settings.config);
	if (IS_ERR(settings.program))
		return PTR_ERR(settings.program);

	if (!mutex_lock_interruptible(&scope->lock)) {
		err = ibscope_is_taken(scope, file) ? -EBUSY : ibscope_configure(scope, &settings);
		if (!err)
			scope->owner = file;
		mutex_unlock(&scope->lock);
	}
	if (err)
		kvfree(settings.program);
	arg->config.ring_bytes = settings.config.ring_bytes;
	return err;
}

static int do_start(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	return arg->start.reserved ? -EINVAL : ibscope_start(scope, &arg->start.epoch_ns);
}

static int do_wait(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	struct ibscope_ioc_wait *wait = &arg->wait;
	struct ibscope_run *run = &scope->run;
	long err;

	if (!run->started)
		return -ENODATA;
	if (wait->consumed < run->consumed || wait->consumed > wait->seen ||
	    wait->seen > run->committed)
		return -EINVAL;
	ibscope_consume(scope, wait->consumed);

	err = ibscope_wait(scope, wait->seen, msecs_to_jiffies(wait->timeout_ms));
	/* A restart would wait for the whole time again. */
	if (err)
		return err == -ERESTARTSYS ? -EINTR : err;
	if (run->error && run->committed == wait->seen)
		return run->error;

	run->seen = run->committed;
	wait->committed = run->committed;
	wait->segment_start = run->segment_start;
	wait->segment = run->segment;
	wait->landmarks = run->landmarks;
	wait->finished = !run->active && !run->error;
	return 0;
}

/* A run that is over ignores these, as it may end at any moment. */
static int send_command(struct ibscope_device *scope, u32 command)
{
	if (scope->run.active)
		ibscope_engine_command(&scope->engine, command);
	return 0;
}

static int do_button(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	return send_command(scope, IBSCOPE_RECORDER_COMMAND_BUTTON_MASK);
}

static int do_stop(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	return send_command(scope, IBSCOPE_RECORDER_COMMAND_STOP_MASK);
}

static int do_cancel(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	ibscope_end_run(scope, -ECANCELED);
	return 0;
}

static int do_mailbox(struct ibscope_device *scope, struct file *file, union argument *arg)
{
	struct ibscope_ioc_mailbox *call = &arg->mailbox;

	if (call->command != IBSCOPE_MAILBOX_STATUS) {
		if (!capable(CAP_SYS_ADMIN))
			return -EPERM;
		if (!(file->f_mode & FMODE_WRITE))
			return -EBADF;
	}
	if (call->reserved || call->length > IBSCOPE_MOST_COMMAND_BYTES)
		return -EINVAL;
	return ibscope_mailbox_call(file, call);
}

enum locking { LOCK_ITSELF, LOCK_FOR_ANYONE, LOCK_FOR_OWNER };

struct call {
	int (*handle)(struct ibscope_device *scope, struct file *file, union argument *arg);
	enum locking locking;
	u32 first_size;			/* in the ABI version that added it */
	u32 size;
};

#define ARGUMENT(type, last_of_version_1) \
	offsetofend(struct type, last_of_version_1), sizeof(struct type)

static const struct call calls[] = {
	[_IOC_NR(IBSCOPE_IOC_INFO)] = {
		do_info, LOCK_FOR_ANYONE, ARGUMENT(ibscope_ioc_info, values) },
	[_IOC_NR(IBSCOPE_IOC_STATUS)] = {
		do_status, LOCK_FOR_ANYONE, ARGUMENT(ibscope_ioc_status, directions) },
	[_IOC_NR(IBSCOPE_IOC_CONFIGURE)] = {
		do_configure, LOCK_ITSELF, ARGUMENT(ibscope_ioc_config, ring_bytes) },
	[_IOC_NR(IBSCOPE_IOC_START)] = {
		do_start, LOCK_FOR_OWNER, ARGUMENT(ibscope_ioc_start, epoch_ns) },
	[_IOC_NR(IBSCOPE_IOC_WAIT)] = {
		do_wait, LOCK_FOR_OWNER, ARGUMENT(ibscope_ioc_wait, finished) },
	[_IOC_NR(IBSCOPE_IOC_BUTTON)] = { do_button, LOCK_FOR_OWNER },
	[_IOC_NR(IBSCOPE_IOC_STOP)] = { do_stop, LOCK_FOR_OWNER },
	[_IOC_NR(IBSCOPE_IOC_CANCEL)] = { do_cancel, LOCK_FOR_OWNER },
	[_IOC_NR(IBSCOPE_IOC_MAILBOX)] = {
		do_mailbox, LOCK_ITSELF, ARGUMENT(ibscope_ioc_mailbox, reserved) },
	[_IOC_NR(IBSCOPE_IOC_DESCRIPTION)] = {
		do_description, LOCK_ITSELF, ARGUMENT(ibscope_ioc_description, text) },
	[_IOC_NR(IBSCOPE_IOC_DIAGNOSE)] = {
		do_diagnose, LOCK_FOR_ANYONE, ARGUMENT(ibscope_ioc_diagnosis, interrupts) },
};

static int run_call(const struct call *call, struct file *file, union argument *arg)
{
	struct ibscope_device *scope = file->private_data;
	int err;

	if (call->locking == LOCK_ITSELF)
		return call->handle(scope, file, arg);

	if (call->locking == LOCK_FOR_OWNER)
		err = ibscope_lock_as_owner(scope, file);
	else
		err = mutex_lock_interruptible(&scope->lock) ? -ERESTARTSYS : 0;
	if (err)
		return err;
	err = call->handle(scope, file, arg);
	mutex_unlock(&scope->lock);
	return err;
}

long ibscope_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	void __user *user = (void __user *)arg;
	const struct call *call;
	union argument argument;
	u32 size;
	int err;

	if (cmd != _IO(IBSCOPE_IOC_TYPE, _IOC_NR(cmd)) || _IOC_NR(cmd) >= ARRAY_SIZE(calls))
		return -ENOTTY;
	call = &calls[array_index_nospec(_IOC_NR(cmd), ARRAY_SIZE(calls))];
	if (!call->size)
		return run_call(call, file, NULL);

	if (get_user(size, (u32 __user *)user))
		return -EFAULT;
	if (size < call->first_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	/* It fills all of call->size, so nothing of our stack goes back out. */
	err = copy_struct_from_user(&argument, call->size, user, size);
	if (!err)
		err = run_call(call, file, &argument);
	if (!err && copy_to_user(user, &argument, min(size, call->size)))
		err = -EFAULT;
	return err;
}
