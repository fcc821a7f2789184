/* What a host can ask of the controller, over USB or a card's mailbox. See
 * docs/internals/controller.md. */
#ifndef IBSCOPE_COMMANDS_H
#define IBSCOPE_COMMANDS_H

#include <ibscope/image.h>
#include <ibscope/mailbox.h>

enum ibscope_command {
  IBSCOPE_COMMAND_CHECK_IMAGE = 1, /* A header. It changes nothing */
  IBSCOPE_COMMAND_IMAGE_DATA = 2,  /* The argument is the offset; 0 starts a new image */
  IBSCOPE_COMMAND_COMMIT = 3,      /* The argument has a bit for each kind that has been sent */
  IBSCOPE_COMMAND_ROLL_BACK = 4,   /* With the argument 1 it only checks */
  IBSCOPE_COMMAND_RESTART = IBSCOPE_MAILBOX_RESTART,
  IBSCOPE_COMMAND_DROP_WAITING = 6, /* With the argument 1 it only checks */
  IBSCOPE_COMMAND_STATUS = IBSCOPE_MAILBOX_STATUS,
  /* The application has these too, over USB. */
  IBSCOPE_COMMAND_WRITE_REGISTERS = 0x10, /* ibscope_register_writes */
  IBSCOPE_COMMAND_MAKE_RING = 0x11,       /* An ibscope_ring_request */
  IBSCOPE_COMMAND_UPLOAD = 0x12,          /* An ibscope_upload; the bytes come on endpoint 1 */
  IBSCOPE_COMMAND_READ_REGISTERS = 0x90,  /* The argument is the first one's address */
  IBSCOPE_COMMAND_GET_RING = 0x91         /* An ibscope_ring_place */
};

enum ibscope_outcome {
  IBSCOPE_OUTCOME_OK,
  IBSCOPE_OUTCOME_BAD_REQUEST,
  IBSCOPE_OUTCOME_NOT_AN_IMAGE,
  IBSCOPE_OUTCOME_NEWER_FORMAT,
  IBSCOPE_OUTCOME_CUT_OFF,
  IBSCOPE_OUTCOME_TOO_LONG,
  IBSCOPE_OUTCOME_ALTERED,
  IBSCOPE_OUTCOME_UNSIGNED,
  IBSCOPE_OUTCOME_OTHER_KEY,
  IBSCOPE_OUTCOME_OTHER_BOARD,
  IBSCOPE_OUTCOME_BELOW_COUNTER,
  IBSCOPE_OUTCOME_NO_KEY,
  IBSCOPE_OUTCOME_NEEDS_BUTTON,
  IBSCOPE_OUTCOME_ON_TRIAL,
  IBSCOPE_OUTCOME_NO_EARLIER_IMAGE,
  IBSCOPE_OUTCOME_DOES_NOT_FIT,
  IBSCOPE_OUTCOME_FLASH_FAILED,
  IBSCOPE_OUTCOME_NO_MEMORY
};

/* How the last change of images ended. */
enum ibscope_history {
  IBSCOPE_HISTORY_NONE,
  IBSCOPE_HISTORY_CONFIRMED,
  IBSCOPE_HISTORY_TRIAL_FAILED,
  IBSCOPE_HISTORY_DAMAGED /* An image was found damaged, and another runs in its place */
};

/* Why the boot loader has stayed in recovery mode. */
enum ibscope_recovery { IBSCOPE_RECOVERY_NONE, IBSCOPE_RECOVERY_NO_PAIR, IBSCOPE_RECOVERY_BUTTON };

#define IBSCOPE_SLOT_FILLED 1u  /* Its header is the one that was installed */
#define IBSCOPE_SLOT_PROVEN 2u  /* It has been confirmed */
#define IBSCOPE_SLOT_ACTIVE 4u  /* It runs; in recovery mode, it is the one that ran last */
#define IBSCOPE_SLOT_PENDING 8u /* It gets its trial at the next start, if the pair fits */
/* Its payload is not whole. Only recovery mode has checked all slots. */
#define IBSCOPE_SLOT_DAMAGED 16u

#define IBSCOPE_TEST_ENGINE_LOADS 1u
#define IBSCOPE_TEST_ENGINE_ANSWERS 2u
#define IBSCOPE_TEST_BOARD_RAM 4u

/* trial_ended_by has the restart cause in its low bits, and the tests that failed above them. */
#define IBSCOPE_TRIAL_CAUSE_MASK 3u
#define IBSCOPE_TRIAL_TESTS_SHIFT 2

struct ibscope_slot {
  uint32_t flags;
  struct ibscope_image_facts facts;
};

/* It grows only at its end. */
struct ibscope_controller_status {
  uint32_t outcome;     /* Of the last command other than this one, or of DFU */
  uint32_t in_recovery; /* An ibscope_recovery */
  uint32_t board;
  uint32_t serial;
  uint32_t board_ram_mib;
  uint32_t restart_cause;
  uint32_t failed_tests;
  uint32_t button_is_held;
  char program[32]; /* What the running code calls itself */
  uint32_t history;
  uint32_t trial_ended_by; /* For a trial that failed */
  uint32_t rollback_kinds;
  uint32_t has_key;
  uint8_t key[IBSCOPE_KEY_BYTES];
  uint32_t security_counters[IBSCOPE_SLOTTED_KINDS];
  struct ibscope_slot slots[IBSCOPE_SLOTTED_KINDS][2];
};

struct ibscope_register_write {
  uint32_t address;
  uint32_t value;
};

struct ibscope_ring_request {
  uint32_t segment_pages;
  uint32_t segments;
};

struct ibscope_ring_place {
  uint32_t first_descriptor;
  uint32_t segment_stride;
};

/* Both are multiples of 4, within the ring. */
struct ibscope_upload {
  uint32_t offset;
  uint32_t bytes;
};

#endif
