#include "analysis/copies.hpp"

#include <algorithm>

#include "analysis/psn.hpp"
#include "ibscope/protocol/attributes.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// A copy may wait in a switch's queue. After this long, it is a retry or a program's next run.
constexpr std::uint64_t kLongestDelayNs = 1'000'000;
// A host's own capture may show a frame on a VLAN, a bond and its port.
constexpr std::uint32_t kMostCopies = 3;

// What changes when a frame is routed or tagged, but not when it is sent again.
std::uint32_t path_of(const Packet& packet) {
  const Record& record = packet.subject.record;
  if (!record.is_roce()) return 0;
  const std::size_t hops_at = record.carrier == Carrier::kRoceIpv4 ? 8 : kGrhHoplmt.bit / 8;
  return record.network_at << 8 | record.bytes[record.network_at + hops_at];
}

bool is_response(const Packet& packet) {
  if (!packet.has(Header::kMad)) return packet.opcode.response;
  if (packet.read(kMadMgmtclass) != mad::kCommunication)
    return (packet.read(kMadMethod) & mad::kResponse) != 0;
  const std::uint32_t message = packet.read(kMadAttributeid);
  return message == mad::kRep || message == mad::kRej || message == mad::kDrep;
}

}  // namespace

unsigned Copies::Directory::way_to_replace() const {
  for (unsigned rank = 0; awaiting_copies != (1U << kWays) - 1; ++rank) {
    if (const unsigned way = by_age >> 2 * rank & 3; (awaiting_copies >> way & 1) == 0) return way;
  }
  return by_age & 3;
}

void Copies::Directory::note(unsigned way, std::uint16_t tag, bool awaits_copy) {
  unsigned at = 0;
  while ((by_age >> at & 3U) != way) at += 2;
  const unsigned older = by_age & ((1U << at) - 1);
  by_age = static_cast<std::uint8_t>(older | by_age >> (at + 2) << at | way << 2 * (kWays - 1));
  awaiting_copies =
      static_cast<std::uint8_t>((awaiting_copies & ~(1U << way)) | unsigned{awaits_copy} << way);
  tags[way] = tag;
}

[[gnu::flatten]] void Copies::mark(Packet& packet) {
  *unwritten_place_ = unwritten_;
  const std::uint64_t digest = packet.digest();
  const std::uint64_t now_ns = packet.time_ns();
  const auto tag = static_cast<std::uint16_t>(digest >> 48);
  auto& set = sets_[digest % kSets];
  Directory& directory = directories_[digest % kSets];
  unsigned way = 0;
  while (way < kWays && (directory.tags[way] != tag || set[way].digest != digest)) ++way;
  const Seen* const seen = way < kWays ? &set[way] : nullptr;
  const std::uint64_t delay_ns =
      seen == nullptr ? kLongestDelayNs
                      : std::max(now_ns, seen->time_ns) - std::min(now_ns, seen->time_ns);
  ++packets_;
  responses_ += is_response(packet);
  if (delay_ns < kLongestDelayNs) {
    // A responder may well repeat itself, but hardly in the very next frame.
    if (is_response(packet)) repeated_responses_ += seen->frame + 1 == packet.frame() ? 2 : 1;
    packet.is_copy = is_copy_of(*seen, packet);
    packet.may_be_copy = !packet.is_copy && seen->copies == 0 && !have_shown();
  }
  if (packet.is_copy || packet.may_be_copy) {
    copies_ += packet.is_copy;
    if (packet.is_copy) longest_delay_ns_ = std::max(longest_delay_ns_, delay_ns);
    unwritten_ = {digest, now_ns, packet.frame(), seen->path, seen->copies + 1};
  } else {
    if (seen == nullptr) way = directory.way_to_replace();
    unwritten_ = {digest, now_ns, packet.frame(), path_of(packet)};
  }
  unwritten_place_ = &set[way];
  __builtin_prefetch(unwritten_place_, 1);
  directory.note(way, tag, !packet.is_copy && !packet.may_be_copy);
  if (packet.is_copy) return;
  Latest& latest = latest_[packet.subject.record.dir];
  latest = {packet.read(kBthDestqp), packet.psn(), packet.frame(),
            packet.refuses() ? packet.frame() : latest.refusal_frame};
}

bool Copies::is_copy_of(const Seen& seen, const Packet& packet) const {
  if (seen.copies == kMostCopies) return false;
  if (path_of(packet) != seen.path || packet.role.service == Service::kUc) return true;
  if (are_usual() && seen.copies == 0) return true;
  // Tools and simulators send MADs again at any pace, and responders repeat their ACKs.
  if (!are_usual() && (packet.has(Header::kMad) || packet.opcode.response)) return false;
  // A requester that has just gone back sends all that followed again.
  const Latest& same = latest_[packet.subject.record.dir];
  if (same.frame > seen.frame && same.qp == packet.read(kBthDestqp) &&
      unwrap(same.psn, packet.psn()) < packet.psn())
    return false;
  // Otherwise it must be too quick for a retry, and no answer may have called for one.
  const Latest& back = latest_[packet.subject.record.dir ^ 1];
  return packet.time_ns() < seen.time_ns + kShortestTimeOutNs && back.refusal_frame < seen.frame &&
         (back.frame < seen.frame || back.psn != packet.psn());
}

}  // namespace ibscope::analysis
