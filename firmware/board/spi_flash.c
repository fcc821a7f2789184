/* A common SPI NOR flash, with 3-byte addresses. */
#include <stddef.h>

#include "board/board.h"

enum { PROGRAM_PAGE = 0x02, READ = 0x03, READ_STATUS = 0x05, ENABLE_WRITE = 0x06, ERASE = 0x20 };
#define STATUS_BUSY 1u
/* Sector erases take up to 400 ms. A flash that takes longer fails the check that follows. */
#define MOST_BUSY_TICKS (SOC_TICK_HZ * 2)

static void send(uint32_t byte) {
  REGISTER(FLASH, TRANSFER) = (byte & 0xFF) | (uint32_t)SOC_FLASH_TRANSFER_ONE_BYTE_MASK;
}

static uint8_t receive(void) {
  send(0);
  return (uint8_t)(REGISTER(FLASH, RECEIVED) >> 24);
}

static void begin(uint8_t command) {
  kick_watchdog();
  REGISTER(FLASH, SELECT) = 1;
  send(command);
}

static void end(void) { REGISTER(FLASH, SELECT) = 0; }

/* A restart may have come in the middle of an erase, so every operation waits first. */
static void wait_until_ready(void) {
  const uint32_t start = REGISTER(SYSTEM, TICKS);
  begin(READ_STATUS);
  while ((receive() & STATUS_BUSY) != 0 && REGISTER(SYSTEM, TICKS) - start < MOST_BUSY_TICKS)
    kick_watchdog();
  end();
}

static void begin_at(uint8_t command, uint32_t address) {
  wait_until_ready();
  if (command != READ) {
    begin(ENABLE_WRITE);
    end();
  }
  begin(command);
  for (int shift = 16; shift >= 0; shift -= 8) send(address >> shift);
}

static void read(void* context, uint32_t address, void* bytes, uint32_t count) {
  typedef uint32_t __attribute__((may_alias)) word;
  uint8_t* next = bytes;
  (void)context;
  begin_at(READ, address);
  for (; count >= sizeof(word) && (uintptr_t)next % sizeof(word) == 0; count -= sizeof(word)) {
    REGISTER(FLASH, TRANSFER) = (uint32_t)SOC_FLASH_TRANSFER_FOUR_BYTES_MASK;
    *(word*)(void*)next = REGISTER(FLASH, RECEIVED);
    next += sizeof(word);
  }
  while (count-- != 0) *next++ = receive();
  end();
}

static void erase_sector(void* context, uint32_t address) {
  (void)context;
  begin_at(ERASE, address);
  end();
}

static void program_page(void* context, uint32_t address, const void* bytes, uint32_t count) {
  (void)context;
  begin_at(PROGRAM_PAGE, address);
  for (uint32_t i = 0; i < count; ++i) send(((const uint8_t*)bytes)[i]);
  end();
}

const struct flash spi_flash = {NULL, read, erase_sector, program_page};
