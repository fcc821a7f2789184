/* Safe updates, free of hardware: the boot loader, the application and the host's tests link it.
 *
 * Each kind has two slots. Only the state says which to trust, by the digests of their headers,
 * and it changes in one write. So whatever a power cut leaves in a slot does no harm. */
#ifndef FIRMWARE_UPDATE_H
#define FIRMWARE_UPDATE_H

#include <ibscope/commands.h>
#include <sodium/crypto_hash_sha256.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FLASH_BYTES (16u << 20)
#define FLASH_SECTOR_BYTES 4096u
#define FLASH_PAGE_BYTES 256u

struct flash {
  void* context;
  void (*read)(void* context, uint32_t address, void* bytes, uint32_t count);
  void (*erase_sector)(void* context, uint32_t address);
  void (*program_page)(void* context, uint32_t address, const void* bytes, uint32_t count);
};

/* As it is in flash. A set of kinds has a bit for each. */
struct boot_state {
  uint32_t magic;
  uint32_t sequence;
  uint8_t has_key;
  uint8_t active;   /* The kinds whose confirmed image is in slot 1 */
  uint8_t pending;  /* The kinds whose other slot is to get a trial */
  uint8_t on_trial; /* That trial has begun */
  uint8_t history;
  uint8_t trial_ended_by; /* For a trial that failed, as in the status */
  uint8_t reserved[2];
  uint8_t key[IBSCOPE_KEY_BYTES];
  uint32_t security_counters[IBSCOPE_SLOTTED_KINDS];
  uint32_t updated_at[IBSCOPE_SLOTTED_KINDS]; /* A sequence number; 0 after a rollback */
  uint8_t proven[IBSCOPE_SLOTTED_KINDS][2];
  uint8_t header_sha256[IBSCOPE_SLOTTED_KINDS][2][IBSCOPE_DIGEST_BYTES];
  uint8_t sha256[IBSCOPE_DIGEST_BYTES];
};

struct updater {
  struct flash flash;
  uint32_t board;
  struct boot_state state;
  bool has_spare_state; /* The older copy has the same key, counters and active slots */
  bool damaged[IBSCOPE_SLOTTED_KINDS][2]; /* As far as is known */

  /* The image that is coming in. */
  struct ibscope_image_header header;
  uint32_t received;
  uint8_t page[FLASH_PAGE_BYTES];
  crypto_hash_sha256_state payload_hash;
  /* Images that are whole, and not yet committed. */
  uint8_t staged;
  uint8_t staged_key[IBSCOPE_KEY_BYTES];
  uint8_t staged_sha256[IBSCOPE_SLOTTED_KINDS][IBSCOPE_DIGEST_BYTES];
};

struct payload {
  uint32_t address;
  uint32_t bytes;
};

void update_open(struct updater* update, struct flash flash, uint32_t board);
/* For a maker's first programming too, which leaves no key. */
bool update_save_state(struct updater* update);
/* Writes the state again if the loss of its newest copy would bring back a key or a counter. */
void update_keep_spare_state(struct updater* update);

/* At each start, first. A trial that was not confirmed has failed. */
void update_end_failed_trial(struct updater* update, unsigned ended_by);
/* Chooses the pair that is to run. False if there is none. */
bool update_choose_images(struct updater* update);
/* Of the chosen pair. */
struct payload update_payload(const struct updater* update, unsigned kind);
uint32_t update_version(const struct updater* update, unsigned kind);
bool update_confirm(struct updater* update);

enum ibscope_outcome update_check_header(const struct updater* update,
                                         const struct ibscope_image_header* header,
                                         bool button_is_held);
/* Offset 0 starts an image. With its last byte it is checked. */
enum ibscope_outcome update_receive(struct updater* update, uint32_t offset, const uint8_t* bytes,
                                    uint32_t count, bool button_is_held);
bool update_has_whole_image(const struct updater* update);
/* These kinds get their trial together, at the next start. A key comes alone, and holds at once. */
enum ibscope_outcome update_commit(struct updater* update, uint32_t kinds);
enum ibscope_outcome update_roll_back(struct updater* update, bool only_check);
/* The images that wait get no trial. */
enum ibscope_outcome update_drop_waiting(struct updater* update, bool only_check);

/* Hashes every slot, for the status. That takes too long to do with each. */
void update_find_damage(struct updater* update);
/* Fills the fields from `history` on. */
void update_describe(const struct updater* update, struct ibscope_controller_status* status);

#ifdef __cplusplus
}
#endif

#endif
