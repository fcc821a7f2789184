#include "analysis/index/psn_order.hpp"

#include <cstdlib>
#include <tuple>

namespace ibscope::analysis {

PsnOrder::Place PsnOrder::add(const Packet& packet, std::uint64_t gaps) {
  constexpr std::size_t kMostFlows = 100'000;
  const bool is_response = packet.opcode.response;
  if (packet.is_copy || packet.role.service == Service::kUd ||
      (is_response && packet.role.operation == Operation::kAcknowledge))
    return Place::kInOrder;
  if (flows_.size() == kMostFlows) flows_.clear();
  const auto [found, is_new] = flows_.try_emplace(
      {{packet.dst, packet.src.address}, packet.subject.record.card, is_response});
  Flow& flow = found->second;
  const Psn psn = unwrap(packet.psn(), flow.next);
  if (is_new || std::abs(psn - flow.next) > kWidestJump) flow = {.next = psn};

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
