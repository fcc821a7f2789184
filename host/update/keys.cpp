#include "ibscope/update/keys.hpp"

#include <sodium.h>

#include "ibscope/text.hpp"

namespace ibscope::update {

SecretKey::SecretKey(const Seed& seed) {
  PublicKey unused{};
  crypto_sign_ed25519_seed_keypair(unused.data(), secret_.data(), seed.data());
}

SecretKey::~SecretKey() { sodium_memzero(secret_.data(), secret_.size()); }

PublicKey SecretKey::public_key() const {
  PublicKey key{};
  crypto_sign_ed25519_sk_to_pk(key.data(), secret_.data());
  return key;
}

Signature SecretKey::sign(Bytes message) const {
  Signature signature{};
  crypto_sign_ed25519_detached(signature.data(), nullptr, message.data(), message.size(),
                               secret_.data());
  return signature;
}

bool has_signed(const PublicKey& key, Bytes message, const Signature& signature) {
  return crypto_sign_ed25519_verify_detached(signature.data(), message.data(), message.size(),
                                             key.data()) == 0;
}

bool holds_key(std::string_view contents) {
  const std::string text = lower_case(contents.substr(0, kLongestKeyFile));
  const auto has = [&text](std::string_view part) { return text.find(part) != std::string::npos; };
  return has(kSecretKeyLabel) || has(kPublicKeyLabel) || has(" key-----");
}

std::string key_name(Bytes public_key) {
  constexpr std::size_t kNameBytes = 8;
  return to_hex(public_key.first(kNameBytes));
}

}  // namespace ibscope::update
