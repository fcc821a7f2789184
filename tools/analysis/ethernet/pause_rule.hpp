#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>

#include "analysis/context.hpp"

namespace ibscope::ethernet {

// The rule `pause_ignored`: no frame may start on a priority that is paused.
class PauseRule {
 public:
  explicit PauseRule(analysis::Context& context) : context_(context) {}

  // Where the directions come from addresses, the capture may show several links. Then `station` is
  // the pause frame's sender, and only the frames to it are judged. Otherwise it is 0.
  void add_pause(const analysis::Pause& pause, std::uint64_t station);
  // Each frame that is intact, after its pauses.
  void add_frame(const protocol::Subject& frame);
  // The trace may lack a frame that ended a pause.
  void forget();
  void finish();

 private:
  // A pause and its renewals. The sender gets the allowance at both ends.
  struct Hold {
    std::uint64_t from_ns = 0;
    std::uint64_t until_ns = 0;  // When the pause runs out
    std::uint64_t allowance_ns = 0;
    std::uint64_t station = 0;
    std::uint64_t frame = 0;
    std::uint64_t time_ns = 0;
    bool is_in_doubt = false;  // A frame of unknown priority was sent then
  };

  // It waits for the next frame in the other direction, which may be the one that released it.
  struct Suspect {
    analysis::Finding finding;
    std::uint8_t priority = 0;
    std::uint64_t allowance_ns = 0;
  };

  // One direction.
  struct Sender {
    std::array<std::optional<Hold>, analysis::kPriorities + 1> holds;
    std::uint32_t held = 0;  // One bit for each that has a value
    // For each, the holds that it kept.
    std::array<std::uint64_t, analysis::kPriorities + 1> kept{};
    std::uint32_t used = 0;  // One bit for each that it has sent frames on
    std::deque<Suspect> suspects;
  };

  [[nodiscard]] std::optional<std::uint8_t> priority_of(const protocol::Subject& frame) const;
  void judge(const protocol::Subject& frame, std::optional<std::uint8_t> priority);
  void end_hold(Sender& sender, std::size_t priority, std::uint64_t time_ns);
  void accuse(Sender& sender, std::size_t most_left);

  analysis::Context& context_;
  std::array<Sender, hw::kDirections> senders_;
  std::uint64_t last_frame_ns_ = 0;
};

}  // namespace ibscope::ethernet
