#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "traffic/packet_source.hpp"

namespace ibscope::ethernet {

// What a link has done with the frames of one run: how far it delayed them, and which of them it
// had to complete.
class ReplayLog {
 public:
  // `--timing keep` promises each frame's time to within this.
  static constexpr std::uint64_t kToleranceNs = 100;

  void note_delay(const sim::Packet& frame, std::uint64_t time_ns);
  // The frame's record, and none before it, will have a time from `earliest_ns` on.
  void note_length(const sim::Packet& frame, std::uint64_t earliest_ns);
  // Cuts a recorded frame where the capture had cut it. Records must come in order of time.
  void remove_additions(Record& record);

  std::uint64_t delayed = 0;  // Frames that were later than the tolerance
  std::uint64_t most_delay_ns = 0;

 private:
  // Captures cut all frames at one length, so it is enough to know when that changes.
  struct Limit {
    std::uint64_t from_ns;
    std::size_t bytes;
  };
  std::array<std::deque<Limit>, hw::kDirections> limits_;
};

}  // namespace ibscope::ethernet
