/* The boot ROM lends its libsodium to the application, which is then a fifth of the size to hash at
 * each start. None of these functions has static data. The table follows the ROM's first jump. */
#ifndef FIRMWARE_ROM_SERVICES_H
#define FIRMWARE_ROM_SERVICES_H

#include <sodium/crypto_hash_sha256.h>
#include <sodium/crypto_sign_ed25519.h>

#include "board/board.h"

struct rom_services {
  __typeof__(crypto_hash_sha256)* sha256;
  __typeof__(crypto_hash_sha256_init)* sha256_init;
  __typeof__(crypto_hash_sha256_update)* sha256_update;
  __typeof__(crypto_hash_sha256_final)* sha256_final;
  __typeof__(crypto_sign_ed25519_verify_detached)* verify;
};

/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define ROM_SERVICES ((const struct rom_services*)(uintptr_t)(SOC_ROM_BASE + 4))

#endif
