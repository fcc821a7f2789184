/* SPDX-License-Identifier: MIT */
/*
 * The interface of /dev/ibscopeN; see docs/guide/driver.md.
 *
 * Each struct starts with its size as the caller knows it. Structs grow only
 * at their end, where zero means "as before", so the ioctl numbers carry no
 * size. Positions count bytes since the start of the run.
 */
#ifndef IBSCOPE_UAPI_H
#define IBSCOPE_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include <ibscope/hw.h>

/* Rises when a call, a field or a flag is added. */
#define IBSCOPE_ABI_VERSION		5

#define IBSCOPE_MAX_PROGRAM_ENTRIES	4096

struct ibscope_ioc_info {
	__u32 size;
	__u32 abi_version;
	__u64 max_ring_bytes;
	__u32 core_period;		/* in 1/256 ns */
	__u32 in_use;			/* some open file owns the device */
	/* What a trigger can use. */
	__u32 comparators;
	__u32 gates;
	__u32 terms;
	__u32 events;
	__u32 states;
	__u32 counters;
	__u32 timers;
	__u32 values;
	/* Since version 2. */
	__u32 protocol;			/* IBSCOPE_PROTOCOL_* */
	__u32 reserved;
	/* Since version 3. All ones if the image is too old to have them. */
	__u32 tables;
	__u32 keys;			/* in each table */
	__u32 windows;
	__u32 pairs;
	__u32 patterns;
	/* Since version 5, and all ones likewise. */
	__u32 pattern_directions;	/* of the test pattern */
};

/* One entry of a compiled trigger. Only the trigger's tables can be named. */
struct ibscope_ioc_program_entry {
	__u32 block_type;		/* match or sequencer */
	__u32 offset;
	__u64 value;
};

#define IBSCOPE_CONFIG_CODES		(1u << 0)
#define IBSCOPE_CONFIG_TEST_PATTERN	(1u << 1)	/* in place of the link; since version 5 */

struct ibscope_ioc_config {
	__u32 size;
	__u32 flags;
	__u32 mode;			/* IBSCOPE_MODE_* */
	__u32 segments;			/* 0 counts as 1 */
	__u64 window_bytes;		/* of one segment, in whole granules */
	__u64 post_trigger_bytes;
	__u64 packet_limit;		/* 0 for none */
	__u64 duration_ns;		/* 0 for none */
	__u32 lanes[IBSCOPE_DIRECTIONS];
	__u64 program;			/* address of the entries */
	__u32 program_entries;		/* 0 keeps every packet */
	__u32 reserved;
	__u64 ring_bytes;		/* out: all segments, one after the other */
	/* Since version 2. */
	__u64 landmarks;		/* 1: WAIT tells of each window from its trigger on */
};

struct ibscope_ioc_start {
	__u32 size;
	__u32 reserved;
	__s64 epoch_ns;			/* out: the records' time 0, since 1970 */
};

#define IBSCOPE_LANDMARKS_TRIGGER	(1u << 0)
#define IBSCOPE_LANDMARKS_RECORD	(1u << 1)	/* only if the run broke off */

/* The DMA block's registers of these names, checked and of one moment. */
struct ibscope_ioc_landmarks {
	__u32 flags;			/* which of the last two are valid */
	__u32 closed_segments;
	__u64 closed_start;
	__u64 open_start;
	__u64 open_trigger;
	__u64 recent_record;
};

struct ibscope_ioc_wait {
	__u32 size;
	__u32 timeout_ms;		/* 0 returns at once */
	__u64 consumed;			/* the device may reuse what is before it */
	__u64 seen;			/* wait for data beyond it, or for the end */
	/*
	 * Out. In event and manual mode they are 0 until the run is over, but with
	 * config.landmarks, committed covers all that will not be overwritten.
	 */
	__u64 committed;
	__u64 segment_start;		/* of the last segment */
	__u32 segment;
	__u32 finished;			/* committed is final */
	struct ibscope_ioc_landmarks landmarks;	/* since version 2 */
};

