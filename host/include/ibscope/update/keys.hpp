#pragma once

#include <ibscope/image.h>

#include <array>
#include <cstdint>
#include <string>

#include "ibscope/bytes.hpp"

// The Ed25519 keys that sign images. See docs/guide/updates.md.
namespace ibscope::update {

using PublicKey = std::array<std::uint8_t, IBSCOPE_KEY_BYTES>;
using Signature = std::array<std::uint8_t, IBSCOPE_SIGNATURE_BYTES>;

class SecretKey {
 public:
  using Seed = std::array<std::uint8_t, IBSCOPE_KEY_BYTES>;

  explicit SecretKey(const Seed& seed);
  SecretKey(const SecretKey&) = default;
  SecretKey& operator=(const SecretKey&) = default;
  ~SecretKey();

  [[nodiscard]] PublicKey public_key() const;
  [[nodiscard]] Signature sign(Bytes message) const;

 private:
  std::array<std::uint8_t, 2 * IBSCOPE_KEY_BYTES> secret_{};
};

bool has_signed(const PublicKey& key, Bytes message, const Signature& signature);

// A key file is PEM, or has one of these words and hexadecimal digits.
inline constexpr std::string_view kSecretKeyLabel = "ibscope-secret-key-1";
inline constexpr std::string_view kPublicKeyLabel = "ibscope-public-key-1";
inline constexpr std::size_t kLongestKeyFile = 64 << 10;
// Whether it looks like the file of a secret or a public key.
bool holds_key(std::string_view contents);

// How messages name a key: its first bytes.
std::string key_name(Bytes public_key);

}  // namespace ibscope::update
