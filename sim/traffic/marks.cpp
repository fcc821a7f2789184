#include "traffic/marks.hpp"

#include <utility>

namespace ibscope::sim {

std::optional<Route> Marks::draw(const Packet& packet) {
  // So that 10% marks the tenth packet, however 0.1 is rounded.
  constexpr double kRounding = 1e-6;
  if (options_.mark_share <= 0) return std::nullopt;
  const std::optional<Route> route = Route::of(packet);
  if (!route) return route;
  Flow& flow = flows_[route->qp];
  const double owed = static_cast<double>(++flow.packets) * options_.mark_share + kRounding;
  if (owed < static_cast<double>(flow.marks + 1)) return std::nullopt;
  ++flow.marks;
  return route;
}

void Marks::note_sent(const Route& marked, std::uint8_t dir, std::uint64_t time_ns) {
  if (marked.slid > options_.senders_without_cnps &&
      !std::exchange(flows_[marked.qp].awaits_cnp, true))
    cnps_[dir ^ 1].push_back({time_ns + options_.cnp_delay_ns, marked});
}

std::optional<std::uint64_t> Marks::next_cnp_ns(std::uint8_t dir) const {
  return cnps_[dir].empty() ? std::nullopt : std::optional(cnps_[dir].front().time_ns);
}

Route Marks::take_cnp(std::uint8_t dir) {
  const Route marked = cnps_[dir].front().marked;
  cnps_[dir].pop_front();
  flows_[marked.qp].awaits_cnp = false;
  return marked;
}

}  // namespace ibscope::sim
