/* Takes an image into the slot that is not in use. */
#include <sodium/crypto_hash_sha256.h>
#include <sodium/crypto_sign_ed25519.h>
#include <stddef.h>
#include <string.h>

#include "update/slots.h"

static bool has_right_size(const struct ibscope_image_header* header) {
  if (header->kind == IBSCOPE_IMAGE_KEY) return header->payload_bytes == IBSCOPE_KEY_BYTES;
  return header->payload_bytes <= (header->kind == IBSCOPE_IMAGE_FIRMWARE
                                       ? IBSCOPE_MOST_FIRMWARE_BYTES
                                       : IBSCOPE_MOST_BUSENGINE_BYTES);
}

static enum ibscope_outcome check_signature(const struct boot_state* state,
                                            const struct ibscope_image_header* header,
                                            bool button_is_held) {
  if (!is_signed(header)) return IBSCOPE_OUTCOME_UNSIGNED;
  if (!state->has_key && header->kind != IBSCOPE_IMAGE_KEY) return IBSCOPE_OUTCOME_NO_KEY;
  if (!state->has_key && !button_is_held) return IBSCOPE_OUTCOME_NEEDS_BUTTON;
  if (state->has_key && memcmp(header->signer, state->key, sizeof state->key) != 0)
    return IBSCOPE_OUTCOME_OTHER_KEY;
  return crypto_sign_ed25519_verify_detached(header->signature, (const uint8_t*)header,
                                             offsetof(struct ibscope_image_header, signature),
                                             header->signer) == 0
             ? IBSCOPE_OUTCOME_OK
             : IBSCOPE_OUTCOME_ALTERED;
}

enum ibscope_outcome update_check_header(const struct updater* update,
                                         const struct ibscope_image_header* header,
                                         bool button_is_held) {
  /* The other slots hold what a failed trial goes back to. */
  if (update->state.on_trial) return IBSCOPE_OUTCOME_ON_TRIAL;
  if (header->magic != IBSCOPE_IMAGE_MAGIC) return IBSCOPE_OUTCOME_NOT_AN_IMAGE;
  if (header->format != IBSCOPE_IMAGE_FORMAT) return IBSCOPE_OUTCOME_NEWER_FORMAT;
  const enum ibscope_outcome outcome = check_signature(&update->state, header, button_is_held);
  if (outcome != IBSCOPE_OUTCOME_OK) return outcome;

  if (header->kind > IBSCOPE_IMAGE_KEY) return IBSCOPE_OUTCOME_NEWER_FORMAT;
  if (header->board != update->board) return IBSCOPE_OUTCOME_OTHER_BOARD;
  if (header->payload_bytes == 0) return IBSCOPE_OUTCOME_CUT_OFF;
  if (!has_right_size(header)) return IBSCOPE_OUTCOME_TOO_LONG;
  if (header->kind != IBSCOPE_IMAGE_KEY &&
      header->facts.security_counter < update->state.security_counters[header->kind]) {
    return IBSCOPE_OUTCOME_BELOW_COUNTER;
  }
  return IBSCOPE_OUTCOME_OK;
}

static unsigned target_slot(const struct updater* update) {
  return slot_in(update->state.active, update->header.kind) ^ 1;
}

static bool write_page(struct updater* update, uint32_t offset, uint32_t count) {
  const uint32_t address = slot_address(update->header.kind, target_slot(update)) + offset;
  uint32_t kept[FLASH_PAGE_BYTES / 4];
  update->damaged[update->header.kind][target_slot(update)] = true;
  if (address % FLASH_SECTOR_BYTES == 0) update->flash.erase_sector(update->flash.context, address);
  update->flash.program_page(update->flash.context, address, update->page, count);
  update->flash.read(update->flash.context, address, kept, count);
  return memcmp(kept, update->page, count) == 0;
}

/* What is coming in or waits for its trial was trusted under the old key. */
static enum ibscope_outcome take_key(struct updater* update) {
  memcpy(update->state.key, update->staged_key, IBSCOPE_KEY_BYTES);
  update->state.has_key = true;
  update->state.pending = 0;
  update->staged = 0;
  update->received = 0;
  return update_save_state(update) ? IBSCOPE_OUTCOME_OK : IBSCOPE_OUTCOME_FLASH_FAILED;
}

