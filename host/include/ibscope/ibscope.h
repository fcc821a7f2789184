/* The stable C interface of libibscope; see docs/guide/library.md.
 *
 * Structs grow only at their end. Those that a caller fills start with their size.
 * A handle is for one thread at a time. */
#ifndef IBSCOPE_IBSCOPE_H
#define IBSCOPE_IBSCOPE_H

#include <ibscope/hw.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Failures are negative, and ibscope_last_error() says more. */
enum {
  IBSCOPE_OK = 0,
  IBSCOPE_NOTHING_YET = 1,
  IBSCOPE_END = 2,
  IBSCOPE_ABSENT = 3,
  IBSCOPE_BAD_INPUT = -2,
  IBSCOPE_IO_FAILURE = -3
};

typedef struct ibscope_device ibscope_device;
typedef struct ibscope_trace ibscope_trace;
typedef struct ibscope_reader ibscope_reader;
/* The latest record of a device or a reader, for fields and filters. All three belong to that
 * device or reader, and last until it is closed. */
typedef struct ibscope_cursor ibscope_cursor;
typedef struct ibscope_field ibscope_field;
typedef struct ibscope_filter ibscope_filter;

/* A time is a number of ns. */
enum { IBSCOPE_FIELD_NUMBER = 0, IBSCOPE_FIELD_TIME = 1, IBSCOPE_FIELD_TEXT = 2 };

/* Event mode with a trigger that can fire, and otherwise stream mode. */
#define IBSCOPE_MODE_AUTOMATIC 0xFFu

typedef struct ibscope_settings {
  uint32_t size;
  uint32_t mode; /* IBSCOPE_MODE_* */
  uint64_t buffer_bytes;
  double position;       /* The share of the buffer before the trigger */
  const char* trigger;   /* A sequence or the text of a trigger file, or NULL */
  const char* drop;      /* An expression, or NULL */
  uint64_t packet_limit; /* 0 for none */
  uint64_t duration_ns;  /* 0 for none */
  uint32_t segments;
  uint32_t codes;                     /* Record raw codes too */
  uint32_t lanes[IBSCOPE_DIRECTIONS]; /* IBSCOPE_LINK_LANES_* */
  uint64_t upload_bytes; /* Read only so much: around the triggers, or first. 0 for all */
} ibscope_settings;

#define IBSCOPE_DEFAULT_SETTINGS \
  { sizeof(ibscope_settings), IBSCOPE_MODE_AUTOMATIC, 16 << 20, 0.5, 0, 0, 0, 0, 1, 0, {0, 0}, 0 }

/* It belongs to the device or reader, and lasts until the next call on that. */
typedef struct ibscope_record {
  uint64_t time_ns;      /* Since 1970 */
  const uint8_t* bytes;  /* Of a packet, in the DMA ring */
  const uint16_t* codes; /* One IBSCOPE_RAW_CODE per byte, or NULL */
  uint32_t length;
  uint32_t original_length;
  uint64_t lost_packets; /* Of a gap */
  uint64_t lost_others;
  uint32_t link_state; /* IBSCOPE_LINK_STATE_*, for that kind */
  uint32_t output;     /* IBSCOPE_OUTPUT_CHANGE_*, for that kind */
  uint8_t kind;        /* IBSCOPE_KIND_* */
  uint8_t dir;
  uint8_t errors; /* A sum of 1 << IBSCOPE_ERROR_* */
  uint8_t trigger;
  uint8_t ext;
  uint8_t omitted;   /* What the filter can leave out. It is for ibscope_trace_write() */
  uint8_t protocol;  /* IBSCOPE_PROTOCOL_*: what the device taps */
  uint8_t described; /* Stands for the device's own fields. It is for ibscope_trace_write() */
} ibscope_record;

typedef struct ibscope_direction_status {
  uint64_t data_packets;
  uint64_t link_packets;
  uint64_t bytes;
  uint64_t errors;
  uint32_t link_state;
  uint32_t reserved;
} ibscope_direction_status;

/* Of the current or last run. It lasts as a record does. */
typedef struct ibscope_status {
  uint32_t state;       /* IBSCOPE_RUN_STATE_* */
  uint32_t stop_reason; /* IBSCOPE_STOP_REASON_* */
  uint32_t triggers;
  uint32_t sequencer_state;
  uint64_t start_time_ns; /* Since 1970 */
  uint64_t elapsed_ns;
  uint64_t trigger_time_ns; /* Of the first, since 1970; 0 if there was none */
  uint64_t recorded;
  uint64_t dropped;
  uint64_t lost;
  uint64_t written_bytes;
  uint32_t counters[IBSCOPE_COUNTERS];
  ibscope_direction_status directions[IBSCOPE_DIRECTIONS];
  uint64_t uploaded_bytes;
  uint64_t upload_bytes; /* What is to be uploaded, as far as is known */
  uint64_t left_out_bytes;
  uint64_t keys_lost;
  /* How often each state was entered; all 0 if the image or the driver is too old to say. */
  uint64_t state_entries[IBSCOPE_SEQUENCER_MAX_STATES];
} ibscope_status;

