/* The state lives in two sectors. Each change goes to the one that does not hold the newest, so
 * the old state stands until the new one is whole. */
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

static void load_state(struct updater* update) {
  update->state = (struct boot_state){.magic = STATE_MAGIC};
  for (uint32_t sector = 0; sector < 2; ++sector) {
    struct boot_state found;
    uint8_t digest[IBSCOPE_DIGEST_BYTES];
    update->flash.read(update->flash.context, address_of(sector), &found, sizeof found);
    digest_of(&found, digest);
    if (found.magic == STATE_MAGIC && memcmp(digest, found.sha256, sizeof digest) == 0 &&
        found.sequence > update->state.sequence) {
      update->state = found;
    }
  }
}

void update_open(struct updater* update, struct flash flash, uint32_t board) {
  *update = (struct updater){.flash = flash, .board = board};
  load_state(update);
}

/* Afterwards the state is what the flash holds, whether or not that took the change. */
bool update_save_state(struct updater* update) {
  struct boot_state wanted = update->state;
  const uint32_t address = address_of(++wanted.sequence);
  digest_of(&wanted, wanted.sha256);
  update->flash.erase_sector(update->flash.context, address);
  update->flash.program_page(update->flash.context, address, &wanted, sizeof wanted);
  load_state(update);
  return update->state.sequence == wanted.sequence;
}
