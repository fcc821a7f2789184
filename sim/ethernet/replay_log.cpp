#include "ethernet/replay_log.hpp"

#include <algorithm>

namespace ibscope::ethernet {

void ReplayLog::note_delay(const sim::Packet& frame, std::uint64_t time_ns) {
  if (time_ns <= frame.time_ns + kToleranceNs) return;
  ++delayed;
  most_delay_ns = std::max(most_delay_ns, time_ns - frame.time_ns);
}

void ReplayLog::note_length(const sim::Packet& frame, std::uint64_t earliest_ns) {
  std::deque<Limit>& limits = limits_[frame.dir];
  const std::size_t limit = limits.empty() ? SIZE_MAX : limits.back().bytes;
  const bool is_cut = frame.captured_bytes != 0;
  if (is_cut ? limit != frame.captured_bytes : limit < frame.bytes.size())
    limits.push_back({earliest_ns, is_cut ? frame.captured_bytes : SIZE_MAX});
}

void ReplayLog::remove_additions(Record& record) {
  std::deque<Limit>& limits = limits_[record.dir];
  if (!record.is_packet() || limits.empty()) return;
  while (limits.size() > 1 && limits[1].from_ns <= record.time_ns) limits.pop_front();
  const auto [from_ns, bytes] = limits.front();
  if (from_ns > record.time_ns || bytes >= record.original_length) return;
  record.bytes = record.bytes.first(std::min(record.bytes.size(), bytes));
  record.errors &= static_cast<std::uint8_t>(~error_bit(hw::Error::kIcrc));
}

}  // namespace ibscope::ethernet
