#include "ibscope/update/keys.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>

#include "ibscope/descriptor.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::update {
namespace {

constexpr std::string_view kSecretLabel = "ibscope-secret-key-1";
constexpr std::string_view kPublicLabel = "ibscope-public-key-1";
constexpr std::size_t kLongestFile = 64 << 10;
// A device that was given a mistyped key would belong to nobody.
constexpr std::size_t kCheckBytes = 4;
constexpr std::size_t kNameBytes = 8;

using Checked = std::array<std::uint8_t, IBSCOPE_KEY_BYTES + kCheckBytes>;

Checked with_check(Bytes key) {
  std::array<std::uint8_t, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), key.data(), key.size());
  Checked checked{};
  std::copy_n(digest.begin(), kCheckBytes, std::ranges::copy(key, checked.begin()).out);
  return checked;
}

struct KeyFile {
  bool is_secret;
  PublicKey bytes;
};

// The digits may be wrapped or spaced, as after a mail. No message shows them.
KeyFile read_key_file(const std::string& path) {
  const std::string text = lower_case(read_text_file(path, kLongestFile));
  std::optional<KeyFile> found;
  for (const std::string_view label : {kSecretLabel, kPublicLabel}) {
    for (auto at = text.find(label); at != std::string::npos; at = text.find(label, at + 1)) {
      const std::string place =
          fmt::format("{}:{}", printable(path),
                      1 + std::ranges::count(std::string_view(text).substr(0, at), '\n'));
      if (found) throw InputError(place + ": the file holds more than one key");
      const std::string_view rest = std::string_view(text).substr(at + label.size());
      std::string digits;
      for (const char c : rest) {
        if (digits.size() < 2 * sizeof(Checked) && !trim({&c, 1}).empty()) digits += c;
      }
      Checked checked{};
      std::size_t bytes = 0;
      if (sodium_hex2bin(checked.data(), checked.size(), digits.data(), digits.size(), nullptr,
                         &bytes, nullptr) != 0 ||
          bytes != checked.size()) {
        throw InputError(
            fmt::format("{}: a key has {} hexadecimal digits", place, 2 * checked.size()));
      }
      found = {label == kSecretLabel, load_little<PublicKey>(checked.data())};
      if (with_check(found->bytes) != checked)
        throw InputError(place + ": the key is damaged or mistyped: its check digits do not fit");
    }
  }
  if (!found) {
    throw InputError(
        fmt::format("{}: this is no key file; 'ibscope update keygen' makes one", printable(path)));
  }
  return *found;
}

void create_key_file(const std::string& path, mode_t mode, std::string_view label, Bytes key) {
  const std::string text = fmt::format("{} {}\n", label, to_hex(with_check(key)));
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file && write(file.get(), text.data(), text.size()) == std::ssize(text) &&
      fsync(file.get()) == 0) {
    return;
  }
  const int cause = errno;
  if (file) unlink(path.c_str());
  if (cause == EEXIST) throw InputError(printable(path) + ": it exists, and no key is replaced");
  throw IoError(fmt::format("{}: cannot write it: {}", printable(path), std::strerror(cause)));
}

}  // namespace

SecretKey::SecretKey(const Seed& seed) {
  PublicKey unused{};
  crypto_sign_ed25519_seed_keypair(unused.data(), secret_.data(), seed.data());
}

SecretKey::~SecretKey() { sodium_memzero(secret_.data(), secret_.size()); }

SecretKey SecretKey::generate() {
  if (sodium_init() < 0) throw IoError("there is no source of random numbers");
  Seed seed{};
  randombytes_buf(seed.data(), seed.size());
  return SecretKey(seed);
}

SecretKey SecretKey::load(const std::string& path) {
  const KeyFile file = read_key_file(path);
  if (!file.is_secret)
    throw InputError(printable(path) + ": this is a public key, and signing needs the secret one");
  return SecretKey(file.bytes);
}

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

void SecretKey::save(const std::string& path, const std::string& public_path) const {
  Seed seed{};
  crypto_sign_ed25519_sk_to_seed(seed.data(), secret_.data());
  create_key_file(path, 0600, kSecretLabel, seed);
  try {
    create_key_file(public_path, 0666, kPublicLabel, public_key());
  } catch (...) {
    unlink(path.c_str());
    throw;
  }
}

PublicKey load_public_key(const std::string& path) {
  const KeyFile file = read_key_file(path);
  return file.is_secret ? SecretKey(file.bytes).public_key() : file.bytes;
}

bool holds_key(std::string_view contents) {
  const std::string text = lower_case(contents.substr(0, kLongestFile));
  return text.find(kSecretLabel) != std::string::npos ||
         text.find(kPublicLabel) != std::string::npos;
}

std::string key_name(Bytes public_key) { return to_hex(public_key.first(kNameBytes)); }

}  // namespace ibscope::update
