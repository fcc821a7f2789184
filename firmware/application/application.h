#ifndef FIRMWARE_APPLICATION_H
#define FIRMWARE_APPLICATION_H

#include <ibscope/hw.h>

#include "board/service.h"

#define ENGINE_REGISTER(address) (*WORDS_AT(SOC_ENGINE_BASE + (address)))

static inline uint32_t board_ram_bytes(void) { return REGISTER(SYSTEM, BOARD_RAM_MIB) << 20; }

/* Loads the BusEngine, and gives the IBSCOPE_TEST_* that fail. */
uint32_t start_board(const struct updater* update);
/* The address of a register block; 0 if the BusEngine lacks it. */
uint32_t find_block(uint32_t type);

enum ibscope_outcome capture_command(struct request* request);

#endif
