// SPDX-License-Identifier: MIT
/* Every access to the engine's registers. A 64-bit one goes low word first. */

#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>
#include <linux/string.h>
#include <linux/timekeeping.h>

#include "engine.h"

#define CANCEL_POLL_US		100
#define CANCEL_TIMEOUT_US	(2 * USEC_PER_SEC)

#define BLOCK(engine, block)		((engine)->blocks[IBSCOPE_BLOCK_##block##_TYPE])
#define REG(engine, block, name)	(BLOCK(engine, block) + IBSCOPE_REG_##block##_##name)

static int find_block(struct ibscope_engine *engine, void __iomem *bar,
		      const struct ibscope_needed_block *needed, struct device *dev)
{
	u32 base, next;

	for (base = 0;; base = next) {
		u64 header = readl(bar + base);
		u32 major = FIELD_GET(IBSCOPE_BLOCK_HEADER_MAJOR_VERSION_MASK, header);
		u32 version = FIELD_GET(IBSCOPE_BLOCK_HEADER_VERSION_MASK, header);
		bool is_it = FIELD_GET(IBSCOPE_BLOCK_HEADER_BLOCK_TYPE_MASK, header) == needed->type;

		if (is_it && major != needed->major_version) {
			dev_err_ratelimited(dev, "no BusEngine that this driver knows: block %s has major version %u, not %u\n",
					    needed->name, major, needed->major_version);
			return -EPROTONOSUPPORT;
		}
		if (is_it && version >= needed->least_version) {
			engine->blocks[needed->type] = bar + base;
			engine->versions[needed->type] = version;
			return 0;
		}
		next = readl(bar + base + sizeof(u32));
		if (!ibscope_may_follow(needed, base, next))
			return -EPROTO;
	}
}

int ibscope_engine_find(struct ibscope_engine *engine, void __iomem *bar, struct device *dev)
{
	size_t i;
	int err = 0;

	BLOCK(engine, IDENTITY) = bar;
	if (!ibscope_engine_answers(engine))
		return -ENODEV;
	for (i = 0; !err && i < ARRAY_SIZE(ibscope_needed_blocks); i++)
		err = find_block(engine, bar, &ibscope_needed_blocks[i], dev);
	return err;
}

/* Asked after other reads, it tells whether those can be believed. */
bool ibscope_engine_answers(const struct ibscope_engine *engine)
{
	return readl(REG(engine, IDENTITY, MAGIC)) == IBSCOPE_MAGIC;
}

/* A register that the block is too old to have gives all ones. */
static void read_members(const struct ibscope_engine *engine, const struct ibscope_member *member,
			 size_t count, void *to)
{
	for (; count; count--, member++) {
		void __iomem *reg = engine->blocks[member->block_type] + member->register_offset;
		void *value = to + member->member_offset;

		if (engine->versions[member->block_type] < member->since)
			memset(value, 0xff, member->bytes);
		else if (member->bytes == sizeof(u64))
			*(u64 *)value = lo_hi_readq(reg);
		else
			*(u32 *)value = readl(reg);
	}
}

#define READ_MEMBERS(engine, table, to)	read_members(engine, table, ARRAY_SIZE(table), to)

struct table {
	u32 block_type;
	u32 offset;
	u32 count;
	u32 stride;
};

#define MATCH_TABLE(...)	{ IBSCOPE_BLOCK_MATCH_TYPE, __VA_ARGS__ },
#define SEQUENCER_TABLE(...)	{ IBSCOPE_BLOCK_SEQUENCER_TYPE, __VA_ARGS__ },

/* What a program may write. None of it has a say in where DMA goes. */
static const struct table trigger_tables[] = {
	IBSCOPE_BLOCK_MATCH_SETTINGS(MATCH_TABLE)
	IBSCOPE_BLOCK_SEQUENCER_SETTINGS(SEQUENCER_TABLE)
};

/* Gives the size of the table entry that @entry names, or 0. */
static u32 entry_bytes(const struct ibscope_ioc_program_entry *entry)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(trigger_tables); i++) {
		const struct table *table = &trigger_tables[i];
		u32 within = entry->offset - table->offset;

		if (entry->block_type == table->block_type &&
		    within < table->count * table->stride && within % table->stride == 0)
			return table->stride;
	}
	return 0;
}

bool ibscope_engine_takes(const struct ibscope_ioc_program_entry *entry)
{
	u32 bytes = entry_bytes(entry);

	return bytes == sizeof(u64) || (bytes && entry->value <= U32_MAX);
}

