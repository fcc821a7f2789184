/* Undoes the last update, and says what the slots hold. */
#include <string.h>

#include "update/slots.h"

/* Those that were updated last, together. */
static unsigned rollback_kinds(const struct boot_state* state) {
  const uint32_t* const at = state->updated_at;
  return (at[0] != 0 && at[0] >= at[1] ? 1u : 0u) | (at[1] != 0 && at[1] >= at[0] ? 2u : 0u);
}

/* Key and counter may have changed since it ran. */
static enum ibscope_outcome check_earlier(const struct updater* update, unsigned kind,
                                          struct ibscope_image_header* header) {
  const struct boot_state* const state = &update->state;
  const unsigned slot = slot_in(state->active, kind) ^ 1;
  if (!state->proven[kind][slot] || !slot_read_header(update, kind, slot, header) ||
      !slot_payload_is_whole(update, slot_address(kind, slot), header)) {
    return IBSCOPE_OUTCOME_NO_EARLIER_IMAGE;
  }
  if (header->facts.security_counter < state->security_counters[kind])
    return IBSCOPE_OUTCOME_BELOW_COUNTER;
  return has_current_signer(state, header) ? IBSCOPE_OUTCOME_OK : IBSCOPE_OUTCOME_OTHER_KEY;
}

enum ibscope_outcome update_roll_back(struct updater* update, bool only_check) {
  const unsigned kinds = rollback_kinds(&update->state);
  struct ibscope_image_header headers[IBSCOPE_SLOTTED_KINDS];
  if (update->state.on_trial) return IBSCOPE_OUTCOME_ON_TRIAL;
  if (kinds == 0) return IBSCOPE_OUTCOME_NO_EARLIER_IMAGE;

  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    if (slot_in(kinds, kind) != 0) {
      const enum ibscope_outcome outcome = check_earlier(update, kind, &headers[kind]);
      if (outcome != IBSCOPE_OUTCOME_OK) return outcome;
    } else if (!slot_read_header(update, kind, slot_in(update->state.active, kind),
                                 &headers[kind])) {
      return IBSCOPE_OUTCOME_DOES_NOT_FIT;
    }
  }
  if (!ibscope_images_fit(&headers[0].facts, &headers[1].facts))
    return IBSCOPE_OUTCOME_DOES_NOT_FIT;
  if (only_check) return IBSCOPE_OUTCOME_OK;
  update->state.pending = (uint8_t)kinds;
  return update_save_state(update) ? IBSCOPE_OUTCOME_OK : IBSCOPE_OUTCOME_FLASH_FAILED;
}

void update_find_damage(struct updater* update) {
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    for (unsigned slot = 0; slot < 2; ++slot) {
      struct ibscope_image_header header;
      update->damaged[kind][slot] =
          !slot_read_header(update, kind, slot, &header) ||
          !slot_payload_is_whole(update, slot_address(kind, slot), &header);
    }
  }
}

static struct ibscope_slot describe_slot(const struct updater* update, unsigned kind,
                                         unsigned slot) {
  const struct boot_state* const state = &update->state;
  struct ibscope_image_header header;
  if (!slot_read_header(update, kind, slot, &header)) return (struct ibscope_slot){0};

  uint32_t flags = IBSCOPE_SLOT_FILLED | (state->proven[kind][slot] ? IBSCOPE_SLOT_PROVEN : 0);
  if (update->damaged[kind][slot]) flags |= IBSCOPE_SLOT_DAMAGED;
  if (slot == slot_in(running_slots(state), kind)) {
    flags |= IBSCOPE_SLOT_ACTIVE;
  } else if (slot_in(state->pending, kind) != 0 && !state->on_trial) {
    flags |= IBSCOPE_SLOT_PENDING;
  }
  return (struct ibscope_slot){flags, header.facts};
}

void update_describe(const struct updater* update, struct ibscope_controller_status* status) {
  const struct boot_state* const state = &update->state;
  status->history = state->history;
  status->trial_ended_by = state->trial_ended_by;
  status->rollback_kinds = rollback_kinds(state);
  status->has_key = state->has_key;
  memcpy(status->key, state->key, sizeof status->key);
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    status->security_counters[kind] = state->security_counters[kind];
    for (unsigned slot = 0; slot < 2; ++slot)
      status->slots[kind][slot] = describe_slot(update, kind, slot);
  }
}
