/* The state lives in two sectors. Each change goes to the one that does not hold the newest, so
 * the old state stands until the new one is whole. A change that must never be undone then goes
 * to the other one too. */
#include <sodium/crypto_hash_sha256.h>
#include <stddef.h>
#include <string.h>

#include "update/update.h"

#define STATE_MAGIC 0x31534249u /* IBS1 */

_Static_assert(sizeof(struct boot_state) <= FLASH_PAGE_BYTES, "it is written at once");

static uint32_t address_of(uint32_t sequence) { return sequence % 2 * FLASH_SECTOR_BYTES; }

static void digest_of(const struct boot_state* state, uint8_t* digest) {
  crypto_hash_sha256(digest, (const uint8_t*)state, offsetof(struct boot_state, sha256));
}

/* If so, the loss of the newer costs at most an update that is not confirmed yet. */
static bool agree(const struct boot_state* a, const struct boot_state* b) {
  return a->active == b->active && a->has_key == b->has_key &&
         memcmp(a->key, b->key, sizeof a->key) == 0 &&
         memcmp(a->security_counters, b->security_counters, sizeof a->security_counters) == 0;
}

static void load_state(struct updater* update) {
  update->state = (struct boot_state){.magic = STATE_MAGIC};
  update->has_spare_state = false;
  for (uint32_t sector = 0; sector < 2; ++sector) {
    struct boot_state found;
    uint8_t digest[IBSCOPE_DIGEST_BYTES];
    update->flash.read(update->flash.context, address_of(sector), &found, sizeof found);
    digest_of(&found, digest);
    if (found.magic != STATE_MAGIC || memcmp(digest, found.sha256, sizeof digest) != 0) continue;
    update->has_spare_state = update->state.sequence != 0 && agree(&update->state, &found);
    if (found.sequence > update->state.sequence) update->state = found;
  }
}

void update_open(struct updater* update, struct flash flash, uint32_t board) {
  *update = (struct updater){.flash = flash, .board = board};
  load_state(update);
}

/* Afterwards the state is what the flash holds, whether or not that took the change. */
static bool write_state(struct updater* update) {
  struct boot_state wanted = update->state;
  const uint32_t address = address_of(++wanted.sequence);
  digest_of(&wanted, wanted.sha256);
  update->flash.erase_sector(update->flash.context, address);
  update->flash.program_page(update->flash.context, address, &wanted, sizeof wanted);
  load_state(update);
  return update->state.sequence == wanted.sequence;
}

void update_keep_spare_state(struct updater* update) {
  if (update->state.sequence != 0 && !update->has_spare_state) write_state(update);
}

bool update_save_state(struct updater* update) {
  if (!write_state(update)) return false;
  update_keep_spare_state(update);
  return true;
}
