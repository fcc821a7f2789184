/* Where images are in flash, and whether they are the ones that the state knows. */
#ifndef FIRMWARE_SLOTS_H
#define FIRMWARE_SLOTS_H

#include "update/update.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HEADER_BYTES ((uint32_t)sizeof(struct ibscope_image_header))
#define BOTH_KINDS 3u

/* `slots` is a set of kinds: those for which slot 1 is meant. */
static inline unsigned slot_in(unsigned slots, unsigned kind) { return slots >> kind & 1; }

static inline unsigned running_slots(const struct boot_state* state) {
  return state->active ^ (state->on_trial ? state->pending : 0u);
}

bool is_signed(const struct ibscope_image_header* header);
/* Only the maker's images are unsigned. */
bool has_current_signer(const struct boot_state* state, const struct ibscope_image_header* header);

uint32_t slot_address(unsigned kind, unsigned slot);
bool slot_read_header(const struct updater* update, unsigned kind, unsigned slot,
                      struct ibscope_image_header* header);
bool slot_payload_is_whole(const struct updater* update, uint32_t address,
                           const struct ibscope_image_header* header);
/* Whether it is whole and not below the security counter. */
bool slot_can_run(const struct updater* update, unsigned kind, unsigned slot,
                  struct ibscope_image_header* header);

#ifdef __cplusplus
}
#endif

#endif
