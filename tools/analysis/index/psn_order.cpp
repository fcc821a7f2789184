#include "analysis/index/psn_order.hpp"

#include <cstdlib>
#include <tuple>

namespace ibscope::analysis {

PsnOrder::Flow& PsnOrder::flow_of(const Packet& packet) {
  constexpr std::size_t kMostFlows = 100'000;
  if (flows_.size() == kMostFlows) {
    flows_.clear();
    recent_ = {};
  }
  const Key key{
      {packet.dst, packet.src.address}, packet.subject.record.card, packet.opcode.response};
  Flows::value_type*& recent =
      recent_[(2 * packet.dst.qp.value_or(0) + key.is_response) % recent_.size()];
  if (recent == nullptr || recent->first != key)
    recent = &*flows_.try_emplace(key, Flow{.next = packet.psn()}).first;
  return recent->second;
}

[[gnu::flatten]] PsnOrder::Place PsnOrder::add(const Packet& packet, std::uint64_t gaps) {
  const bool is_response = packet.opcode.response;
  if (packet.is_copy || packet.role.service == Service::kUd ||
      (is_response && packet.role.operation == Operation::kAcknowledge))
    return Place::kInOrder;
  Flow& flow = flow_of(packet);
  const Psn psn = unwrap(packet.psn(), flow.next);
  if (std::abs(psn - flow.next) > kWidestJump) flow = {.next = psn};

  if (psn < flow.next) {
    if (psn < flow.skipped_from || psn >= flow.skipped_to) return Place::kSentAgain;
    if (psn == flow.skipped_from) ++flow.skipped_from;
    return Place::kOutOfOrder;
  }
  const bool skips = psn > flow.next && !flow.may_skip && flow.gaps == gaps;
  if (skips) std::tie(flow.skipped_from, flow.skipped_to) = std::pair(flow.next, psn);
  flow.next = psn + 1;
  flow.gaps = gaps;
  // A read takes a PSN for each packet of its answer, and only reads have such answers.
  flow.may_skip = is_response ? packet.role.ends : packet.role.operation == Operation::kRead;
  return skips ? Place::kOutOfOrder : Place::kInOrder;
}

}  // namespace ibscope::analysis
