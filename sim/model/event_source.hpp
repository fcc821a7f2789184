#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "link/pins.hpp"
#include "link/stimulus.hpp"

namespace ibscope::sim {

// The events of one run as an engine's merge would give them: stamped, checked and in order.
class EventSource {
 public:
  virtual ~EventSource() = default;

  [[nodiscard]] virtual std::uint64_t start_ns() const = 0;
  // A record of Kind::kEnd is the external stop. False if the link is idle for good instead.
  virtual bool next(Record& record) = 0;
};
using EventSourceFactory = std::function<std::unique_ptr<EventSource>()>;

// Throws InputError for options that need real lanes.
void require_ideal(const LinkOptions& options);

// A link with no skew, clock offset or bit errors, which carries the packets in their order.
EventSourceFactory ideal_link(const LinkOptions& options, PacketSourceFactory open,
                              bool stop_at_end = true);
// A tap that gives each packet at its own time, and stops after the last.
EventSourceFactory ideal_tap(hw::Protocol protocol, PacketSourceFactory open);

// The same events, with those of the front panel among them. With `stop_waits`, the external stop
// comes after the last of these.
EventSourceFactory with_pins(EventSourceFactory open, const PinChanges& pins, bool stop_waits);

}  // namespace ibscope::sim
