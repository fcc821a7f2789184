/* An update image: this header, then its payload. All is little-endian. See docs/guide/updates.md.
 */
#ifndef IBSCOPE_IMAGE_H
#define IBSCOPE_IMAGE_H

#include <stdint.h>

#define IBSCOPE_IMAGE_MAGIC 0x49534249u /* IBSI */
#define IBSCOPE_IMAGE_FORMAT 1u
#define IBSCOPE_KEY_BYTES 32
#define IBSCOPE_DIGEST_BYTES 32
#define IBSCOPE_SIGNATURE_BYTES 64

/* The first two have slots, and index arrays. A key image's payload is the owner's new key. */
enum { IBSCOPE_IMAGE_FIRMWARE, IBSCOPE_IMAGE_BUSENGINE, IBSCOPE_IMAGE_KEY };
#define IBSCOPE_SLOTTED_KINDS 2

/* The only board so far: the simulated one. */
#define IBSCOPE_FIRST_BOARD 1u

#define IBSCOPE_MOST_FIRMWARE_BYTES (48u << 10)
#define IBSCOPE_MOST_BUSENGINE_BYTES ((4u << 20) - 256)

/* What this release's images provide. An interface only grows, so a higher number will do too. */
#define IBSCOPE_FIRMWARE_INTERFACE 1u
#define IBSCOPE_BUSENGINE_INTERFACE 1u

struct ibscope_image_facts {
  uint32_t version;  /* Major << 24 | minor << 16 | patch */
  uint32_t provides; /* The version of its own interface */
  uint32_t needs;    /* The least version of the other kind's */
  uint32_t security_counter;
};

struct ibscope_image_header {
  uint32_t magic;
  uint16_t format;
  uint16_t kind;
  uint32_t board;
  uint32_t payload_bytes;
  struct ibscope_image_facts facts;
  uint8_t payload_sha256[IBSCOPE_DIGEST_BYTES];
  uint8_t signer[IBSCOPE_KEY_BYTES]; /* Zero if it is unsigned */
  uint8_t reserved[96];
  uint8_t signature[IBSCOPE_SIGNATURE_BYTES]; /* Ed25519, of all before it */
};

/* A firmware has this after its first instruction, so that its image can take its version. */
#define IBSCOPE_LABEL_MAGIC 0x56534249u /* IBSV */
#define IBSCOPE_LABEL_OFFSET 4

struct ibscope_firmware_label {
  uint32_t magic;
  uint32_t version;
};

/* As USB's bcdDevice: 12.3.4 is 0x1234. A number that is too large for its digits makes those and
 * all later ones nines, so a later version never gives a lower result. */
static inline uint16_t ibscope_bcd_version(uint32_t version) {
  const uint32_t major = version >> 24;
  const uint32_t minor = version >> 16 & 0xFF;
  const uint32_t patch = version & 0xFFFF;
  const uint32_t rest = minor > 9 ? 0x99 : minor << 4 | (patch > 9 ? 9 : patch);
  return (uint16_t)(major > 99 ? 0x9999 : major / 10 << 12 | major % 10 << 8 | rest);
}

static inline int ibscope_images_fit(const struct ibscope_image_facts* firmware,
                                     const struct ibscope_image_facts* busengine) {
  return firmware->needs <= busengine->provides && busengine->needs <= firmware->provides;
}

#endif
