/* Carries out a host's commands. In recovery mode, the boot loader does nothing else. */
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
  uint32_t version; /* Of the running firmware's image. 0 in recovery mode */
  enum ibscope_recovery in_recovery;
  uint32_t failed_tests;
  /* The application's own commands. NULL in recovery mode. */
  enum ibscope_outcome (*capture)(struct request* request);

  struct request request;
  enum ibscope_outcome outcome;
  bool restart_wanted;
};

/* A transport calls this once a host has reached it. That confirms images that are on trial. */
void service_host_is_there(struct service* service);
/* Carries out the command in `request`. */
enum ibscope_outcome service_execute(struct service* service, bool over_usb);

#endif
