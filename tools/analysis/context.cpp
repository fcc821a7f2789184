#include "analysis/context.hpp"

#include <algorithm>

#include "ibscope/prefetch.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kMostNotices = 20;
constexpr std::uint64_t kFramesUntilVerdict = 10'000;
// A row that has waited for long is no longer in the processor's cache.
constexpr std::size_t kPrefetchedRows = 4;

}  // namespace

Row Context::open(Level level, const Packet& packet) {
  Row row;
  open(level, packet, row);
  return row;
}

void Context::open(Level level, const Packet& packet, Row& row) {
  // The decoders of the other levels, and a user's, read fields themselves.
  row.first.save(packet.subject, level != Level::kTransport || options.keeps_headers ||
                                     !assignments.entries().empty());
  row.frames.add(packet.frame());
  row.src = packet.src;
  row.dst = packet.dst;
  open(level, row);
}

void Context::open(Level level, Row& row) {
  row.level = level;
  if (!orders(level)) return;
  Queue& queue = queues_[static_cast<std::size_t>(level)];
  row.place = queue.first_place + queue.slots.size();
  queue.slots.emplace_back();
}

void Context::note_errors(std::uint64_t number, std::uint8_t errors) {
  constexpr std::size_t kMostKept = 10'000;
  if (errors_.size() == kMostKept) errors_.pop_front();
  errors_.emplace_back(number, errors);
}

void Context::close(Row&& row) {
  if (!errors_.empty() && errors_.back().first >= row.first.frame()) {
    for (const std::uint64_t number : row.frames.numbers()) {
      const auto found =
          std::lower_bound(errors_.begin(), errors_.end(), std::pair(number, std::uint8_t{0}));
      if (found != errors_.end() && found->first == number) row.first.add_errors(found->second);
    }
  }
  const Level level = row.level;
  const std::uint64_t place = row.place;
  Queue& queue = queues_[static_cast<std::size_t>(level)];
  const bool waits = orders(level) && place > queue.first_place;
  if (!waits && wants(level)) give(row);
  if (waits) queue.bytes += row.large_bytes();
  fill(level, place, waits ? std::make_unique<Row>(std::move(row)) : nullptr);
}

void Context::fill(Level level, std::uint64_t place, std::unique_ptr<Row> row) {
  if (!orders(level)) return;
  auto& [first_place, bytes, slots] = queues_[static_cast<std::size_t>(level)];
  if (place >= first_place) slots[place - first_place] = std::move(row);
  for (; !slots.empty() &&
         (slots.front() || slots.size() > kMostWaitingRows || bytes > kMostWaitingBytes);
       ++first_place) {
    if (const auto& slot = slots.front(); slot && *slot) {
      bytes -= (*slot)->large_bytes();
      give(**slot);
    }
    slots.pop_front();
    if (slots.size() > kPrefetchedRows) {
      if (const auto& soon = slots[kPrefetchedRows]; soon && *soon) prefetch(**soon);
    }
  }
}

void Context::give(const Row& row) {
  merger != nullptr ? merger->add(row.first.card(), row) : listener.row(row);
}

void Context::suspect(Rule rule, const Packet& packet, std::uint8_t dir, std::string message,
                      bool is_skip) {
  suspects_.push_back(
      {{rule, packet.frame(), packet.time_ns(), std::move(message)}, *this, dir, is_skip});
}

void Context::note_late_packet(std::uint64_t skip_frame) {
  const auto frame_of = [](const Suspect& one) { return one.finding.frame; };
  const auto found = std::ranges::lower_bound(suspects_, skip_frame, {}, frame_of);
  if (found != suspects_.end() && frame_of(*found) == skip_frame) found->awaits_late_packet = false;
}

void Context::judge_suspects(bool is_end) {
  for (; !suspects_.empty() && (is_end || suspects_.front().at.frame + kFramesUntilVerdict < frame);
       suspects_.pop_front()) {
    const auto& [finding, at, dir, awaits_late_packet] = suspects_.front();
    // Just after a loss, the copies of lost packets come among later originals.
    const bool may_be_copy = copy_delay_ns != 0 && at.now_ns - at.loss_ns <= 2 * copy_delay_ns &&
                             (!awaits_late_packet || gaps != at.gaps);
    if (!may_be_copy && outcome.omissions.data_packets.empty() &&
        !gap_times.had_begun(at, *this, dir))
      listener.finding(finding);
  }
}

bool Context::is_overdue(const Wait& wait, std::uint8_t dir, const Patience& patience) const {
  // The requester has run out of patience itself, so longer than any answer took is long enough.
  if (wait.has_retried_in_vain() && wait.asked().gaps == gaps &&
      patience.ran_out(wait.first_retry_ns(), now_ns, 1))
    return true;
  const std::uint64_t held_back_ns =
      paused_ns[dir ^ 1] - std::min(paused_ns[dir ^ 1], wait.asked().paused_ns[dir ^ 1]);
  // A capture's last moments may hold only copies.
  return patience.ran_out(wait.asked().now_ns + copy_delay_ns + held_back_ns,
                          gap_times.watched_until(wait.asked(), *this, dir ^ 1));
}

void Context::notice(const std::string& text) {
  if (outcome.notices.size() < kMostNotices && std::ranges::count(outcome.notices, text) == 0)
    outcome.notices.push_back(text);
}

}  // namespace ibscope::analysis