static enum ibscope_outcome finish_image(struct updater* update) {
  const struct ibscope_image_header* const header = &update->header;
  uint8_t digest[IBSCOPE_DIGEST_BYTES];
  crypto_hash_sha256_final(&update->payload_hash, digest);
  if (memcmp(digest, header->payload_sha256, sizeof digest) != 0) return IBSCOPE_OUTCOME_ALTERED;
  if (header->kind == IBSCOPE_IMAGE_KEY) {
    memcpy(update->staged_key, update->page, IBSCOPE_KEY_BYTES);
  } else {
    crypto_hash_sha256(update->staged_sha256[header->kind], (const uint8_t*)header, HEADER_BYTES);
    update->damaged[header->kind][target_slot(update)] = false;
  }
  update->staged |= (uint8_t)(1u << header->kind);
  return IBSCOPE_OUTCOME_OK;
}

bool update_has_whole_image(const struct updater* update) {
  return update->received > HEADER_BYTES &&
         update->received - HEADER_BYTES == update->header.payload_bytes;
}

/* The page buffer is full, or holds the image's end. Hashing as it comes keeps each step short. */
static enum ibscope_outcome take_page(struct updater* update, bool button_is_held) {
  const uint32_t offset = (update->received - 1) / FLASH_PAGE_BYTES * FLASH_PAGE_BYTES;
  const uint32_t count = update->received - offset;
  if (offset == 0) {
    memcpy(&update->header, update->page, HEADER_BYTES);
    const enum ibscope_outcome outcome =
        update_check_header(update, &update->header, button_is_held);
    if (outcome != IBSCOPE_OUTCOME_OK) return outcome;
    crypto_hash_sha256_init(&update->payload_hash);
  } else {
    crypto_hash_sha256_update(&update->payload_hash, update->page, count);
  }
  update->staged &= (uint8_t) ~(1u << update->header.kind);
  if (update->header.kind != IBSCOPE_IMAGE_KEY && !write_page(update, offset, count))
    return IBSCOPE_OUTCOME_FLASH_FAILED;
  return update_has_whole_image(update) ? finish_image(update) : IBSCOPE_OUTCOME_OK;
}

enum ibscope_outcome update_receive(struct updater* update, uint32_t offset, const uint8_t* bytes,
                                    uint32_t count, bool button_is_held) {
  enum ibscope_outcome outcome = IBSCOPE_OUTCOME_OK;
  if (offset == 0) update->received = 0;
  if (offset != update->received) return IBSCOPE_OUTCOME_BAD_REQUEST;

  for (uint32_t i = 0; i < count && outcome == IBSCOPE_OUTCOME_OK; ++i) {
    if (update_has_whole_image(update)) {
      update->staged &= (uint8_t) ~(1u << update->header.kind);
      outcome = IBSCOPE_OUTCOME_TOO_LONG;
      break;
    }
    update->page[update->received++ % FLASH_PAGE_BYTES] = bytes[i];
    if (update->received % FLASH_PAGE_BYTES == 0 || update_has_whole_image(update))
      outcome = take_page(update, button_is_held);
  }
  if (outcome != IBSCOPE_OUTCOME_OK) update->received = 0;
  return outcome;
}

enum ibscope_outcome update_commit(struct updater* update, uint32_t kinds) {
  struct boot_state* const state = &update->state;
  const bool is_key = kinds == 1u << IBSCOPE_IMAGE_KEY;
  if (kinds == 0 || (kinds > BOTH_KINDS && !is_key)) return IBSCOPE_OUTCOME_BAD_REQUEST;
  if ((kinds & update->staged) != kinds) return IBSCOPE_OUTCOME_CUT_OFF;
  if (is_key) return take_key(update);

  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const unsigned slot = slot_in(state->active, kind) ^ 1;
    if (slot_in(kinds, kind) == 0) continue;
    memcpy(state->header_sha256[kind][slot], update->staged_sha256[kind], IBSCOPE_DIGEST_BYTES);
    state->proven[kind][slot] = false;
  }
  state->pending |= (uint8_t)kinds;
  update->staged = 0;
  return update_save_state(update) ? IBSCOPE_OUTCOME_OK : IBSCOPE_OUTCOME_FLASH_FAILED;
}
