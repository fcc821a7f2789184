#pragma once

#include <memory>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "ibscope/update/controller.hpp"

namespace ibscope::sim {
struct UsbBoard;
}

namespace ibscope::cli {

// A board that runs in this program.
struct SimulatedBoard {
  std::string flash;
  bool hold_button = false;
  bool keeps_flash = true;  // Otherwise it gets a copy, since even its start may write
};

// One analyzer that a command of `update` is for.
class UpdateTarget {
 public:
  explicit UpdateTarget(std::string name, SimulatedBoard simulated = {})
      : name_(std::move(name)), simulated_(std::move(simulated)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  // The first call opens it. These throw IoError, and the second also for a card without one.
  bool has_controller();
  update::Controller& controller();
  // A real analyzer is then opened anew. One that has restarted by itself needs that.
  void close();
  // What names it in a command that a message advises.
  [[nodiscard]] std::string flags() const;
  // What a simulated board's configuration port was given last.
  [[nodiscard]] std::string configuration_bytes() const;

 private:
  void open_simulation();

  std::string name_;
  SimulatedBoard simulated_;
  std::shared_ptr<sim::UsbBoard> board_;
  std::unique_ptr<update::Controller> controller_;
};

// The flags that choose the analyzers.
class TargetFlags {
 public:
  void add_to(Command& command);

  // Whether they ask for all, or name several.
  [[nodiscard]] bool name_a_fleet() const;
  // None is open yet.
  [[nodiscard]] std::vector<UpdateTarget> targets(bool dry_run = false) const;
  // For --save-bitstream, once the command's work is done.
  void save_bitstream(const std::vector<UpdateTarget>& targets) const;

 private:
  std::vector<std::string> devices_;
  std::vector<std::string> flashes_;
  bool hold_button_ = false;
  std::string bitstream_;
};

}  // namespace ibscope::cli
