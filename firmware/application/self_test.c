#include "application/application.h"

#define MOST_LOADING_TICKS SOC_TICK_HZ

static bool load_engine(const struct updater* update) {
  const struct payload image = update_payload(update, IBSCOPE_IMAGE_BUSENGINE);
  uint32_t piece[FLASH_PAGE_BYTES / 4];
  for (uint32_t at = 0; at < image.bytes; ++at) {
    if (at % sizeof piece == 0) spi_flash.read(NULL, image.address + at, piece, sizeof piece);
    REGISTER(SYSTEM, ENGINE_IMAGE) =
        ((const uint8_t*)piece)[at % sizeof piece] | (uint32_t)SOC_SYSTEM_ENGINE_IMAGE_VALID_MASK |
        (at + 1 == image.bytes ? (uint32_t)SOC_SYSTEM_ENGINE_IMAGE_LAST_MASK : 0);
  }
  const uint32_t start = REGISTER(SYSTEM, TICKS);
  while (!pin_is_high(SOC_SYSTEM_PINS_ENGINE_READY_MASK)) {
    if (REGISTER(SYSTEM, TICKS) - start > MOST_LOADING_TICKS) return false;
    sleep_until_event();
  }
  return true;
}

static bool is_block(uint32_t base, uint32_t type, uint32_t major_version) {
  return (ENGINE_REGISTER(base) & ~(uint32_t)IBSCOPE_BLOCK_HEADER_VERSION_MASK) ==
         (type << IBSCOPE_BLOCK_HEADER_BLOCK_TYPE_SHIFT |
          major_version << IBSCOPE_BLOCK_HEADER_MAJOR_VERSION_SHIFT);
}

uint32_t find_recorder(void) {
  for (uint32_t base = 0;;) {
    if (is_block(base, IBSCOPE_BLOCK_RECORDER_TYPE, IBSCOPE_BLOCK_RECORDER_MAJOR_VERSION))
      return base;
    const uint32_t next = ENGINE_REGISTER(base + 4);
    if (next <= base || next >= IBSCOPE_REGISTER_BYTES - 4 || next % 4 != 0) return 0;
    base = next;
  }
}

/* The firmware uses only the identity and the recorder. The host checks the other blocks. */
static bool engine_answers(void) {
  if (!is_block(0, IBSCOPE_BLOCK_IDENTITY_TYPE, IBSCOPE_BLOCK_IDENTITY_MAJOR_VERSION)) return false;
  for (uint32_t bit = 1; bit != 0; bit <<= 1) {
    ENGINE_REGISTER(IBSCOPE_REG_IDENTITY_SCRATCH) = bit;
    if (ENGINE_REGISTER(IBSCOPE_REG_IDENTITY_SCRATCH) != bit) return false;
  }
  return ENGINE_REGISTER(IBSCOPE_REG_IDENTITY_MAGIC) == IBSCOPE_MAGIC && find_recorder() != 0;
}

/* It finds data and address lines that are stuck or joined. */
static bool board_ram_works(void) {
  volatile uint32_t* const ram = WORDS_AT(SOC_BOARD_RAM_BASE);
  const uint32_t words = board_ram_bytes() / 4;
  for (uint32_t bit = 1; bit != 0; bit <<= 1) {
    ram[0] = bit;
    if (ram[0] != bit) return false;
  }
  ram[0] = 0;
  for (uint32_t word = 1; word < words; word <<= 1) ram[word] = ~word;
  for (uint32_t word = 1; word < words; word <<= 1) {
    if (ram[word] != ~word) return false;
  }
  return ram[0] == 0;
}

uint32_t start_board(const struct updater* update) {
  const uint32_t engine = !load_engine(update) ? IBSCOPE_TEST_ENGINE_LOADS
                          : engine_answers()   ? 0
                                               : IBSCOPE_TEST_ENGINE_ANSWERS;
  return engine | (board_ram_works() ? 0 : IBSCOPE_TEST_BOARD_RAM);
}