static void load_program(const struct ibscope_engine *engine,
			 const struct ibscope_settings *settings)
{
	u32 i;

	/* These put the last program out of reach, whatever this one leaves out. */
	writel(0, REG(engine, MATCH, TERMS_USED));
	lo_hi_writeq(0, REG(engine, SEQUENCER, RULES));
	writel(IBSCOPE_SEQUENCER_OPTIONS_BUTTON_TRIGGERS_MASK,
	       REG(engine, SEQUENCER, OPTIONS));
	for (i = 0; i < IBSCOPE_SEQUENCER_MAX_STATES; i++)
		writel(0, REG(engine, SEQUENCER, STATE_USES(i)));

	for (i = 0; i < settings->config.program_entries; i++) {
		const struct ibscope_ioc_program_entry *entry = &settings->program[i];
		void __iomem *reg = engine->blocks[entry->block_type] + entry->offset;

		if (entry_bytes(entry) == sizeof(u64))
			lo_hi_writeq(entry->value, reg);
		else
			writel(entry->value, reg);
	}
}

static void load_config(const struct ibscope_engine *engine,
			const struct ibscope_ioc_config *config)
{
	size_t i;

	writel(ibscope_recorder_options(config), REG(engine, RECORDER, OPTIONS));
	for (i = 0; i < ARRAY_SIZE(ibscope_config_members); i++) {
		const struct ibscope_member *member = &ibscope_config_members[i];
		void __iomem *reg = engine->blocks[member->block_type] + member->register_offset;
		const void *value = (const void *)config + member->member_offset;

		if (member->bytes == sizeof(u64))
			lo_hi_writeq(*(const u64 *)value, reg);
		else
			writel(*(const u32 *)value, reg);
	}
}

static u32 cycles_in(const struct ibscope_engine *engine, u32 time_us)
{
	u32 period = readl(REG(engine, IDENTITY, CORE_PERIOD));
	u64 time = (u64)time_us * NSEC_PER_USEC << IBSCOPE_TIME_FRACTION_BITS;

	return min_t(u64, div_u64(time, max(period, 1U)), U32_MAX);
}

/* The engine must be idle, or it ignores most of this. */
void ibscope_engine_load(struct ibscope_engine *engine, const struct ibscope_settings *settings,
			 const struct ibscope_ring *ring, struct ibscope_moderation moderation)
{
	const struct ibscope_ioc_config *config = &settings->config;
	bool overwrites = ibscope_overwrites(config);

	load_program(engine, settings);
	load_config(engine, config);

	engine->follows_windows = overwrites && config->landmarks &&
				  engine->versions[IBSCOPE_BLOCK_DMA_TYPE] >=
				  IBSCOPE_REG_DMA_CLOSED_SEGMENTS_SINCE;
	engine->interrupt_causes = ibscope_interrupt_causes(config, engine->follows_windows, false);

	lo_hi_writeq(ring->heads.dma, REG(engine, DMA, FIRST_DESCRIPTOR));
	writel(IBSCOPE_SEGMENT_STRIDE, REG(engine, DMA, SEGMENT_STRIDE));
	lo_hi_writeq(overwrites ? U64_MAX : ring->segment_bytes, REG(engine, DMA, LIMIT));
	writel(ibscope_interrupt_bytes(config, moderation.bytes), REG(engine, DMA, DATA_BYTES));
	writel(cycles_in(engine, moderation.delay_us), REG(engine, DMA, DATA_CYCLES));
	ibscope_engine_acknowledge(engine);
}

/* Gives the time since 1970 that the engine calls 0. */
s64 ibscope_engine_arm(const struct ibscope_engine *engine, const struct ibscope_ioc_config *config)
{
	s64 host_time;

	/* A read drains the posted writes, so that the command is not late. */
	ibscope_engine_answers(engine);
	host_time = ktime_get_real_ns();
	ibscope_engine_command(engine, ibscope_arm_command(config));

	if (readl(REG(engine, IDENTITY, HAS_CALENDAR)) == 1)
		return lo_hi_readq(REG(engine, IDENTITY, EPOCH_NS));
	return host_time;
}

void ibscope_engine_command(const struct ibscope_engine *engine, u32 command)
{
	writel(command, REG(engine, RECORDER, COMMAND));
}

static u32 state_of(u32 status)
{
	return FIELD_GET(IBSCOPE_RECORDER_STATUS_STATE_MASK, (u64)status);
}

/* On success no transfer is open, and no interrupt will come. */
int ibscope_engine_cancel(const struct ibscope_engine *engine)
{
	u32 status;
	int err;

	writel(0, REG(engine, DMA, ENABLE));
	ibscope_engine_command(engine, IBSCOPE_RECORDER_COMMAND_CANCEL_MASK);
	err = readl_poll_timeout(REG(engine, RECORDER, STATUS), status,
				 status == U32_MAX || state_of(status) == IBSCOPE_RUN_STATE_IDLE,
				 CANCEL_POLL_US, CANCEL_TIMEOUT_US);
	return ibscope_engine_answers(engine) ? err : -ENODEV;
}