/* One field's values in some frames. It lasts as a record does, and this struct will not grow. */
typedef struct ibscope_column {
  const uint8_t* present;  /* For each frame, 1 if it has the field */
  const uint64_t* numbers; /* NULL for IBSCOPE_FIELD_TEXT */
  const char* texts;       /* For that type: a line for each frame */
  uint64_t text_bytes;
} ibscope_column;

/* Reaches an engine in a bench, or on a board of your own. Each callback gets `user`, and gives 0
 * unless it fails. docs/guide/probe-hardware.md has the details. */
typedef struct ibscope_transport {
  uint32_t size;
  uint32_t reserved;
  void* user;
  int (*read)(void* user, uint32_t address, uint32_t* value);
  int (*write)(void* user, uint32_t address, uint32_t value);
  int (*wait)(void* user); /* Lets time pass, until the interrupt is high or for a moment */
  uint8_t* memory;         /* What the engine's AXI4 port reaches, or NULL if it has none */
  uint64_t memory_bytes;
  uint64_t memory_address; /* On that bus */
} ibscope_transport;

const char* ibscope_version(void);
/* The message of this thread's last failure. */
const char* ibscope_last_error(void);

/* `name` is usb, usb:SERIAL, /dev/ibscopeN, /dev/uioN, map:FILE, sim:FILE or model:FILE. Closing
 * ends a run, but calls no callback. It takes NULL too. */
int ibscope_open(const char* name, ibscope_device** device);
int ibscope_open_transport(const ibscope_transport* transport, ibscope_device** device);
void ibscope_close(ibscope_device* device);

/* Both end a run that is still on. Without settings, arming takes the default ones. */
int ibscope_configure(ibscope_device* device, const ibscope_settings* settings);
int ibscope_arm(ibscope_device* device);
/* IBSCOPE_OK with a record, IBSCOPE_NOTHING_YET after a moment or a signal, or IBSCOPE_END. */
int ibscope_read(ibscope_device* device, const ibscope_record** record);
/* The same with a time-out. 0 does not wait, and a negative one never ends. */
int ibscope_read_within(ibscope_device* device, int timeout_ms, const ibscope_record** record);
/* Gives a descriptor for poll and epoll, which the device closes. When it is readable, call
 * ibscope_read_within() with a time-out of 0. It is also readable while no run is on. */
int ibscope_get_descriptor(ibscope_device* device);
/* The memory that most records point into. It stays readable until the next ibscope_configure()
 * or ibscope_close(). `bytes` is 0 if there is none. */
int ibscope_get_ring(ibscope_device* device, const uint8_t** ring, uint64_t* bytes);
int ibscope_press_button(ibscope_device* device);
/* Go on reading until IBSCOPE_END. */
int ibscope_stop(ibscope_device* device);
/* The same, but of the records that the host does not have yet, only triggers will come. */
int ibscope_abort_upload(ibscope_device* device);
int ibscope_get_status(ibscope_device* device, const ibscope_status** status);

/* Reads an armed device until its run ends, and writes all that comes as a pcapng file. */
int ibscope_save(ibscope_device* device, const char* path);

/* A pcapng file. It appears at `path` on commit; closing it before that leaves nothing. */
int ibscope_trace_create(const char* path, ibscope_trace** trace);
int ibscope_trace_write(ibscope_trace* trace, const ibscope_record* record);
int ibscope_trace_commit(ibscope_trace* trace);
void ibscope_trace_close(ibscope_trace* trace);

/* Any file that `ibscope decode` reads. Closing takes NULL too. */
int ibscope_reader_open(const char* path, ibscope_reader** reader);
void ibscope_reader_close(ibscope_reader* reader);
/* IBSCOPE_OK with a record, or IBSCOPE_END. */
int ibscope_reader_next(ibscope_reader* reader, const ibscope_record** record);
/* Reads on, and gives a column for each field, with a row for each of the next frames that match.
 * `filter` may be NULL. IBSCOPE_OK with at least one row, or IBSCOPE_END. */
int ibscope_reader_columns(ibscope_reader* reader, const ibscope_filter* filter,
                           const ibscope_field* const* fields, uint32_t count,
                           const ibscope_column** columns, uint64_t* rows);

ibscope_cursor* ibscope_device_cursor(ibscope_device* device);
ibscope_cursor* ibscope_reader_cursor(ibscope_reader* reader);
/* By a name that `ibscope fields` lists. */
int ibscope_find_field(ibscope_cursor* cursor, const char* name, const ibscope_field** field);
/* Gives an IBSCOPE_FIELD_*. */
int ibscope_field_type(const ibscope_field* field);
/* IBSCOPE_OK, or IBSCOPE_ABSENT with 0 or an empty text. Every field has a text, which is as
 * `ibscope decode --fields` prints it, and lasts until the next. */
int ibscope_get_number(ibscope_cursor* cursor, const ibscope_field* field, uint64_t* number);
int ibscope_get_text(ibscope_cursor* cursor, const ibscope_field* field, const char** text);
int ibscope_parse_filter(ibscope_cursor* cursor, const char* text, const ibscope_filter** filter);
/* Gives 1 if the record matches, and 0 if it does not. */
int ibscope_matches(ibscope_cursor* cursor, const ibscope_filter* filter);

#ifdef __cplusplus
}
#endif

#endif
