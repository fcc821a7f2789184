#pragma once

#include <cstdint>
#include <optional>

#include "ethernet/traffic.hpp"

namespace ibscope::ethernet {

// When the frames of a plan's pauses are due. As a switch does, it asks for the longest pause,
// renews that in time, and ends it with a frame of 0 quanta.
class PauseSchedule {
 public:
  // Throws InputError.
  PauseSchedule(const PausePlan& plan, double gbps);

  [[nodiscard]] std::optional<std::uint64_t> due_ns() const;
  // Gives the quanta of the frame that is due.
  std::uint16_t take();
  [[nodiscard]] bool is_paused() const { return is_paused_; }

 private:
  void find_pause_after(std::uint64_t time_ns);

  PausePlan plan_;
  std::uint64_t renewal_ns_;
  std::optional<PausePlan::Span> pause_;  // What is left of the running one, or else the next
  bool is_paused_ = false;
};

}  // namespace ibscope::ethernet
