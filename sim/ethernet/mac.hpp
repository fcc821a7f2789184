#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "ethernet/frame_planner.hpp"

namespace ibscope::ethernet {

// What a MAC gives in one cycle. `bytes` is empty if it gives nothing.
struct MacWord {
  Bytes bytes;
  bool is_last = false;
  bool is_bad = false;
};

// The two 100G MACs of an FPGA, and the link in front of them. Each gives a frame's words as fast
// as they come in, so its stream pauses inside long frames.
class Macs final : public sim::PlannedLink<sim::Schedule> {
 public:
  static constexpr std::size_t kWordBytes = 64;
  // In 1/256 ns: 322.0 MHz. That is the nearest period that is not shorter than a real MAC's.
  static constexpr std::uint16_t kCorePeriod = 795;

  // The log, which must outlive them, is cleared at the start of each run.
  Macs(const sim::LinkOptions& options, std::uint64_t seed, sim::PacketSourceFactory open,
       ReplayLog& log);

  void start(sim::Femtoseconds now) override;
  // For the cycle that starts at `now`. The bytes stay valid until the direction's next call.
  MacWord next_word(std::size_t dir, sim::Femtoseconds now);

 private:
  struct Sending {
    std::optional<sim::Planned> frame;
    std::size_t sent_bytes = 0;
  };

  ReplayLog& log_;
  std::array<sim::StampClock, hw::kDirections> stamps_;
  std::array<Sending, hw::kDirections> sending_;
};

}  // namespace ibscope::ethernet
