// SPDX-License-Identifier: MIT
/* /sys/class/ibscope/ibscopeN: counters, and interrupt moderation. */

#include <linux/sysfs.h>

#include "device.h"

static struct ibscope_device *scope_of(struct device *dev)
{
	return container_of(dev, struct ibscope_device, dev);
}

#define SHOW_LOCKED(name, value)							\
static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
{											\
	struct ibscope_device *scope = scope_of(dev);					\
	u64 number;									\
											\
	mutex_lock(&scope->lock);							\
	number = (value);								\
	mutex_unlock(&scope->lock);							\
	return sysfs_emit(buf, "%llu\n", number);					\
}

SHOW_LOCKED(in_use, ibscope_is_taken(scope, NULL))
SHOW_LOCKED(ring_bytes, scope->ring ? ibscope_ring_bytes(scope->ring) : 0)
SHOW_LOCKED(interrupt_bytes, scope->moderation.bytes)
SHOW_LOCKED(interrupt_delay_us, scope->moderation.delay_us)
SHOW_LOCKED(interrupts, atomic64_read(&scope->interrupts))
SHOW_LOCKED(runs, scope->runs)
SHOW_LOCKED(faults, scope->faults)

static ssize_t store_moderation(struct ibscope_device *scope, u32 *setting, u32 most,
				const char *buf, size_t count)
{
	u32 number;
	int err;

	err = kstrtou32(buf, 0, &number);
	if (err)
		return err;
	if (number > most)
		return -ERANGE;
	mutex_lock(&scope->lock);
	*setting = number;
	mutex_unlock(&scope->lock);
	return count;
}

static ssize_t interrupt_bytes_store(struct device *dev, struct device_attribute *attr,
				     const char *buf, size_t count)
{
	struct ibscope_device *scope = scope_of(dev);

	return store_moderation(scope, &scope->moderation.bytes, SZ_1G, buf, count);
}

static ssize_t interrupt_delay_us_store(struct device *dev, struct device_attribute *attr,
					const char *buf, size_t count)
{
	struct ibscope_device *scope = scope_of(dev);

	return store_moderation(scope, &scope->moderation.delay_us, USEC_PER_SEC, buf, count);
}

static DEVICE_ATTR_RO(in_use);
static DEVICE_ATTR_RO(ring_bytes);
static DEVICE_ATTR_RW(interrupt_bytes);
static DEVICE_ATTR_RW(interrupt_delay_us);
static DEVICE_ATTR_RO(interrupts);
static DEVICE_ATTR_RO(runs);
static DEVICE_ATTR_RO(faults);

static int read_status(struct device *dev, struct ibscope_ioc_status *status)
{
	struct ibscope_device *scope = scope_of(dev);
	int err;

	mutex_lock(&scope->lock);
	err = scope->unusable ?: ibscope_engine_status(&scope->engine, status);
	mutex_unlock(&scope->lock);
	return err;
}

#define ENGINE_COUNTER(name, value)							\
static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
{											\
	struct ibscope_ioc_status status = {};					\
											\
	return read_status(dev, &status) ?: sysfs_emit(buf, "%llu\n", (value));		\
}											\
static DEVICE_ATTR_RO(name)

ENGINE_COUNTER(recorded, status.recorded);
ENGINE_COUNTER(dropped, status.dropped);
ENGINE_COUNTER(lost, status.lost);
ENGINE_COUNTER(written_bytes, status.written_bytes);
ENGINE_COUNTER(errors, status.directions[0].errors + status.directions[1].errors);

static struct attribute *device_attrs[] = {
	&dev_attr_in_use.attr,
	&dev_attr_ring_bytes.attr,
	&dev_attr_interrupt_bytes.attr,
	&dev_attr_interrupt_delay_us.attr,
	NULL
};

static struct attribute *statistics_attrs[] = {
	&dev_attr_interrupts.attr,
	&dev_attr_runs.attr,
	&dev_attr_faults.attr,
	&dev_attr_recorded.attr,
	&dev_attr_dropped.attr,
	&dev_attr_lost.attr,
	&dev_attr_written_bytes.attr,
	&dev_attr_errors.attr,
	NULL
};

static const struct attribute_group device_group = {
	.attrs = device_attrs,
};

static const struct attribute_group statistics_group = {
	.name = "statistics",
	.attrs = statistics_attrs,
};

const struct attribute_group *ibscope_groups[] = {
	&device_group,
	&statistics_group,
	NULL
};
