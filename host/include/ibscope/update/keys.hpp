#pragma once

#include <ibscope/image.h>

#include <array>
#include <cstdint>
#include <string>

#include "ibscope/bytes.hpp"

// The owner's Ed25519 keys, and the text files that hold them. See docs/guide/updates.md.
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
  static SecretKey generate();
  // Throws InputError.
  static SecretKey load(const std::string& path);

  [[nodiscard]] PublicKey public_key() const;
  [[nodiscard]] Signature sign(Bytes message) const;
  // Writes both files or neither, and replaces no file.
  void save(const std::string& path, const std::string& public_path) const;

 private:
  std::array<std::uint8_t, 2 * IBSCOPE_KEY_BYTES> secret_{};
};

// From the file of a public key, or of a secret one. Throws InputError.
PublicKey load_public_key(const std::string& path);

// Whether it looks like the file of either.
bool holds_key(std::string_view contents);

// How messages name a key: its first bytes, as its file has them.
std::string key_name(Bytes public_key);

}  // namespace ibscope::update
