/* SPDX-License-Identifier: MIT */
/*
 * The rules for running a BusEngine, which the driver and the host library
 * share. The tables come from spec/run_control.toml. This is no interface for
 * other programs, and may change in any release.
 */
#ifndef IBSCOPE_RUN_CONTROL_H
#define IBSCOPE_RUN_CONTROL_H

#ifdef __KERNEL__
#include <linux/build_bug.h>
#include <linux/stddef.h>
#else
#include <stddef.h>
#endif

#include <ibscope/uapi.h>
#include <ibscope/run_tables.h>

#define IBSCOPE_ALL_INTERRUPTS	(IBSCOPE_INTERRUPTS_DATA_MASK | IBSCOPE_INTERRUPTS_DONE_MASK | \
				 IBSCOPE_INTERRUPTS_TRIGGERED_MASK)

/*
 * Each block gives the address of the next one. Addresses must rise, so that
 * the search ends on a faulty device too, and @needed must fit at @next.
 */
static inline bool ibscope_may_follow(const struct ibscope_needed_block *needed, __u32 address,
				      __u32 next)
{
	return next > address && next % sizeof(__u64) == 0 &&
	       next <= IBSCOPE_REGISTER_BYTES - needed->bytes;
}

/* Whether new records replace the oldest ones until the trigger comes. */
static inline bool ibscope_overwrites(const struct ibscope_ioc_config *config)
{
	return config->mode == IBSCOPE_MODE_EVENT || config->mode == IBSCOPE_MODE_MANUAL;
}

static inline __u32 ibscope_recorder_options(const struct ibscope_ioc_config *config)
{
	__u32 options = config->mode << IBSCOPE_RECORDER_OPTIONS_MODE_SHIFT;

	if (config->flags & IBSCOPE_CONFIG_CODES)
		options |= IBSCOPE_RECORDER_OPTIONS_CODES_MASK;
	return options;
}

static inline __u32 ibscope_arm_command(const struct ibscope_ioc_config *config)
{
	__u32 command = IBSCOPE_RECORDER_COMMAND_ARM_MASK;

	if (config->flags & IBSCOPE_CONFIG_TEST_PATTERN)
		command |= IBSCOPE_RECORDER_COMMAND_TEST_PATTERN_MASK;
	return command;
}

/* The words that test the scratch register: a walking one, and then a walking zero. */
#define IBSCOPE_SCRATCH_WORDS	64

static inline __u32 ibscope_scratch_word(unsigned int number)
{
	return number < 32 ? 1u << number : ~(1u << (number - 32));
}

/* The size of one segment's part of the ring: the window and its slack, in whole pages. */
static inline __u64 ibscope_segment_bytes(const struct ibscope_ioc_config *config)
{
	__u64 bytes = config->window_bytes + IBSCOPE_RING_SLACK_BYTES;

	if (bytes < IBSCOPE_SMALLEST_RING_BYTES)
		bytes = IBSCOPE_SMALLEST_RING_BYTES;
	return (bytes + IBSCOPE_PAGE_BYTES - 1) & ~(__u64)(IBSCOPE_PAGE_BYTES - 1);
}

/* The reader is woken long before the ring is full, however large @wanted is. */
static inline __u32 ibscope_interrupt_bytes(const struct ibscope_ioc_config *config, __u32 wanted)
{
	__u64 quarter = ibscope_segment_bytes(config) / 4;

	return quarter < wanted ? (__u32)quarter : wanted;
}

/*
 * The interrupts that are worth a look. Records that may still be overwritten
 * are of no use. So in a run that overwrites, data counts only after the
 * trigger, and only if the reader follows the windows by their landmarks.
 */
static inline __u32 ibscope_interrupt_causes(const struct ibscope_ioc_config *config,
					     bool follows_windows, bool triggered)
{
	__u32 causes = IBSCOPE_INTERRUPTS_DONE_MASK;

	if (follows_windows)
		causes |= IBSCOPE_INTERRUPTS_TRIGGERED_MASK;
	if (!ibscope_overwrites(config) || (follows_windows && triggered))
		causes |= IBSCOPE_INTERRUPTS_DATA_MASK;
	return causes;
}

/* Says which of the landmarks that were just read are valid. */
static inline void ibscope_flag_landmarks(struct ibscope_ioc_landmarks *marks, bool broke_off)
{
	marks->flags = marks->open_trigger != ~0ULL ? IBSCOPE_LANDMARKS_TRIGGER : 0;
	if (broke_off)
		marks->flags |= IBSCOPE_LANDMARKS_RECORD;
	else
		marks->recent_record = 0;
}

#endif
