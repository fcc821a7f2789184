#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ibscope/update/image.hpp"
#include "updates/new_folder.hpp"
#include "updates/token.hpp"

namespace ibscope::updates {

// From a file or a token. Throws InputError.
update::PublicKey public_key_of(const std::string& name, const Passphrase& passphrase);

struct SigningOptions {
  std::string key;  // A file or a URI. With either of the last two, its public half is enough
  Passphrase passphrase;
  std::string to_sign;    // Where the bytes go that are to be signed elsewhere
  std::string signature;  // Where their signatures are
};

// Signs with a key file or a token, or offline in two runs: the first gives out the bytes to sign,
// and the second attaches their signatures.
class Signer {
 public:
  // For a release, `to_sign` is a folder of NAME.tbs, and `signature` is one of NAME.sig.
  enum class Scope : std::uint8_t { kImage, kRelease };

  Signer(SigningOptions options, Scope scope);

  [[nodiscard]] const update::PublicKey& key() const { return key_; }
  // If so, the signatures are blank, and the result is not to be saved.
  [[nodiscard]] bool gives_out() const { return !options_.to_sign.empty(); }

  [[nodiscard]] bool has_passphrase_in(const std::string& path) const;

  // Throws InputError unless the signature is right for key(), wherever it came from.
  update::Signature sign(const std::string& name, Bytes message);
  void sign(const std::string& name, update::Image& image);
  // After the last of these.
  void finish();

 private:
  [[nodiscard]] update::Signature attached(const std::string& name, Bytes message) const;

  SigningOptions options_;
  Scope scope_;
  update::PublicKey key_{};
  std::optional<update::SecretKey> secret_;
  std::optional<TokenKey> token_;
  std::optional<NewFolder> given_out_;
};

// 64 bytes, as `openssl pkeyutl -sign` writes them, or the same in hexadecimal or Base64.
update::Signature load_signature(const std::string& path);

}  // namespace ibscope::updates
