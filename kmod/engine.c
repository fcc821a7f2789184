// SPDX-License-Identifier: MIT
/* Every access to the engine's registers. A 64-bit one goes low word first. */

#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/iopoll.h>
#include <linux/timekeeping.h>

#include "engine.h"

#define CANCEL_POLL_US		100
#define CANCEL_TIMEOUT_US	(2 * USEC_PER_SEC)
#define MOST_BLOCKS		64
#define ALL_CAUSES		(IBSCOPE_INTERRUPTS_DATA_MASK | IBSCOPE_INTERRUPTS_TRIGGERED_MASK | \
				 IBSCOPE_INTERRUPTS_DONE_MASK)

/* The versions of blocks that brought these registers. */
#define FIRST_WITH_PROTOCOL	3
#define FIRST_WITH_LANDMARKS	2
#define FIRST_WITH_DEADLINE	3

struct wanted_block {
	const char *name;
	u32 type;
	u32 major_version;
	u32 oldest_version;
	u32 bytes;
	void __iomem **place;
};

#define WANTED_BLOCK(name, place) {					\
	#name, IBSCOPE_BLOCK_##name##_TYPE,				\
	IBSCOPE_BLOCK_##name##_MAJOR_VERSION,				\
	IBSCOPE_BLOCK_##name##_OLDEST_VERSION,				\
	IBSCOPE_BLOCK_##name##_BYTES, place }

static u32 version_of(void __iomem *block)
{
	return FIELD_GET(IBSCOPE_BLOCK_HEADER_VERSION_MASK, (u64)readl(block));
}

static int check_major_version(u32 header, const struct wanted_block *wanted, struct device *dev)
{
	u32 major = FIELD_GET(IBSCOPE_BLOCK_HEADER_MAJOR_VERSION_MASK, (u64)header);

	if (major == wanted->major_version)
		return 0;
	dev_err_ratelimited(dev, "no BusEngine that this driver knows: block %s has major version %u, not %u\n",
			    wanted->name, major, wanted->major_version);
	return -EPROTONOSUPPORT;
}

static int find_block(void __iomem *bar, const struct wanted_block *wanted, struct device *dev)
{
	u32 base = 0;
	int i;

	for (i = 0; i < MOST_BLOCKS && base <= IBSCOPE_REGISTER_BYTES - wanted->bytes; i++) {
		u32 header = readl(bar + base);
		u32 next = readl(bar + base + sizeof(header));

		if (FIELD_GET(IBSCOPE_BLOCK_HEADER_BLOCK_TYPE_MASK, (u64)header) == wanted->type) {
			int err = check_major_version(header, wanted, dev);

			*wanted->place = bar + base;
			if (err || version_of(bar + base) >= wanted->oldest_version)
				return err;
		}
		if (next <= base || !IS_ALIGNED(next, sizeof(u64)))
			break;
		base = next;
	}
	return -EPROTO;
}

int ibscope_engine_find(struct ibscope_engine *engine, void __iomem *bar, struct device *dev)
{
	const struct wanted_block identity = WANTED_BLOCK(IDENTITY, NULL);
	const struct wanted_block blocks[] = {
		WANTED_BLOCK(LINK, &engine->link),
		WANTED_BLOCK(RECORDER, &engine->recorder),
		WANTED_BLOCK(DMA, &engine->dma),
		WANTED_BLOCK(MATCH, &engine->match),
		WANTED_BLOCK(SEQUENCER, &engine->sequencer),
	};
	size_t i;
	int err;

	engine->identity = bar;
	if (!ibscope_engine_answers(engine))
		return -ENODEV;

	err = check_major_version(readl(bar), &identity, dev);
	for (i = 0; !err && i < ARRAY_SIZE(blocks); i++)
		err = find_block(bar, &blocks[i], dev);
	return err;
}

