#include "analysis/credits.hpp"

#include <fmt/core.h>

#include "ibscope/protocol/constants.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

constexpr std::int32_t kCounterSpan = 1 << kLinkFccl.bits;
// A receiver gives at most half the counter's span, so a difference can be told from a debt.
constexpr std::int32_t kDeepestDebt = kCounterSpan / 4;

}  // namespace

void Credits::add(const Subject& subject) {
  const std::uint8_t dir = subject.record.dir;
  if (const Bytes link = subject.layout.from(Header::kLink); link.size() >= 4) {
    const auto vl = static_cast<std::uint8_t>(read_field(link, kLinkVl));
    if (vl >= kLanes) return;
    const auto back = static_cast<std::uint8_t>(dir ^ 1);
    knows_any_ = true;
    lanes_[dir][vl].sent = read_field(link, kLinkFctbs);
    lanes_[back][vl].limit = read_field(link, kLinkFccl);
    for (Credit credit : {Credit{dir, vl}, Credit{.dir = back, .vl = vl, .is_update = true}})
      tell(subject, credit);
    return;
  }
  const Bytes lrh = subject.layout.from(Header::kLrh);
  const auto vl = static_cast<std::uint8_t>(read_field(lrh, kLrhVl));
  if (lrh.size() < info(Header::kLrh).bytes || vl >= kLanes) return;
  Lane& lane = lanes_[dir][vl];
  const std::uint32_t blocks = divide_up(subject.layout.end(), kCreditBlockBytes);
  lane.largest = std::max(lane.largest, blocks);
  if (lane.sent) *lane.sent += blocks;
  Credit credit{.dir = dir, .vl = vl, .spent = blocks};
  tell(subject, credit);
  const std::optional<std::int32_t>& left = credit.blocks;
  if (!left) return;
  context_.count(Rule::kCreditOverrun);
  if (*left >= 0) return;
  context_.listener.finding(
      {Rule::kCreditOverrun, subject.frame, subject.record.time_ns,
       fmt::format("direction {} sent {} blocks on VL {} with credit for {}", dir, blocks, vl,
                   std::max(0, *left + static_cast<std::int32_t>(blocks)))});
  if (*left < -kDeepestDebt / 2) lane.limit.reset();
}

void Credits::tell(const Subject& subject, Credit& credit) {
  const Lane& lane = lanes_[credit.dir][credit.vl];
  if (lane.sent && lane.limit) {
    credit.blocks =
        static_cast<std::int32_t>((*lane.limit - *lane.sent + kDeepestDebt) % kCounterSpan) -
        kDeepestDebt;
    credit.starved = *credit.blocks < static_cast<std::int32_t>(lane.largest);
  }
  context_.listener.credit(subject, credit);
}

void Credits::forget(const Subject& subject) {
  if (!std::exchange(knows_any_, false)) return;
  for (std::uint8_t dir = 0; dir < hw::kDirections; ++dir) {
    for (std::uint8_t vl = 0; vl < kLanes; ++vl) {
      Lane& lane = lanes_[dir][vl];
      const bool was_known = lane.sent && lane.limit;
      lane = {.largest = lane.largest};
      if (Credit unknown{dir, vl}; was_known) tell(subject, unknown);
    }
  }
}

}  // namespace ibscope::analysis
