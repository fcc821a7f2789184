#pragma once

#include <functional>
#include <string>
#include <vector>

#include "update/target.hpp"

// What install, rollback and restart do to one analyzer.
namespace ibscope::cli {

struct ChangeOptions {
  std::vector<update::Image> images;
  std::string folder;  // In place of them
  bool dry_run = false;
  bool no_restart = false;

  // These get each line that is for the user.
  std::function<void(const std::string&)> say = [](const std::string&) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

struct ChangeResult {
  bool has_changed = false;  // Or would have, in a dry run
  std::string problem;       // If the answer is no
};

// They throw InputError for an image that is refused, and IoError.
using Change = ChangeResult (*)(UpdateTarget&, const ChangeOptions&);
ChangeResult install_on(UpdateTarget& target, const ChangeOptions& options);
ChangeResult roll_back_on(UpdateTarget& target, const ChangeOptions& options);
ChangeResult restart_on(UpdateTarget& target, const ChangeOptions& options);

}  // namespace ibscope::cli
