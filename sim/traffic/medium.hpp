#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "link/link_options.hpp"
#include "random.hpp"
#include "traffic/packet_source.hpp"

namespace ibscope::sim {

// The link that generated traffic goes over. The hosts make InfiniBand packets, and the medium
// turns them into its own. Times count from the first packet.
class Medium {
 public:
  // What a packet has to do with congestion.
  enum class Purpose : std::uint8_t { kPlain, kMarked, kNotification };

  // A frame that the link itself sends, and when.
  struct Control {
    std::uint64_t due_ns = 0;
    std::uint8_t dir = 0;
  };

  virtual ~Medium() = default;

  // False if the link has no such packets.
  virtual bool wrap(Packet& packet, Purpose purpose) const = 0;
  // Gives a wrapped packet one fault.
  virtual void spoil(Packet& packet, Random& random) const = 0;
  // How long a wrapped packet keeps its direction busy.
  [[nodiscard]] virtual std::uint64_t busy_ns(const Packet& packet) const = 0;
  // Whether a response starts only once its request has passed.
  [[nodiscard]] virtual bool delays_responses() const { return false; }

  [[nodiscard]] virtual std::optional<Control> next_control() const { return std::nullopt; }
  virtual Packet take_control() { return {}; }
  // Whether the control frames so far forbid the hosts to send such a packet.
  [[nodiscard]] virtual bool holds_back(std::uint8_t /*dir*/, Purpose /*purpose*/) const {
    return false;
  }
};

std::unique_ptr<Medium> infiniband_medium(const LinkSpeed& speed);

}  // namespace ibscope::sim
