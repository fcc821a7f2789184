#pragma once

#include <memory>
#include <string>

#include "command_line.hpp"
#include "ibscope/update/controller.hpp"

namespace ibscope::sim {
struct UsbBoard;
}

namespace ibscope::cli {

// The analyzer that a command of `update` is for.
class UpdateTarget {
 public:
  void add_flags(Command& command);
  // In a dry run, a simulated board gets a copy of its flash, since even its start may write.
  update::Controller& open(bool dry_run = false);
  // What names the open device in a command that a message advises.
  [[nodiscard]] std::string flags() const;

 private:
  void open_simulation(bool dry_run);

  std::string device_;
  std::string flash_;
  bool hold_button_ = false;
  std::shared_ptr<sim::UsbBoard> board_;
  std::unique_ptr<update::Controller> controller_;
};

}  // namespace ibscope::cli
