#pragma once

#include <optional>
#include <string>

#include "ibscope/update/keys.hpp"
#include "updates/passphrase.hpp"

// Ed25519 keys in PEM, as OpenSSL writes them, and in the text files of release 0.1.0.
// Bad files throw InputError, and no message shows a secret.
namespace ibscope::updates {

// Of any type, in any of these forms or in DER.
bool holds_secret_key(std::string_view contents);

update::SecretKey load_secret_key(const std::string& path, const Passphrase& passphrase);
// From the file of a public key, or of a secret one.
update::PublicKey load_public_key(const std::string& path, const Passphrase& passphrase);

// Writes a new key into both files or neither, and replaces no file.
update::PublicKey create_key(const std::string& path, const std::string& public_path,
                             const std::optional<std::string>& passphrase);

}  // namespace ibscope::updates
