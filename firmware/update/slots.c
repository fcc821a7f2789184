#include "update/slots.h"

#include <sodium/crypto_hash_sha256.h>
#include <string.h>

#define FIRMWARE_SLOTS 0x10000u
#define FIRMWARE_SLOT_BYTES 0x20000u
#define BUSENGINE_SLOTS 0x100000u
#define BUSENGINE_SLOT_BYTES 0x400000u

_Static_assert(HEADER_BYTES == FLASH_PAGE_BYTES, "a payload starts on a page");
_Static_assert(HEADER_BYTES + IBSCOPE_MOST_FIRMWARE_BYTES <= FIRMWARE_SLOT_BYTES, "it fits");
_Static_assert(HEADER_BYTES + IBSCOPE_MOST_BUSENGINE_BYTES <= BUSENGINE_SLOT_BYTES, "it fits");

bool is_signed(const struct ibscope_image_header* header) {
  static const uint8_t nobody[IBSCOPE_KEY_BYTES];
  return memcmp(header->signer, nobody, sizeof nobody) != 0;
}

bool has_current_signer(const struct boot_state* state, const struct ibscope_image_header* header) {
  return !is_signed(header) || memcmp(header->signer, state->key, sizeof state->key) == 0;
}

uint32_t slot_address(unsigned kind, unsigned slot) {
  return kind == IBSCOPE_IMAGE_FIRMWARE ? FIRMWARE_SLOTS + slot * FIRMWARE_SLOT_BYTES
                                        : BUSENGINE_SLOTS + slot * BUSENGINE_SLOT_BYTES;
}

bool slot_read_header(const struct updater* update, unsigned kind, unsigned slot,
                      struct ibscope_image_header* header) {
  uint8_t digest[IBSCOPE_DIGEST_BYTES];
  update->flash.read(update->flash.context, slot_address(kind, slot), header, HEADER_BYTES);
  crypto_hash_sha256(digest, (const uint8_t*)header, HEADER_BYTES);
  return memcmp(digest, update->state.header_sha256[kind][slot], sizeof digest) == 0;
}

bool slot_payload_is_whole(const struct updater* update, uint32_t address,
                           const struct ibscope_image_header* header) {
  uint32_t piece[256];
  uint8_t digest[IBSCOPE_DIGEST_BYTES];
  crypto_hash_sha256_state hash;
  crypto_hash_sha256_init(&hash);
  for (uint32_t done = 0; done < header->payload_bytes; done += sizeof piece) {
    const uint32_t left = header->payload_bytes - done;
    const uint32_t count = left < sizeof piece ? left : (uint32_t)sizeof piece;
    update->flash.read(update->flash.context, address + HEADER_BYTES + done, piece, count);
    crypto_hash_sha256_update(&hash, (const uint8_t*)piece, count);
  }
  crypto_hash_sha256_final(&hash, digest);
  return memcmp(digest, header->payload_sha256, sizeof digest) == 0;
}

bool slot_can_run(const struct updater* update, unsigned kind, unsigned slot,
                  struct ibscope_image_header* header) {
  return slot_read_header(update, kind, slot, header) &&
         header->facts.security_counter >= update->state.security_counters[kind] &&
         slot_payload_is_whole(update, slot_address(kind, slot), header);
}
