/* The host runs the engine, and the firmware lends it a ring in board RAM. The descriptors come
 * first there, and the segments follow without gaps, so an upload is one range. */
#include <string.h>

#include "application/application.h"

#define DESCRIPTOR_BYTES ((IBSCOPE_PAGES_PER_DESCRIPTOR + 1) * 8)

static uint32_t ring_address;
static uint32_t ring_bytes;
static uint32_t segment_stride;

static bool is_register_range(uint32_t address, uint32_t bytes) {
  return (address | bytes) % 4 == 0 && address < IBSCOPE_REGISTER_BYTES &&
         bytes <= IBSCOPE_REGISTER_BYTES - address;
}

static enum ibscope_outcome read_registers(struct request* request) {
  if (!is_register_range(request->argument, request->length)) return IBSCOPE_OUTCOME_BAD_REQUEST;
  for (uint32_t at = 0; at < request->length; at += 4)
    request->data.words[at / 4] = ENGINE_REGISTER(request->argument + at);
  return IBSCOPE_OUTCOME_OK;
}

static enum ibscope_outcome write_registers(const struct request* request) {
  const uint32_t* const words = request->data.words;
  if (request->length % sizeof(struct ibscope_register_write) != 0)
    return IBSCOPE_OUTCOME_BAD_REQUEST;
  for (uint32_t i = 0; i < request->length / 4; i += 2) {
    if (!is_register_range(words[i], 4)) return IBSCOPE_OUTCOME_BAD_REQUEST;
  }
  for (uint32_t i = 0; i < request->length / 4; i += 2) ENGINE_REGISTER(words[i]) = words[i + 1];
  return IBSCOPE_OUTCOME_OK;
}

static void put_entry(uint32_t address, uint32_t value) {
  WORDS_AT(SOC_BOARD_RAM_BASE + address)[0] = value;
  WORDS_AT(SOC_BOARD_RAM_BASE + address)[1] = 0;
}

static void describe_segment(uint32_t entry, uint32_t page, uint32_t pages) {
  for (; pages != 0; --pages, page += IBSCOPE_PAGE_BYTES) {
    put_entry(entry, page | (pages == 1 ? (uint32_t)IBSCOPE_PAGE_ENTRY_LAST_MASK : 0));
    entry += 8;
    if ((entry + 8) % DESCRIPTOR_BYTES == 0) {
      put_entry(entry, entry + 8);
      entry += 8;
      kick_watchdog();
    }
  }
}

static enum ibscope_outcome make_ring(const struct request* request) {
  struct ibscope_ring_request wanted;
  memcpy(&wanted, request->data.bytes, sizeof wanted);
  if (request->length != sizeof wanted || wanted.segments == 0 || wanted.segment_pages == 0)
    return IBSCOPE_OUTCOME_BAD_REQUEST;
  const uint32_t ram_pages = board_ram_bytes() / IBSCOPE_PAGE_BYTES;
  if (wanted.segment_pages > ram_pages / wanted.segments) return IBSCOPE_OUTCOME_NO_MEMORY;

  const uint32_t pages = wanted.segment_pages * wanted.segments;
  const uint32_t stride =
      ((wanted.segment_pages - 1) / IBSCOPE_PAGES_PER_DESCRIPTOR + 1) * DESCRIPTOR_BYTES;
  const uint32_t table_pages = (stride * wanted.segments - 1) / IBSCOPE_PAGE_BYTES + 1;
  if (table_pages > ram_pages - pages) return IBSCOPE_OUTCOME_NO_MEMORY;

  ring_address = table_pages * IBSCOPE_PAGE_BYTES;
  ring_bytes = pages * IBSCOPE_PAGE_BYTES;
  segment_stride = stride;
  for (uint32_t segment = 0; segment < wanted.segments; ++segment) {
    describe_segment(segment * stride,
                     ring_address + segment * wanted.segment_pages * IBSCOPE_PAGE_BYTES,
                     wanted.segment_pages);
  }
  return IBSCOPE_OUTCOME_OK;
}

static enum ibscope_outcome get_ring(struct request* request) {
  const struct ibscope_ring_place place = {0, segment_stride};
  if (request->length != sizeof place || ring_bytes == 0) return IBSCOPE_OUTCOME_BAD_REQUEST;
  memcpy(request->data.bytes, &place, sizeof place);
  return IBSCOPE_OUTCOME_OK;
}

static enum ibscope_outcome upload(const struct request* request) {
  struct ibscope_upload range;
  memcpy(&range, request->data.bytes, sizeof range);
  if (request->length != sizeof range || (range.offset | range.bytes) % 4 != 0 ||
      range.offset > ring_bytes || range.bytes > ring_bytes - range.offset) {
    return IBSCOPE_OUTCOME_BAD_REQUEST;
  }
  REGISTER(USB, BULK_ADDRESS) = ring_address + range.offset;
  REGISTER(USB, BULK_BYTES) = range.bytes;
  REGISTER(USB, BULK_START) = 1;
  return IBSCOPE_OUTCOME_OK;
}

enum ibscope_outcome capture_command(struct request* request) {
  switch (request->command) {
    case IBSCOPE_COMMAND_READ_REGISTERS:
      return read_registers(request);
    case IBSCOPE_COMMAND_WRITE_REGISTERS:
      return write_registers(request);
    case IBSCOPE_COMMAND_MAKE_RING:
      return make_ring(request);
    case IBSCOPE_COMMAND_GET_RING:
      return get_ring(request);
    case IBSCOPE_COMMAND_UPLOAD:
      return upload(request);
    default:
      return IBSCOPE_OUTCOME_BAD_REQUEST;
  }
}
