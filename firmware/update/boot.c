/* Which pair of images runs. */
#include <stddef.h>

#include "update/slots.h"

enum verdict { PAIR_RUNS, PAIR_DOES_NOT_FIT, PAIR_IS_DAMAGED };

/* `damaged` gets the kinds at fault. Only what runs already may be signed by an earlier key. */
static enum verdict judge(const struct updater* update, unsigned slots, unsigned* damaged) {
  struct ibscope_image_header headers[IBSCOPE_SLOTTED_KINDS];
  *damaged = 0;
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const bool is_active = slot_in(slots, kind) == slot_in(update->state.active, kind);
    if (!slot_can_run(update, kind, slot_in(slots, kind), &headers[kind]) ||
        !(is_active || has_current_signer(&update->state, &headers[kind]))) {
      *damaged |= 1u << kind;
    }
  }
  if (*damaged != 0) return PAIR_IS_DAMAGED;
  return ibscope_images_fit(&headers[0].facts, &headers[1].facts) ? PAIR_RUNS : PAIR_DOES_NOT_FIT;
}

static bool is_proven(const struct boot_state* state, unsigned slots) {
  return state->proven[0][slot_in(slots, 0)] && state->proven[1][slot_in(slots, 1)];
}

static bool drop_pending(struct updater* update, enum ibscope_history why) {
  update->state.pending = 0;
  update->state.on_trial = false;
  update->state.history = (uint8_t)why;
  return update_save_state(update);
}

enum ibscope_outcome update_drop_waiting(struct updater* update, bool only_check) {
  if (update->state.on_trial) return IBSCOPE_OUTCOME_ON_TRIAL;
  if (only_check || update->state.pending == 0) return IBSCOPE_OUTCOME_OK;
  return drop_pending(update, IBSCOPE_HISTORY_NONE) ? IBSCOPE_OUTCOME_OK
                                                    : IBSCOPE_OUTCOME_FLASH_FAILED;
}

void update_end_failed_trial(struct updater* update, unsigned ended_by) {
  if (!update->state.on_trial) return;
  update->state.trial_ended_by = (uint8_t)ended_by;
  drop_pending(update, IBSCOPE_HISTORY_TRIAL_FAILED);
}

/* An image that lacks its partner keeps waiting for it. */
static bool start_trial(struct updater* update) {
  struct boot_state* const state = &update->state;
  unsigned damaged;
  if (state->pending == 0 || state->on_trial) return false;
  if (judge(update, state->active ^ state->pending, &damaged) == PAIR_RUNS) {
    /* A trial that the flash does not know of could never fail. */
    state->on_trial = true;
    return update_save_state(update);
  }
  if ((damaged & state->pending) != 0) drop_pending(update, IBSCOPE_HISTORY_DAMAGED);
  return false;
}

bool update_choose_images(struct updater* update) {
  struct boot_state* const state = &update->state;
  unsigned damaged;
  /* A power cut or bit rot may have left only one copy. */
  update_keep_spare_state(update);
  if (start_trial(update)) return true;
  /* The flash has not taken the end of a failed trial, so the application would go on with it. */
  if (state->on_trial) return false;

  for (unsigned changed = 0; changed <= BOTH_KINDS; ++changed) {
    const unsigned slots = state->active ^ changed;
    if (!is_proven(state, slots) || judge(update, slots, &damaged) != PAIR_RUNS) continue;
    if (changed == 0) return true;
    state->active = (uint8_t)slots;
    state->pending = 0;
    state->history = IBSCOPE_HISTORY_DAMAGED;
    return update_save_state(update);
  }
  return false;
}

struct payload update_payload(const struct updater* update, unsigned kind) {
  const uint32_t address = slot_address(kind, slot_in(running_slots(&update->state), kind));
  struct payload payload = {.address = address + HEADER_BYTES};
  update->flash.read(update->flash.context,
                     address + (uint32_t)offsetof(struct ibscope_image_header, payload_bytes),
                     &payload.bytes, sizeof payload.bytes);
  return payload;
}

uint32_t update_version(const struct updater* update, unsigned kind) {
  struct ibscope_image_header header;
  slot_read_header(update, kind, slot_in(running_slots(&update->state), kind), &header);
  return header.facts.version;
}

/* The only place where a security counter rises. */
bool update_confirm(struct updater* update) {
  struct boot_state next = update->state;
  if (!next.on_trial) return true;
  next.active ^= next.pending;
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const unsigned slot = slot_in(next.active, kind);
    struct ibscope_image_header header;
    if (slot_in(next.pending, kind) == 0) continue;
    if (!slot_read_header(update, kind, slot, &header)) return false;
    next.security_counters[kind] = header.facts.security_counter;
    next.updated_at[kind] = next.proven[kind][slot] ? 0 : next.sequence;
    next.proven[kind][slot] = true;
  }
  next.pending = 0;
  next.on_trial = false;
  next.history = IBSCOPE_HISTORY_CONFIRMED;
  update->state = next;
  return update_save_state(update);
}
