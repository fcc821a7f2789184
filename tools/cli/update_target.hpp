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
  update::Controller& open();

 private:
  void open_simulation();

  std::string device_;
  std::string flash_;
  bool hold_button_ = false;
  std::shared_ptr<sim::UsbBoard> board_;
  std::unique_ptr<update::Controller> controller_;
};

}  // namespace ibscope::cli