void ibscope_engine_set_limit(const struct ibscope_engine *engine, u64 limit)
{
	/* Our reads of the ring must be over before the device may reuse it. */
	mb();
	lo_hi_writeq(limit, REG(engine, DMA, LIMIT));
}

/*
 * An MSI is sent when the engine's line rises. Masking makes the line fall
 * even if a new cause arrives just as the old ones are cleared.
 */
void ibscope_engine_acknowledge(const struct ibscope_engine *engine)
{
	writel(0, REG(engine, DMA, ENABLE));
	writel(IBSCOPE_ALL_INTERRUPTS, REG(engine, DMA, PENDING));
	writel(engine->interrupt_causes, REG(engine, DMA, ENABLE));
}

/* A cause that is pending already raises the interrupt at once. */
void ibscope_engine_note_trigger(struct ibscope_engine *engine,
				 const struct ibscope_ioc_config *config)
{
	u32 causes = ibscope_interrupt_causes(config, engine->follows_windows, true);

	if (causes == engine->interrupt_causes)
		return;
	engine->interrupt_causes = causes;
	writel(causes, REG(engine, DMA, ENABLE));
}

bool ibscope_engine_wants_attention(const struct ibscope_engine *engine)
{
	return readl(REG(engine, DMA, PENDING)) & engine->interrupt_causes;
}

int ibscope_engine_progress(const struct ibscope_engine *engine, struct ibscope_progress *progress)
{
	/* The state comes first: once it is idle, the rest is final. */
	u32 status = readl(REG(engine, RECORDER, STATUS));

	*progress = (struct ibscope_progress) {
		.state = state_of(status),
		.stop_reason = FIELD_GET(IBSCOPE_RECORDER_STATUS_STOP_REASON_MASK, (u64)status),
		.triggered = status & IBSCOPE_RECORDER_STATUS_TRIGGERED_MASK,
	};
	progress->broke_off = progress->state == IBSCOPE_RUN_STATE_IDLE &&
			      progress->stop_reason >= IBSCOPE_STOP_REASON_ABORTED;
	if (engine->follows_windows) {
		READ_MEMBERS(engine, ibscope_landmarks_members, &progress->landmarks);
		ibscope_flag_landmarks(&progress->landmarks, progress->broke_off);
	}
	progress->committed = lo_hi_readq(REG(engine, DMA, COMMITTED));
	/* If a segment has closed between these reads, its data raises another interrupt. */
	progress->has_landmarks = engine->follows_windows &&
				  readl(REG(engine, DMA, CLOSED_SEGMENTS)) ==
				  progress->landmarks.closed_segments;
	if (progress->state == IBSCOPE_RUN_STATE_IDLE) {
		progress->segment = readl(REG(engine, RECORDER, SEGMENT));
		progress->segment_start = lo_hi_readq(REG(engine, RECORDER, SEGMENT_START));
	}
	/* Records are read only after the position that covers them. */
	dma_rmb();
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}

int ibscope_engine_info(const struct ibscope_engine *engine, struct ibscope_ioc_info *info)
{
	READ_MEMBERS(engine, ibscope_info_members, info);
	info->reserved = 0;
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}

int ibscope_engine_description(const struct ibscope_engine *engine, u32 *words)
{
	/* The identity block is at the start of the register space. */
	void __iomem *text = BLOCK(engine, IDENTITY) + IBSCOPE_DESCRIPTION_ADDRESS;
	size_t i;

	for (i = 0; i < IBSCOPE_DESCRIPTION_BYTES / sizeof(u32); i++) {
		words[i] = __raw_readl(text + i * sizeof(u32));
		if (!words[i])
			break;
	}
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}

int ibscope_engine_test_scratch(const struct ibscope_engine *engine, u32 *faulty_bits)
{
	unsigned int i;

	*faulty_bits = 0;
	for (i = 0; i < IBSCOPE_SCRATCH_WORDS; i++) {
		writel(ibscope_scratch_word(i), REG(engine, IDENTITY, SCRATCH));
		*faulty_bits |= readl(REG(engine, IDENTITY, SCRATCH)) ^ ibscope_scratch_word(i);
	}
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}

int ibscope_engine_status(const struct ibscope_engine *engine, struct ibscope_ioc_status *status)
{
	*status = (struct ibscope_ioc_status) { .size = status->size };
	READ_MEMBERS(engine, ibscope_status_members, status);
	status->timer_running = status->deadline_ns != U64_MAX;
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}