/* Asked after other reads, it tells whether those can be believed. */
bool ibscope_engine_answers(const struct ibscope_engine *engine)
{
	return readl(engine->identity + IBSCOPE_REG_IDENTITY_MAGIC) == IBSCOPE_MAGIC;
}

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
	writel(0, engine->match + IBSCOPE_REG_MATCH_TERMS_USED);
	lo_hi_writeq(0, engine->sequencer + IBSCOPE_REG_SEQUENCER_RULES);
	writel(IBSCOPE_SEQUENCER_OPTIONS_BUTTON_TRIGGERS_MASK,
	       engine->sequencer + IBSCOPE_REG_SEQUENCER_OPTIONS);
	for (i = 0; i < IBSCOPE_SEQUENCER_MAX_STATES; i++)
		writel(0, engine->sequencer + IBSCOPE_REG_SEQUENCER_STATE_USES(i));

	for (i = 0; i < settings->config.program_entries; i++) {
		const struct ibscope_ioc_program_entry *entry = &settings->program[i];
		void __iomem *block = entry->block_type == IBSCOPE_BLOCK_MATCH_TYPE ?
				      engine->match : engine->sequencer;

		if (entry_bytes(entry) == sizeof(u64))
			lo_hi_writeq(entry->value, block + entry->offset);
		else
			writel(entry->value, block + entry->offset);
	}
}

static void load_recorder(const struct ibscope_engine *engine,
			  const struct ibscope_ioc_config *config)
{
	void __iomem *recorder = engine->recorder;
	u32 options = FIELD_PREP(IBSCOPE_RECORDER_OPTIONS_MODE_MASK, config->mode);
	u32 dir;

	if (config->flags & IBSCOPE_CONFIG_CODES)
		options |= IBSCOPE_RECORDER_OPTIONS_CODES_MASK;
	writel(options, recorder + IBSCOPE_REG_RECORDER_OPTIONS);
	writel(config->segments, recorder + IBSCOPE_REG_RECORDER_SEGMENTS);
	lo_hi_writeq(config->window_bytes, recorder + IBSCOPE_REG_RECORDER_WINDOW_BYTES);
	lo_hi_writeq(config->post_trigger_bytes,
		     recorder + IBSCOPE_REG_RECORDER_POST_TRIGGER_BYTES);
	lo_hi_writeq(config->packet_limit, recorder + IBSCOPE_REG_RECORDER_PACKET_LIMIT);
	lo_hi_writeq(config->duration_ns, recorder + IBSCOPE_REG_RECORDER_DURATION_NS);
	for (dir = 0; dir < IBSCOPE_DIRECTIONS; dir++)
		writel(config->lanes[dir], engine->link + IBSCOPE_REG_LINK_LANES(dir));
}

static u32 cycles_in(const struct ibscope_engine *engine, u32 time_us)
{
	u32 period = readl(engine->identity + IBSCOPE_REG_IDENTITY_CORE_PERIOD);
	u64 time = (u64)time_us * NSEC_PER_USEC << IBSCOPE_TIME_FRACTION_BITS;

	return min_t(u64, div_u64(time, max(period, 1U)), U32_MAX);
}

/* The engine must be idle, or it ignores most of this. */
void ibscope_engine_load(struct ibscope_engine *engine, const struct ibscope_settings *settings,
			 const struct ibscope_ring *ring, struct ibscope_moderation moderation)
{
	bool overwrites = ibscope_overwrites(&settings->config);
	void __iomem *dma = engine->dma;

	load_program(engine, settings);
	load_recorder(engine, &settings->config);

	engine->interrupt_causes = IBSCOPE_INTERRUPTS_DONE_MASK;
	if (!overwrites)
		engine->interrupt_causes |= IBSCOPE_INTERRUPTS_DATA_MASK;
	engine->follows_windows = overwrites && settings->config.landmarks &&
				  version_of(dma) >= FIRST_WITH_LANDMARKS;
	if (engine->follows_windows)
		engine->interrupt_causes |= IBSCOPE_INTERRUPTS_TRIGGERED_MASK;

	lo_hi_writeq(ring->heads.dma, dma + IBSCOPE_REG_DMA_FIRST_DESCRIPTOR);
	writel(IBSCOPE_SEGMENT_STRIDE, dma + IBSCOPE_REG_DMA_SEGMENT_STRIDE);
	lo_hi_writeq(overwrites ? U64_MAX : ring->segment_bytes, dma + IBSCOPE_REG_DMA_LIMIT);
	writel(min_t(size_t, moderation.bytes, ring->segment_bytes / 4),
	       dma + IBSCOPE_REG_DMA_DATA_BYTES);
	writel(cycles_in(engine, moderation.delay_us), dma + IBSCOPE_REG_DMA_DATA_CYCLES);
	ibscope_engine_acknowledge(engine);
}

