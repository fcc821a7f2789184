#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "kernel/time.hpp"
#include "link/lane_reader.hpp"
#include "link/link_options.hpp"
#include "traffic/packet_source.hpp"

namespace ibscope::sim {

inline constexpr std::uint32_t kWordSymbols = 4;

// What a transceiver gives in one clock.
struct LaneWord {
  std::array<std::uint64_t, line::kLanes> bits{};  // The first lowest. With 8b/10b, 40 each
  std::uint16_t signal = 0;                        // With 8b/10b, four for each lane
};

struct LinkClock {
  Femtoseconds first_edge = 0;
  Femtoseconds symbol = 0;

  [[nodiscard]] constexpr Femtoseconds word() const { return kWordSymbols * symbol; }
};

// In 1/256 ns. The core runs 128/95 times as fast as the link's word clock.
constexpr std::uint16_t core_period(const LinkSpeed& speed) {
  return static_cast<std::uint16_t>(speed.symbol_ns() * kWordSymbols * 2 * 95);
}
constexpr Femtoseconds core_period_fs(const LinkSpeed& speed) {
  return core_period(speed) * kNanosecond >> hw::kTimeFractionBits;
}

// More than the words that a symbol spends in the receiver before it is stamped.
inline constexpr std::uint32_t kSettleWords = 24;

// TS1 and then TS2 are sent so many times after arming.
inline constexpr int kTrainingRepeats = 4;

// When a link carries its traffic, whatever form that takes.
class Schedule {
 public:
  virtual ~Schedule() = default;

  // The engine has been armed, and its time was 0 at `now`. The replay starts from its beginning.
  virtual void start(Femtoseconds now) = 0;
  virtual void halt() = 0;
  // The time since 1970 that the engine calls 0.
  [[nodiscard]] virtual std::int64_t epoch_ns() const = 0;
  // Whether the whole replay has passed through the receivers.
  [[nodiscard]] virtual bool finished(Femtoseconds now) const = 0;

  // There are two ways to pass over idle time. In the first, the link falls silent, and the caller
  // steps the engine's clock. This is how far it may step now; once the link has finished, for
  // ever.
  [[nodiscard]] virtual std::uint64_t idle_ns(Femtoseconds now) const {
    return finished(now) ? UINT64_MAX : 0;
  }
  virtual void skip_idle(std::uint64_t /*step_ns*/) {}
  // In the second, the link sends the next packet at once, and plans a step that comes just before
  // the receiver stamps it. It does so for packets up to the engine's time `until_ns`. This must be
  // called in each cycle of the core clock, and gives the step that is due.
  virtual std::uint64_t planned_step_ns(Femtoseconds /*now*/, std::uint64_t /*until_ns*/) {
    return 0;
  }
};

// What is on the lanes of both directions.
class Stimulus : public Schedule {
 public:
  [[nodiscard]] virtual LinkClock clock(std::size_t dir) const = 0;
  // The word for the direction's next clock edge.
  virtual LaneWord next_word(std::size_t dir) = 0;

  // next_word() may wait for another process. So it belongs on the thread that a signal interrupts.
  bool may_block = false;
};

// Each is called once per run.
using PacketSourceFactory = std::function<std::unique_ptr<PacketSource>()>;
using LaneSource = std::function<std::optional<LaneRow>()>;
using LaneSourceFactory = std::function<LaneSource()>;

// A link that carries the packets, with training, idle and skip sets around them.
std::unique_ptr<Stimulus> transmit_packets(const LinkOptions& options, std::uint64_t seed,
                                           PacketSourceFactory open);
// The bits as they are, on one clock for both directions.
std::unique_ptr<Stimulus> transmit_lanes(const LinkSpeed& speed, LaneSourceFactory open);

// Fills the words of both directions, which come in cleared, from the next rows. False if the rows
// have ended.
using WordPacker = std::function<bool(std::array<LaneWord, hw::kDirections>&)>;
// The same for transceivers of any width. `open` is called once per run.
std::unique_ptr<Stimulus> transmit_words(LinkClock clock, std::function<WordPacker()> open);

}  // namespace ibscope::sim
