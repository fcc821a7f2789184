/* SPDX-License-Identifier: MIT */
#ifndef IBSCOPE_ENGINE_H
#define IBSCOPE_ENGINE_H

#include <linux/bitfield.h>
#include <linux/pci.h>

#include <ibscope/run_control.h>

#include "ring.h"

/* A BusEngine's register blocks. The caller keeps all access in turn. */
struct ibscope_engine {
	/* Both by the block's type. */
	void __iomem *blocks[IBSCOPE_LAST_BLOCK_TYPE + 1];
	u32 versions[IBSCOPE_LAST_BLOCK_TYPE + 1];
	u32 interrupt_causes;
	bool follows_windows;		/* this run has landmarks, and wants them */
};

/* All that a run needs, checked. It is loaded anew at each start. */
struct ibscope_settings {
	struct ibscope_ioc_config config;
	struct ibscope_ioc_program_entry *program;
};

struct ibscope_moderation {
	u32 bytes;
	u32 delay_us;
};

/* As the device tells it: not yet checked. */
struct ibscope_progress {
	u32 state;
	u32 stop_reason;
	bool broke_off;			/* it is idle, and wrote no end record */
	bool triggered;
	u64 committed;
	u64 segment_start;
	u32 segment;
	bool has_landmarks;
	struct ibscope_ioc_landmarks landmarks;
};

int ibscope_engine_find(struct ibscope_engine *engine, void __iomem *bar, struct device *dev);
bool ibscope_engine_answers(const struct ibscope_engine *engine);
bool ibscope_engine_takes(const struct ibscope_ioc_program_entry *entry);

void ibscope_engine_load(struct ibscope_engine *engine, const struct ibscope_settings *settings,
			 const struct ibscope_ring *ring, struct ibscope_moderation moderation);
s64 ibscope_engine_arm(const struct ibscope_engine *engine, const struct ibscope_ioc_config *config);
void ibscope_engine_command(const struct ibscope_engine *engine, u32 command);
int ibscope_engine_cancel(const struct ibscope_engine *engine);
void ibscope_engine_set_limit(const struct ibscope_engine *engine, u64 limit);

void ibscope_engine_acknowledge(const struct ibscope_engine *engine);
void ibscope_engine_note_trigger(struct ibscope_engine *engine,
				 const struct ibscope_ioc_config *config);
bool ibscope_engine_wants_attention(const struct ibscope_engine *engine);

int ibscope_engine_progress(const struct ibscope_engine *engine, struct ibscope_progress *progress);
int ibscope_engine_info(const struct ibscope_engine *engine, struct ibscope_ioc_info *info);
/* @words has IBSCOPE_DESCRIPTION_BYTES of zeros. */
int ibscope_engine_description(const struct ibscope_engine *engine, u32 *words);
int ibscope_engine_test_scratch(const struct ibscope_engine *engine, u32 *faulty_bits);
int ibscope_engine_status(const struct ibscope_engine *engine, struct ibscope_ioc_status *status);

#endif
