#pragma once

#include <memory>
#include <string>

#include "ibscope/update/keys.hpp"
#include "updates/passphrase.hpp"

namespace ibscope::updates {

// Whether it starts with "pkcs11:".
bool is_token_uri(std::string_view name);

// An Ed25519 key on a hardware token, named by a PKCS #11 URI (RFC 7512). Its secret half never
// leaves the token. Failures throw InputError, and no message shows the PIN.
class TokenKey {
 public:
  TokenKey(const std::string& uri, const Passphrase& pin);
  ~TokenKey();

  // Empty unless the PIN is to come from a file.
  [[nodiscard]] const std::string& pin_file() const;
  [[nodiscard]] update::PublicKey public_key();
  [[nodiscard]] update::Signature sign(Bytes message);

 private:
  class Session;

  std::unique_ptr<Session> session_;
};

}  // namespace ibscope::updates