/* Gives the time since 1970 that the engine calls 0. */
s64 ibscope_engine_arm(const struct ibscope_engine *engine)
{
	s64 host_time;

	/* A read drains the posted writes, so that the command is not late. */
	ibscope_engine_answers(engine);
	host_time = ktime_get_real_ns();
	ibscope_engine_command(engine, IBSCOPE_RECORDER_COMMAND_ARM_MASK);

	if (readl(engine->identity + IBSCOPE_REG_IDENTITY_HAS_CALENDAR) == 1)
		return lo_hi_readq(engine->identity + IBSCOPE_REG_IDENTITY_EPOCH_NS);
	return host_time;
}

void ibscope_engine_command(const struct ibscope_engine *engine, u32 command)
{
	writel(command, engine->recorder + IBSCOPE_REG_RECORDER_COMMAND);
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

	writel(0, engine->dma + IBSCOPE_REG_DMA_ENABLE);
	ibscope_engine_command(engine, IBSCOPE_RECORDER_COMMAND_CANCEL_MASK);
	err = readl_poll_timeout(engine->recorder + IBSCOPE_REG_RECORDER_STATUS, status,
				 status == U32_MAX || state_of(status) == IBSCOPE_RUN_STATE_IDLE,
				 CANCEL_POLL_US, CANCEL_TIMEOUT_US);
	return ibscope_engine_answers(engine) ? err : -ENODEV;
}

void ibscope_engine_set_limit(const struct ibscope_engine *engine, u64 limit)
{
	/* Our reads of the ring must be over before the device may reuse it. */
	mb();
	lo_hi_writeq(limit, engine->dma + IBSCOPE_REG_DMA_LIMIT);
}

/*
 * An MSI is sent when the engine's line rises. Masking makes the line fall
 * even if a new cause arrives just as the old ones are cleared.
 */
void ibscope_engine_acknowledge(const struct ibscope_engine *engine)
{
	writel(0, engine->dma + IBSCOPE_REG_DMA_ENABLE);
	writel(ALL_CAUSES, engine->dma + IBSCOPE_REG_DMA_PENDING);
	writel(engine->interrupt_causes, engine->dma + IBSCOPE_REG_DMA_ENABLE);
}

/* A cause that is pending already raises the interrupt at once. */
void ibscope_engine_want_data(struct ibscope_engine *engine)
{
	if (engine->interrupt_causes & IBSCOPE_INTERRUPTS_DATA_MASK)
		return;
	engine->interrupt_causes |= IBSCOPE_INTERRUPTS_DATA_MASK;
	writel(engine->interrupt_causes, engine->dma + IBSCOPE_REG_DMA_ENABLE);
}

bool ibscope_engine_wants_attention(const struct ibscope_engine *engine)
{
	return readl(engine->dma + IBSCOPE_REG_DMA_PENDING) & engine->interrupt_causes;
}

static void read_landmarks(void __iomem *dma, struct ibscope_ioc_landmarks *marks, bool idle)
{
	marks->closed_segments = readl(dma + IBSCOPE_REG_DMA_CLOSED_SEGMENTS);
	marks->closed_start = lo_hi_readq(dma + IBSCOPE_REG_DMA_CLOSED_START);
	marks->open_start = lo_hi_readq(dma + IBSCOPE_REG_DMA_OPEN_START);
	marks->open_trigger = lo_hi_readq(dma + IBSCOPE_REG_DMA_OPEN_TRIGGER);
	if (marks->open_trigger != U64_MAX)
		marks->flags |= IBSCOPE_LANDMARKS_TRIGGER;
	if (idle) {
		marks->recent_record = lo_hi_readq(dma + IBSCOPE_REG_DMA_RECENT_RECORD);
		marks->flags |= IBSCOPE_LANDMARKS_RECORD;
	}
}

