/* What update/ needs of libsodium, from the ROM's copy. */
#include "board/rom_services.h"

int crypto_hash_sha256(unsigned char* out, const unsigned char* in, unsigned long long inlen) {
  return ROM_SERVICES->sha256(out, in, inlen);
}

int crypto_hash_sha256_init(crypto_hash_sha256_state* state) {
  return ROM_SERVICES->sha256_init(state);
}

int crypto_hash_sha256_update(crypto_hash_sha256_state* state, const unsigned char* in,
                              unsigned long long inlen) {
  return ROM_SERVICES->sha256_update(state, in, inlen);
}

int crypto_hash_sha256_final(crypto_hash_sha256_state* state, unsigned char* out) {
  return ROM_SERVICES->sha256_final(state, out);
}

int crypto_sign_ed25519_verify_detached(const unsigned char* sig, const unsigned char* m,
                                        unsigned long long mlen, const unsigned char* pk) {
  return ROM_SERVICES->verify(sig, m, mlen, pk);
}
