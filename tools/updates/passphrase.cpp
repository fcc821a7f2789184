#include "updates/passphrase.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::updates {
namespace {

constexpr int kLongestPassphrase = 1023;

std::string first_line_of(const std::string& path) {
  // The name is not shown, since it may be the passphrase itself.
  if (access(path.c_str(), F_OK) != 0)
    throw InputError(
        "the file with the passphrase or PIN does not exist; give a file's name, such as "
        "/dev/stdin");
  const std::string text = read_text_file(path, 64 << 10);
  std::string line = text.substr(0, text.find_first_of("\r\n"));
  if (line.empty() || line.size() > kLongestPassphrase) {
    throw InputError(fmt::format("{}:1: the line must hold the passphrase, of at most {} bytes",
                                 printable(path), kLongestPassphrase));
  }
  return line;
}

std::string typed(const std::string& what, bool twice) {
  std::array<char, kLongestPassphrase + 1> text{};
  const std::string prompt = fmt::format("Enter {}: ", what);
  if (EVP_read_pw_string(text.data(), kLongestPassphrase, prompt.c_str(), twice ? 1 : 0) != 0)
    throw InputError(fmt::format("{} was not entered{}", what, twice ? " alike both times" : ""));
  return text.data();
}

}  // namespace

std::string Passphrase::ask(const std::string& what) const {
  if (!file.empty()) return first_line_of(file);
  if (isatty(STDIN_FILENO) == 0)
    throw InputError(what + " is needed, and there is no terminal; give --passphrase-file FILE");
  return typed(what, false);
}

std::optional<std::string> Passphrase::choose(const std::string& what) const {
  if (!file.empty()) return first_line_of(file);
  if (isatty(STDIN_FILENO) == 0) return std::nullopt;
  std::string text = typed(what, true);
  if (text.empty()) throw InputError("the passphrase is empty; for none, give --no-passphrase");
  return text;
}

}  // namespace ibscope::updates
