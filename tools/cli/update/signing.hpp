#pragma once

#include <string>

#include "command_line.hpp"
#include "updates/signer.hpp"

namespace ibscope::cli {

// The flags of each command that signs.
struct SigningFlags {
  void add_to(Command& command, const char* output_help);

  updates::SigningOptions how;
  std::string output;
  bool dry_run = false;
};

// Without a key, it stays unsigned.
void sign_and_save(update::Image image, const SigningFlags& flags);

// sign and release.
void add_signing_commands(Command& parent);

}  // namespace ibscope::cli