int ibscope_engine_progress(const struct ibscope_engine *engine, struct ibscope_progress *progress)
{
	void __iomem *recorder = engine->recorder;
	/* The state comes first: once it is idle, the rest is final. */
	u32 status = readl(recorder + IBSCOPE_REG_RECORDER_STATUS);

	*progress = (struct ibscope_progress) {
		.state = state_of(status),
		.stop_reason = FIELD_GET(IBSCOPE_RECORDER_STATUS_STOP_REASON_MASK, (u64)status),
		.triggered = status & IBSCOPE_RECORDER_STATUS_TRIGGERED_MASK,
	};
	if (engine->follows_windows)
		read_landmarks(engine->dma, &progress->landmarks,
			       progress->state == IBSCOPE_RUN_STATE_IDLE);
	progress->committed = lo_hi_readq(engine->dma + IBSCOPE_REG_DMA_COMMITTED);
	/* If a segment has closed between these reads, its data raises another interrupt. */
	progress->has_landmarks = engine->follows_windows &&
				  readl(engine->dma + IBSCOPE_REG_DMA_CLOSED_SEGMENTS) ==
				  progress->landmarks.closed_segments;
	if (progress->state == IBSCOPE_RUN_STATE_IDLE) {
		progress->segment = readl(recorder + IBSCOPE_REG_RECORDER_SEGMENT);
		progress->segment_start = lo_hi_readq(recorder +
						      IBSCOPE_REG_RECORDER_SEGMENT_START);
	}
	/* Records are read only after the position that covers them. */
	dma_rmb();
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}

int ibscope_engine_info(const struct ibscope_engine *engine, struct ibscope_ioc_info *info)
{
	info->core_period = readl(engine->identity + IBSCOPE_REG_IDENTITY_CORE_PERIOD);
	info->comparators = readl(engine->match + IBSCOPE_REG_MATCH_COMPARATORS);
	info->gates = readl(engine->match + IBSCOPE_REG_MATCH_GATES);
	info->terms = readl(engine->match + IBSCOPE_REG_MATCH_TERMS);
	info->events = readl(engine->match + IBSCOPE_REG_MATCH_EVENTS);
	info->states = readl(engine->sequencer + IBSCOPE_REG_SEQUENCER_STATES);
	info->counters = readl(engine->sequencer + IBSCOPE_REG_SEQUENCER_COUNTERS);
	info->timers = readl(engine->sequencer + IBSCOPE_REG_SEQUENCER_TIMERS);
	info->values = readl(engine->sequencer + IBSCOPE_REG_SEQUENCER_VALUES);
	info->protocol = version_of(engine->identity) >= FIRST_WITH_PROTOCOL ?
			 readl(engine->identity + IBSCOPE_REG_IDENTITY_PROTOCOL) :
			 IBSCOPE_PROTOCOL_INFINIBAND;
	info->reserved = 0;
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}

int ibscope_engine_status(const struct ibscope_engine *engine, struct ibscope_ioc_status *status)
{
	void __iomem *recorder = engine->recorder;
	u32 i;

	status->run_status = readl(recorder + IBSCOPE_REG_RECORDER_STATUS);
	status->triggers = readl(recorder + IBSCOPE_REG_RECORDER_TRIGGERS);
	status->sequencer_state = readl(engine->sequencer + IBSCOPE_REG_SEQUENCER_STATE);
	for (i = 0; i < IBSCOPE_COUNTERS; i++)
		status->counters[i] = readl(engine->sequencer + IBSCOPE_REG_SEQUENCER_COUNTER(i));
	status->time_ns = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_TIME_NS);
	status->trigger_time_ns = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_TRIGGER_TIME_NS);
	status->recorded = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_RECORDED);
	status->dropped = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_DROPPED);
	status->lost = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_LOST);
	status->written_bytes = lo_hi_readq(engine->dma + IBSCOPE_REG_DMA_COMMITTED);
	status->deadline_ns = version_of(engine->sequencer) >= FIRST_WITH_DEADLINE ?
			      lo_hi_readq(engine->sequencer + IBSCOPE_REG_SEQUENCER_DEADLINE_NS) :
			      U64_MAX;
	status->timer_running = status->deadline_ns != U64_MAX;
	status->reserved = 0;

	for (i = 0; i < IBSCOPE_DIRECTIONS; i++) {
		struct ibscope_ioc_direction *dir = &status->directions[i];

		dir->link_state = readl(engine->link + IBSCOPE_REG_LINK_STATE(i));
		dir->reserved = 0;
		dir->data_packets = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_DATA_PACKETS(i));
		dir->link_packets = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_LINK_PACKETS(i));
		dir->bytes = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_BYTES(i));
		dir->errors = lo_hi_readq(recorder + IBSCOPE_REG_RECORDER_ERRORS(i));
	}
	return ibscope_engine_answers(engine) ? 0 : -ENODEV;
}
