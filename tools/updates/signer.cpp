#include "updates/signer.hpp"

#include <fmt/core.h>
#include <sodium.h>

#include <filesystem>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/text_decoder.hpp"
#include "updates/key_file.hpp"

namespace ibscope::updates {

using update::Signature;

update::PublicKey public_key_of(const std::string& name, const Passphrase& passphrase) {
  return is_token_uri(name) ? TokenKey(name, passphrase).public_key()
                            : load_public_key(name, passphrase);
}

Signer::Signer(SigningOptions options, Scope scope) : options_(std::move(options)), scope_(scope) {
  if (gives_out() && !options_.signature.empty())
    throw InputError("give --to-sign first, and --signature in a later run");
  if (gives_out() || !options_.signature.empty()) {
    key_ = public_key_of(options_.key, options_.passphrase);
  } else if (is_token_uri(options_.key)) {
    key_ = token_.emplace(options_.key, options_.passphrase).public_key();
  } else {
    key_ = secret_.emplace(load_secret_key(options_.key, options_.passphrase)).public_key();
  }
  if (gives_out() && scope == Scope::kRelease) given_out_.emplace(options_.to_sign);
}

bool Signer::has_passphrase_in(const std::string& path) const {
  std::error_code absent;
  return std::filesystem::equivalent(path, options_.passphrase.file, absent) ||
         (token_ && std::filesystem::equivalent(path, token_->pin_file(), absent));
}

Signature Signer::sign(const std::string& name, Bytes message) {
  if (secret_) return secret_->sign(message);
  if (token_) {
    const Signature signature = token_->sign(message);
    if (update::has_signed(key_, message, signature)) return signature;
    throw InputError("the token's private key does not belong to its public key of that name");
  }
  if (!gives_out()) return attached(name, message);
  write_new_file(given_out_ ? given_out_->path_of(name + ".tbs") : options_.to_sign,
                 text_of_bytes(message));
  return {};
}

void Signer::sign(const std::string& name, update::Image& image) {
  image.set_signer(key_);
  image.set_signature(sign(name, image.signed_part()));
}

void Signer::finish() {
  if (given_out_) given_out_->commit();
}

Signature Signer::attached(const std::string& name, Bytes message) const {
  const std::string path = scope_ == Scope::kImage
                               ? options_.signature
                               : fmt::format("{}/{}.sig", options_.signature, name);
  const Signature signature = load_signature(path);
  if (update::has_signed(key_, message, signature)) return signature;
  throw InputError(fmt::format(
      "{}: this is not key {}'s signature of the bytes to sign; it must be plain Ed25519, and both "
      "runs need the same inputs and options",
      printable(path), update::key_name(key_)));
}

Signature load_signature(const std::string& path) {
  constexpr const char* kSpaces = " \t\r\n";
  const std::string file = read_file(path, 4096);
  if (file.size() == sizeof(Signature)) return load_little<Signature>(bytes_of_text(file).data());
  const std::string text = to_utf8(file);
  Signature signature{};
  std::size_t size = 0;
  if ((sodium_hex2bin(signature.data(), signature.size(), text.data(), text.size(), kSpaces, &size,
                      nullptr) == 0 ||
       sodium_base642bin(signature.data(), signature.size(), text.data(), text.size(), kSpaces,
                         &size, nullptr, sodium_base64_VARIANT_ORIGINAL) == 0) &&
      size == signature.size()) {
    return signature;
  }
  throw InputError(
      fmt::format("{}: an Ed25519 signature has {} bytes, raw, in hexadecimal or in Base64",
                  printable(path), signature.size()));
}

}  // namespace ibscope::updates
