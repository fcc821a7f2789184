#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "traffic/activities.hpp"

namespace ibscope::sim {

// Which generated packets get a congestion mark, and when their receivers answer with CNPs.
class Marks {
 public:
  explicit Marks(const TrafficOptions& options) : options_(options) {}

  // Takes each of the hosts' packets in turn, and gives the route of one that is to be marked.
  std::optional<Route> draw(const Packet& packet);
  void note_sent(const Route& marked, std::uint8_t dir, std::uint64_t time_ns);

  [[nodiscard]] std::optional<std::uint64_t> next_cnp_ns(std::uint8_t dir) const;
  // Gives the route whose mark that CNP answers.
  Route take_cnp(std::uint8_t dir);

 private:
  struct Flow {
    std::uint64_t packets = 0;
    std::uint64_t marks = 0;
    bool awaits_cnp = false;
  };

  struct Due {
    std::uint64_t time_ns = 0;
    Route marked;
  };

  const TrafficOptions& options_;
  std::map<std::uint32_t, Flow> flows_;  // By QP
  // All have the same delay, so they are in order. A flow has at most one.
  std::array<std::deque<Due>, hw::kDirections> cnps_;
};

}  // namespace ibscope::sim
