#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "ibscope/protocol/probe.hpp"
#include "model/event_source.hpp"

// A probe's frames on their way to the Verilated front end, or to the model.
namespace ibscope::probe {

// The numbers are those of probe_pkg's ending_e.
enum class Ending : std::uint8_t { kNone, kWhole, kBroken, kTooLong, kUnknown, kLost };

// The error that the front end gives a frame with that ending, if any.
std::uint8_t errors_of(Ending ending);

// With Ending::kLost, it stands for a gap that counts one frame, unless it is `is_down`.
struct Frame {
  std::uint64_t time_ns = 0;
  std::uint8_t dir = 0;
  bool is_carried = false;
  Ending ending = Ending::kWhole;
  std::vector<std::uint8_t> bytes;
  bool is_down = false;      // The bus is reset here, or the waveform stops showing it
  bool has_unknown = false;  // While it is made: a field is X or Z
};

// In the order of their starts.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  // The time at which the analyzer is armed. No frame is earlier.
  [[nodiscard]] virtual std::uint64_t start_ns() const = 0;
  // Null at the end.
  virtual const Frame* next() = 0;
  // After that: until when the bus was watched.
  [[nodiscard]] virtual std::uint64_t end_ns() const { return 0; }
};
using FrameSourceFactory = std::function<std::unique_ptr<FrameSource>()>;

// Those of a trace.
std::unique_ptr<FrameSource> frames_of(std::unique_ptr<sim::PacketSource> packets);

// What the model gets.
sim::EventSourceFactory ideal_tap(const Description& description, FrameSourceFactory open);

}  // namespace ibscope::probe