struct ibscope_ioc_direction {
	__u32 link_state;
	__u32 reserved;
	__u64 data_packets;
	__u64 link_packets;
	__u64 bytes;
	__u64 errors;
};

/* Of the current or last run. Times count from its start. */
struct ibscope_ioc_status {
	__u32 size;
	__u32 run_status;		/* IBSCOPE_RECORDER_STATUS_* */
	__u32 triggers;
	__u32 sequencer_state;
	__u32 counters[IBSCOPE_COUNTERS];
	__u64 time_ns;
	__u64 trigger_time_ns;
	__u64 recorded;
	__u64 dropped;
	__u64 lost;
	__u64 written_bytes;
	struct ibscope_ioc_direction directions[IBSCOPE_DIRECTIONS];
	/* Since version 2. */
	__u32 timer_running;
	__u32 reserved;
	__u64 deadline_ns;		/* of its time-out */
	/*
	 * Since version 3: the sequencer's registers of these names. All ones if
	 * the image is too old to have them.
	 */
	__u64 keys_lost;
	__u64 fired_key;
	__u32 key_status;		/* IBSCOPE_SEQUENCER_KEY_STATUS_* */
	__u32 reserved2;
	__u32 last_values[IBSCOPE_KEY_TABLES];
	__u32 state_entries[IBSCOPE_SEQUENCER_MAX_STATES];
};

/* A command to the card's controller; <ibscope/commands.h> has them. */
struct ibscope_ioc_mailbox {
	__u32 size;
	__u32 command;
	__u32 argument;
	__u32 length;			/* given or wanted; out: answered */
	__u64 data;			/* its address */
	__u32 outcome;			/* out */
	__u32 reserved;
};

/* Since version 4. The text that names an image's own fields; most images have none. */
struct ibscope_ioc_description {
	__u32 size;
	__u32 room;			/* at least IBSCOPE_DESCRIPTION_BYTES */
	__u64 text;			/* its address; the text ends at a zero byte */
};

/* Since version 5. */
struct ibscope_ioc_diagnosis {
	__u32 size;
	__u32 faulty_bits;		/* out: those that the scratch register did not keep */
	__u64 interrupts;		/* out: how many have arrived */
};

#define IBSCOPE_IOC_TYPE		0xBD

/* For anyone who can open the device. */
#define IBSCOPE_IOC_INFO		_IO(IBSCOPE_IOC_TYPE, 0)
#define IBSCOPE_IOC_STATUS		_IO(IBSCOPE_IOC_TYPE, 1)
/* Ends a run, and makes the file the device's owner until it is closed. */
#define IBSCOPE_IOC_CONFIGURE		_IO(IBSCOPE_IOC_TYPE, 2)
/* For the owner. The last three take no argument. */
#define IBSCOPE_IOC_START		_IO(IBSCOPE_IOC_TYPE, 3)
#define IBSCOPE_IOC_WAIT		_IO(IBSCOPE_IOC_TYPE, 4)
#define IBSCOPE_IOC_BUTTON		_IO(IBSCOPE_IOC_TYPE, 5)
#define IBSCOPE_IOC_STOP		_IO(IBSCOPE_IOC_TYPE, 6)
#define IBSCOPE_IOC_CANCEL		_IO(IBSCOPE_IOC_TYPE, 7)
/* Every command but the status needs CAP_SYS_ADMIN, and owns the card until the file is closed. */
#define IBSCOPE_IOC_MAILBOX		_IO(IBSCOPE_IOC_TYPE, 8)
/* For anyone who can open the device. */
#define IBSCOPE_IOC_DESCRIPTION		_IO(IBSCOPE_IOC_TYPE, 9)
/* The same, unless another file owns it. */
#define IBSCOPE_IOC_DIAGNOSE		_IO(IBSCOPE_IOC_TYPE, 10)

#endif
