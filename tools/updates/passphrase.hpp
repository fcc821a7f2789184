#pragma once

#include <optional>
#include <string>

namespace ibscope::updates {

// Where a key's passphrase or a token's PIN comes from: a file's first line, or else the terminal.
struct Passphrase {
  // `what` is such as "the passphrase of owner.key". Throws InputError if there is no way to ask.
  [[nodiscard]] std::string ask(const std::string& what) const;
  // For a new key, which is typed twice. Nothing if there is no way to ask.
  [[nodiscard]] std::optional<std::string> choose(const std::string& what) const;

  std::string file;
};

}  // namespace ibscope::updates
