#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "capture/trigger_cases.hpp"
#include "ibscope/trigger/machine.hpp"

namespace ibscope::capture {

// Which states of one trigger its cases have entered, and which branches and time-outs have acted.
class TriggerCoverage {
 public:
  struct Unreached {
    std::string state;
    std::string text;  // Of a branch or a time-out, as in "on nak -> trigger"
  };

  // Follows one run up to its first firing. A device does not tell which branches it took, so
  // this gives the device's records to a machine of its own.
  class Run {
   public:
    Run(TriggerCoverage& coverage, std::uint64_t start_ns);

    void take(const Record& record);
    // Lets the time-outs act whose deadlines are before this time.
    void pass_time(std::uint64_t time_ns);

   private:
    void note(const trigger::Step& step);

    TriggerCoverage& coverage_;
    trigger::Machine machine_;
    bool has_fired_ = false;
  };

  explicit TriggerCoverage(std::shared_ptr<const TestedTrigger> trigger)
      : trigger_(std::move(trigger)) {}

  [[nodiscard]] const TestedTrigger& trigger() const { return *trigger_; }
  [[nodiscard]] std::vector<std::string> unreached_states() const;
  [[nodiscard]] std::vector<Unreached> unreached_branches() const;
  [[nodiscard]] std::vector<Unreached> unreached_timeouts() const;

 private:
  std::shared_ptr<const TestedTrigger> trigger_;
  std::set<std::uint32_t> states_;
  std::set<const trigger::Branch*> branches_;
  std::set<const trigger::Timeout*> timeouts_;
};

}  // namespace ibscope::capture
