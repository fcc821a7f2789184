#include "analysis/congestion/flow_figures.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "analysis/front_end.hpp"
#include "analysis/reports/report.hpp"

namespace ibscope::analysis {

// Each connection has a flow in each direction. What does not fit any more is pooled.
FlowFigures::Figures& FlowFigures::figures_of(const Key& key, std::uint8_t dir) {
  if (const auto found = flows_.find(key); found != flows_.end()) return found->second;
  return flows_.try_emplace(flows_.size() < 2 * kMostGroups ? key : Key(), Figures{dir})
      .first->second;
}

void FlowFigures::add(const Packet& packet, bool is_marked) {
  const Record& record = packet.subject.record;
  Figures& flow = figures_of({{packet.src.address}, packet.dst}, record.dir);
  flow.has_data |= packet.role.operation != Operation::kAcknowledge;
  ++flow.packets;
  flow.bytes += front_end(record.protocol).extent(packet.subject, 0).bytes;
  flow.marks += is_marked;
  if (is_marked && !flow.first_mark_frame) flow.first_mark_frame = packet.frame();
}

void FlowFigures::add(const Notification& notification) {
  const Endpoint& sender = notification.sender;
  const Endpoint& receiver = notification.receiver;
  Figures& flow = figures_of({receiver.qp ? Endpoint{sender.address} : sender, receiver},
                             notification.flow_dir);
  flow.src_qp = sender.qp;
  ++(notification.is_cnp ? flow.cnps : flow.becns);
  if (!flow.first_cnp_frame) flow.first_cnp_frame = notification.frame;
  if (!notification.delay_ns) return;
  const std::uint64_t delay_ns = *notification.delay_ns;
  ++flow.delays;
  flow.sum_of_delays_ns += static_cast<double>(delay_ns);
  flow.least_delay_ns = std::min(flow.least_delay_ns.value_or(UINT64_MAX), delay_ns);
  if (flow.most_delay_ns >= delay_ns) return;
  flow.most_delay_ns = delay_ns;
  flow.slowest_frame = notification.frame;
}

void FlowFigures::add(const Connection& connection) {
  if (connection.origin == Connection::Origin::kGuessed) return;
  for (std::size_t end = 0; end < connection.ends.size(); ++end) {
    const Endpoint& src = connection.ends[end].endpoint;
    const auto found = flows_.find({{src.address}, connection.ends[end ^ 1].endpoint});
    if (found != flows_.end() && src.qp) found->second.src_qp = src.qp;
  }
}

Json FlowFigures::json_of(const Key& key, const Figures& flow, double seconds) {
  const bool is_pool = key == Key();
  const auto packets = static_cast<double>(flow.packets);
  return {{"src", is_pool ? "others" : Endpoint{key.first.address, flow.src_qp}.text()},
          {"dst", is_pool ? "others" : key.second.text()},
          {"dir", is_pool ? Json() : Json(flow.dir)},
          {"packets", flow.packets},
          {"bytes", flow.bytes},
          {"bits_per_second", ratio(8 * static_cast<double>(flow.bytes), seconds)},
          {"marks", flow.marks},
          {"mark_share", ratio(static_cast<double>(flow.marks), packets)},
          {"first_mark_frame", or_null(flow.first_mark_frame)},
          {"cnps", flow.cnps},
          {"becns", flow.becns},
          {"first_cnp_frame", or_null(flow.first_cnp_frame)},
          {"mark_to_cnp",
           {{"count", flow.delays},
            {"min_ns", or_null(flow.least_delay_ns)},
            {"mean_ns", ratio(flow.sum_of_delays_ns, static_cast<double>(flow.delays))},
            {"max_ns", or_null(flow.most_delay_ns)},
            {"slowest_frame", or_null(flow.slowest_frame)}}}};
}

Json FlowFigures::json(double seconds) const {
  std::vector<const std::pair<const Key, Figures>*> listed;
  for (const auto& one : flows_) {
    const Figures& flow = one.second;
    if (flow.has_data || flow.marks + flow.cnps + flow.becns != 0) listed.push_back(&one);
  }
  std::ranges::stable_sort(listed, std::greater(), [](const auto* one) {
    return std::tuple(one->second.marks, one->second.cnps + one->second.becns);
  });
  Json list = Json::array();
  for (const auto* one : listed) list.push_back(json_of(one->first, one->second, seconds));
  return list;
}

}  // namespace ibscope::analysis
