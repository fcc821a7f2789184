#ifndef FIRMWARE_APPLICATION_H
#define FIRMWARE_APPLICATION_H

#include <ibscope/hw.h>

#include "service/service.h"

#define ENGINE_REGISTER(address) (*WORDS_AT(SOC_ENGINE_BASE + (address)))

static inline uint32_t board_ram_bytes(void) { return REGISTER(SYSTEM, BOARD_RAM_MIB) << 20; }

/* Loads the BusEngine, and gives the IBSCOPE_TEST_* that fail. */
uint32_t start_board(const struct updater* update);
/* The address of the recorder's registers; 0 if the BusEngine has none that we know. */
uint32_t find_recorder(void);

enum ibscope_outcome capture_command(struct request* request);

#endif
