#include "updates/key_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <sodium.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <vector>

#include "ibscope/descriptor.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/text_decoder.hpp"
#include "ibscope/update/image.hpp"

namespace ibscope::updates {
namespace {

using update::PublicKey;
using update::SecretKey;

template <typename Type, auto Free>
using Owned = std::unique_ptr<Type, decltype([](Type* owned) { Free(owned); })>;
using Bio = Owned<BIO, BIO_free>;
using OpensslKey = Owned<EVP_PKEY, EVP_PKEY_free>;

constexpr std::string_view kPemStart = "-----BEGIN ";
// OpenSSL's own 2,048 would make a passphrase cheap to guess.
constexpr int kPbkdf2Rounds = 600'000;

// One key, as it stands in a file.
struct KeyText {
  std::string place;  // For messages
  std::string label;  // Such as "PRIVATE KEY", or kSecretKeyLabel
  std::string text;   // From its start to the end of the file
};

struct RawKey {
  bool is_secret;
  PublicKey bytes;  // Or the seed
};

// A mail or an editor may have indented the lines, or put empty ones between them.
std::string tidied(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  std::erase(lines, "");
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

bool is_secret_in_der(std::string_view contents) {
  const std::uint8_t* start = bytes_of_text(contents).data();
  return OpensslKey(d2i_AutoPrivateKey(nullptr, &start, std::ssize(contents))) != nullptr;
}

// What was given as a file's name may be the secret itself, and is then not to be shown.
std::string text_of_key_file(const std::string& path) {
  if (update::holds_key(path) || lower_case(path).find("pin-value") != std::string::npos)
    throw InputError("a key is given by its file's name, or by a URI that starts with pkcs11:");
  const std::string contents = read_file(path, update::kLongestKeyFile);
  if (is_secret_in_der(contents))
    throw InputError(printable(path) + ": this is DER; 'openssl pkey -inform der' makes PEM of it");
  return decode_text(path, contents);
}

KeyText only_key_in(const std::string& path) {
  const std::string text = text_of_key_file(path);
  const std::string lower = lower_case(text);
  const auto place_of = [&](std::size_t at) {
    return fmt::format("{}:{}", printable(path), 1 + std::ranges::count(text.substr(0, at), '\n'));
  };
  std::optional<KeyText> found;
  for (const std::string_view start :
       {update::kSecretKeyLabel, update::kPublicKeyLabel, kPemStart}) {
    const std::string& searched = start == kPemStart ? text : lower;
    for (auto at = searched.find(start); at != std::string::npos;
         at = searched.find(start, at + 1)) {
      const std::string rest = text.substr(at + start.size());
      if (rest.starts_with(PEM_STRING_ECPARAMETERS)) continue;
      if (found) throw InputError(place_of(at) + ": the file holds more than one key");
      found = start == kPemStart
                  ? KeyText{place_of(at), rest.substr(0, rest.find('-')), tidied(text.substr(at))}
                  : KeyText{place_of(at), std::string(start), rest};
    }
  }
  if (found) return *found;
  throw InputError(fmt::format(
      "{}: this is no key file; give an Ed25519 key in PEM, as 'ibscope update keygen' makes it",
      printable(path)));
}

// The digits may be wrapped or spaced. The first bytes of the key's SHA-256 follow it.
RawKey from_digits(const KeyText& key) {
  constexpr std::size_t kCheckBytes = 4;
  std::array<std::uint8_t, sizeof(PublicKey) + kCheckBytes> checked{};
  std::string digits;
  for (const char c : key.text) {
    if (digits.size() < 2 * checked.size() && !trim({&c, 1}).empty()) digits += c;
  }
  std::size_t bytes = 0;
  if (sodium_hex2bin(checked.data(), checked.size(), digits.data(), digits.size(), nullptr, &bytes,
                     nullptr) != 0 ||
      bytes != checked.size()) {
    throw InputError(
        fmt::format("{}: a key has {} hexadecimal digits", key.place, 2 * checked.size()));
  }
  const RawKey raw{key.label == update::kSecretKeyLabel, load_little<PublicKey>(checked.data())};
  if (!update::sha256_text(raw.bytes).starts_with(to_hex(Bytes(checked).last(kCheckBytes))))
    throw InputError(key.place + ": the key is damaged or mistyped: its check digits do not fit");
  return raw;
}

OpensslKey decrypted(BIO* text, const KeyText& key, const std::string& passphrase) {
  const Owned<X509_SIG, X509_SIG_free> sealed(PEM_read_bio_PKCS8(text, nullptr, nullptr, nullptr));
  if (!sealed) return nullptr;
  const Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> plain(
      PKCS8_decrypt(sealed.get(), passphrase.data(), static_cast<int>(passphrase.size())));
  if (!plain) throw InputError(key.place + ": the passphrase is wrong");
  return OpensslKey(EVP_PKCS82PKEY(plain.get()));
}

RawKey from_pem(const KeyText& key, const std::string& path, const Passphrase& passphrase) {
  const Bio text(BIO_new_mem_buf(key.text.data(), static_cast<int>(key.text.size())));
  const bool is_secret = key.label != PEM_STRING_PUBLIC;
  const auto never_ask = [](char*, int, int, void*) { return -1; };
  OpensslKey read;
  if (key.label == PEM_STRING_PKCS8) {
    read = decrypted(text.get(), key, passphrase.ask("the passphrase of " + printable(path)));
  } else if (key.label == PEM_STRING_PKCS8INF) {
    read.reset(PEM_read_bio_PrivateKey(text.get(), nullptr, never_ask, nullptr));
  } else if (key.label == PEM_STRING_PUBLIC) {
    read.reset(PEM_read_bio_PUBKEY(text.get(), nullptr, never_ask, nullptr));
  } else {
    throw InputError(
        fmt::format("{}: this is of the type {}, and images need an Ed25519 key as "
                    "OpenSSL writes it",
                    key.place, in_quotes(key.label)));
  }
  if (!read) throw InputError(key.place + ": the key is damaged or cut off");
  if (EVP_PKEY_is_a(read.get(), "ED25519") == 0) {
    throw InputError(fmt::format("{}: the key's type is {}, and images need Ed25519", key.place,
                                 EVP_PKEY_get0_type_name(read.get())));
  }
  RawKey raw{is_secret};
  std::size_t size = raw.bytes.size();
  (is_secret ? EVP_PKEY_get_raw_private_key : EVP_PKEY_get_raw_public_key)(read.get(),
                                                                           raw.bytes.data(), &size);
  // An analyzer that was given a mistyped key would belong to nobody. This finds 15 of 16.
  if (!is_secret && crypto_core_ed25519_is_valid_point(raw.bytes.data()) == 0)
    throw InputError(key.place +
                     ": the key is damaged or mistyped: no secret key can belong to it");
  return raw;
}

RawKey read_key(const std::string& path, const Passphrase& passphrase) {
  const KeyText key = only_key_in(path);
  const bool is_pem = key.label != update::kSecretKeyLabel && key.label != update::kPublicKeyLabel;
  return is_pem ? from_pem(key, path, passphrase) : from_digits(key);
}

void create_file(const std::string& path, mode_t mode, BIO* contents) {
  char* text = nullptr;
  const long size = BIO_get_mem_data(contents, &text);
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file && write(file.get(), text, size) == size && fsync(file.get()) == 0) return;
  const int cause = errno;
  if (file) unlink(path.c_str());
  if (cause == EEXIST) throw InputError(printable(path) + ": it exists, and no key is replaced");
  throw IoError(fmt::format("{}: cannot write it: {}", printable(path), std::strerror(cause)));
}

bool write_secret(BIO* to, const EVP_PKEY* key, const std::optional<std::string>& passphrase) {
  const Owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> plain(EVP_PKEY2PKCS8(key));
  if (!plain) return false;
  if (!passphrase) return PEM_write_bio_PKCS8_PRIV_KEY_INFO(to, plain.get()) == 1;
  const Owned<X509_SIG, X509_SIG_free> sealed(
      PKCS8_encrypt(-1, EVP_aes_256_cbc(), passphrase->data(), static_cast<int>(passphrase->size()),
                    nullptr, 0, kPbkdf2Rounds, plain.get()));
  return sealed && PEM_write_bio_PKCS8(to, sealed.get()) == 1;
}

}  // namespace

// A manual may name the label of a secret key too, but not with digits after it.
bool holds_secret_key(std::string_view contents) {
  contents = contents.substr(0, update::kLongestKeyFile);
  const std::string text = lower_case(to_utf8(contents));
  for (auto at = text.find(update::kSecretKeyLabel); at != std::string::npos;
       at = text.find(update::kSecretKeyLabel, at + 1)) {
    const std::string_view rest =
        trim(std::string_view(text).substr(at + update::kSecretKeyLabel.size()));
    if (rest.find_first_not_of("0123456789abcdef") >= 8) return true;
  }
  return is_secret_in_der(contents) || text.find("private key-----") != std::string::npos;
}

SecretKey load_secret_key(const std::string& path, const Passphrase& passphrase) {
  const RawKey key = read_key(path, passphrase);
  if (!key.is_secret)
    throw InputError(printable(path) + ": this is a public key, and signing needs the secret one");
  return SecretKey(key.bytes);
}

PublicKey load_public_key(const std::string& path, const Passphrase& passphrase) {
  const RawKey key = read_key(path, passphrase);
  return key.is_secret ? SecretKey(key.bytes).public_key() : key.bytes;
}

PublicKey create_key(const std::string& path, const std::string& public_path,
                     const std::optional<std::string>& passphrase) {
  const OpensslKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  const Bio secret(BIO_new(BIO_s_secmem()));
  const Bio shown(BIO_new(BIO_s_mem()));
  PublicKey public_key{};
  std::size_t size = public_key.size();
  if (!key || EVP_PKEY_get_raw_public_key(key.get(), public_key.data(), &size) != 1 ||
      BIO_printf(shown.get(), "ibscope key %s\n", to_hex(public_key).c_str()) <= 0 ||
      PEM_write_bio_PUBKEY(shown.get(), key.get()) != 1 ||
      !write_secret(secret.get(), key.get(), passphrase)) {
    throw IoError("OpenSSL cannot make an Ed25519 key");
  }
  create_file(path, 0600, secret.get());
  try {
    create_file(public_path, 0666, shown.get());
  } catch (...) {
    unlink(path.c_str());
    throw;
  }
  return public_key;
}

}  // namespace ibscope::updates
