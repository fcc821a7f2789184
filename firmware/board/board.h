/* The controller's registers, and the drivers that boot loader and application share. */
#ifndef FIRMWARE_BOARD_H
#define FIRMWARE_BOARD_H

#include <ibscope/soc.h>
#include <stddef.h>

#include "update/update.h"

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define WORDS_AT(address) ((volatile uint32_t*)(uintptr_t)(address))
#define REGISTER(block, name) \
  (*WORDS_AT(SOC_REGISTER_BASE + SOC_BLOCK_##block##_ADDRESS + SOC_REG_##block##_##name))

static inline void system_command(uint64_t mask) { REGISTER(SYSTEM, COMMAND) = (uint32_t)mask; }
static inline void kick_watchdog(void) { system_command(SOC_SYSTEM_COMMAND_KICK_MASK); }
static inline bool pin_is_high(uint64_t mask) { return (REGISTER(SYSTEM, PINS) & mask) != 0; }
static inline bool button_is_held(void) { return pin_is_high(SOC_SYSTEM_PINS_BUTTON_MASK); }

static inline void sleep_until_event(void) {
  system_command(SOC_SYSTEM_COMMAND_KICK_MASK | SOC_SYSTEM_COMMAND_SLEEP_MASK);
}

/* Each of its operations kicks the watchdog. */
extern const struct flash spi_flash;

#endif
