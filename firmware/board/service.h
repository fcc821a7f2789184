/* Serves a host over USB or the mailbox. Recovery mode is this and nothing more. */
#ifndef FIRMWARE_SERVICE_H
#define FIRMWARE_SERVICE_H

#include "board/board.h"

struct request {
  uint32_t command;
  uint32_t argument;
  uint32_t length; /* Given or wanted. A query sets it to what it gives */
  union {
    uint32_t words[IBSCOPE_MOST_COMMAND_BYTES / 4];
    uint8_t bytes[IBSCOPE_MOST_COMMAND_BYTES];
  } data;
};

struct service {
  struct updater update;
  const char* program;
  enum ibscope_recovery in_recovery;
  uint32_t failed_tests;
  /* The application's own commands. NULL in recovery mode. */
  enum ibscope_outcome (*capture)(struct request* request);

  struct request request;
  enum ibscope_outcome outcome;
  bool restart_wanted;
};

/* Serves what is waiting, and does not wait for more. */
void service_poll(struct service* service);

/* For the transports. */
void service_host_is_there(struct service* service);
enum ibscope_outcome service_execute(struct service* service, bool over_usb);

#endif
