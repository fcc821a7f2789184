// SPDX-License-Identifier: MIT
/* /dev/ibscopeN. Any number may open it, and the first to configure it owns it. */

#include <linux/compat.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "device.h"

static int ibscope_open(struct inode *inode, struct file *file)
{
	file->private_data = container_of(inode->i_cdev, struct ibscope_device, cdev);
	return stream_open(inode, file);
}

static int ibscope_release(struct inode *inode, struct file *file)
{
	struct ibscope_device *scope = file->private_data;

	mutex_lock(&scope->lock);
	if (scope->owner == file) {
		ibscope_unconfigure(scope);
		scope->owner = NULL;
	}
	if (scope->updater == file)
		scope->updater = NULL;
	mutex_unlock(&scope->lock);
	return 0;
}

/* Gives 1 if there is data, and 0 at the end of a run that went well. */
static int wait_for_data(struct ibscope_device *scope, bool block)
{
	struct ibscope_run *run = &scope->run;
	long err;

	if (!run->started)
		return -ENODATA;
	/* A window is found by walking back from its end, which needs mmap(). */
	if (ibscope_overwrites(&scope->settings.config))
		return -EOPNOTSUPP;

	/* Another thread may consume what this one was woken for. */
	do {
		err = ibscope_wait(scope, run->consumed, block ? MAX_SCHEDULE_TIMEOUT : 0);
		if (err)
			return err;
		if (run->committed > run->consumed)
			return 1;
	} while (block && run->active);
	return run->active ? -EAGAIN : run->error;
}

static ssize_t read_in_turn(struct file *file, struct iov_iter *iter, bool block)
{
	struct ibscope_device *scope = file->private_data;
	struct ibscope_run *run = &scope->run;
	struct ibscope_ring *ring;
	u64 runs, from, to;
	ssize_t ret;

	ret = ibscope_lock_as_owner(scope, file);
	if (ret)
		return ret;
	ret = wait_for_data(scope, block);
	if (ret <= 0)
		goto unlock;

	ring = scope->ring;
	runs = scope->runs;
	from = run->consumed;
	to = run->committed;
	kref_get(&ring->ref);
	mutex_unlock(&scope->lock);

	ret = ibscope_ring_copy(ring, from, to, iter);
	ibscope_ring_put(ring);
	if (!ret)
		return -EFAULT;

	mutex_lock(&scope->lock);
	/* Otherwise the device was free to write over what was being copied. */
	if (scope->runs == runs && run->started && run->consumed == from) {
		ibscope_consume(scope, from + ret);
		run->seen = run->consumed;
	} else {
		ret = -ECANCELED;
	}
unlock:
	mutex_unlock(&scope->lock);
	return ret;
}

static ssize_t ibscope_read_iter(struct kiocb *iocb, struct iov_iter *iter)
{
	struct file *file = iocb->ki_filp;
	struct ibscope_device *scope = file->private_data;
	bool block = !(file->f_flags & O_NONBLOCK);
	ssize_t ret;

	/* Only the owner may queue on read_lock. */
	ret = ibscope_lock_as_owner(scope, file);
	if (ret)
		return ret;
	mutex_unlock(&scope->lock);
	if (!iov_iter_count(iter))
		return 0;

	if (!block && !mutex_trylock(&scope->read_lock))
		return -EAGAIN;
	if (block && mutex_lock_interruptible(&scope->read_lock))
		return -ERESTARTSYS;
	ret = read_in_turn(file, iter, block);
	mutex_unlock(&scope->read_lock);
	return ret;
}

static __poll_t ibscope_poll(struct file *file, poll_table *table)
{
	struct ibscope_device *scope = file->private_data;
	struct ibscope_run *run = &scope->run;
	__poll_t events = 0;

	poll_wait(file, &scope->wait, table);

	mutex_lock(&scope->lock);
	if (scope->owner != file || !run->started) {
		events = EPOLLERR;
	} else if (ibscope_has_news(scope, run->seen)) {
		events = EPOLLIN | EPOLLRDNORM;
		if (!run->active)
			events |= run->error ? EPOLLERR : EPOLLHUP;
	}
	mutex_unlock(&scope->lock);
	return events;
}

static int ibscope_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ibscope_device *scope = file->private_data;
	int err;

	err = ibscope_lock_as_owner(scope, file);
	if (err)
		return err;
	err = ibscope_ring_mmap(scope->ring, vma);
	mutex_unlock(&scope->lock);
	return err;
}

const struct file_operations ibscope_fops = {
	.owner = THIS_MODULE,
	.open = ibscope_open,
	.release = ibscope_release,
	.read_iter = ibscope_read_iter,
	.poll = ibscope_poll,
	.mmap = ibscope_mmap,
	.unlocked_ioctl = ibscope_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
