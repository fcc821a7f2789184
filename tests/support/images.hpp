#pragma once

#include <string>

#include "ibscope/update/image.hpp"

namespace ibscope::testing {

// The same number gives the same key.
inline update::SecretKey key(std::uint8_t number) { return update::SecretKey({number}); }

inline update::Image signed_image(unsigned kind, const update::Facts& facts,
                                  std::string_view payload, std::uint8_t signer = 1) {
  const update::SecretKey secret = key(signer);
  return update::Image::pack(kind, IBSCOPE_FIRST_BOARD, facts, bytes_of_text(payload), &secret);
}

inline update::Image key_image(std::uint8_t number, std::uint8_t signer) {
  const update::PublicKey owner = key(number).public_key();
  return signed_image(IBSCOPE_IMAGE_KEY, {}, std::string(owner.begin(), owner.end()), signer);
}

}  // namespace ibscope::testing
