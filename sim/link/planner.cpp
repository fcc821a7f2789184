#include "link/planner.hpp"

#include <algorithm>

namespace ibscope::sim {
namespace {

// Bounds the memory of a flood whose packets nearly all go one way.
constexpr std::size_t kMostQueued = 1024;
// Far enough to count as "not now", and near enough to fit in femtoseconds.
constexpr std::uint64_t kFarNs = 1'000'000'000'000;

// From the end of the lead-in to the first packet.
constexpr Femtoseconds kFirstPauseNs = 4;

}  // namespace

Femtoseconds StampClock::time_of(std::uint64_t symbol) const {
  if (pause != 0) symbol += pause * ((symbol + pause_phase) / pause_interval);
  return first + static_cast<Femtoseconds>(hw::Uint128{symbol} * period >> fraction_bits);
}

std::uint64_t StampClock::symbol_from(Femtoseconds time) const {
  const auto since = static_cast<hw::Uint128>(std::max<Femtoseconds>(time - first, 0));
  const auto slot = static_cast<std::uint64_t>(((since << fraction_bits) + period - 1) / period);
  return pause == 0 ? slot : slot - pause * ((slot + pause_phase) / (pause_interval + pause));
}

Planner::Planner(const LinkOptions& options, const Receiver& receiver)
    : options_(options), order_margin_(receiver.order_margin), settle_(receiver.settle) {
  for (std::size_t dir = 0; dir < sides_.size(); ++dir) sides_[dir] = {dir, receiver.stamps[dir]};
}

Planned Planner::pop(Side& side) {
  Planned planned = std::move(side.queue.front());
  side.queue.pop_front();
  side.committed = std::max(side.committed, planned.end);
  return planned;
}

void Planner::start(Femtoseconds now, std::unique_ptr<PacketSource> source) {
  halt();
  for (Side& side : sides_) add_lead_in(side);
  stepped_ns_ = 0;
  // The middle of a nanosecond, so that rounding a stamp gives the packet's own time.
  const Femtoseconds origin_ns = divide_up(busy_until() - now, kNanosecond) + kFirstPauseNs;
  first_ = now + origin_ns * kNanosecond + kNanosecond / 2;
  last_start_ = 0;
  source_ = std::move(source);
  fetch();
  first_packet_ns_ = pending_ ? pending_->time_ns : origin_ns;
  epoch_ns_ = first_packet_ns_ - origin_ns;
}

void Planner::halt() {
  source_.reset();
  pending_ = nullptr;
  end_ = kNever;
  frontier_ = 0;
  for (Side& side : sides_) {
    side.queue.clear();
    side.free = side.committed;
  }
}

void Planner::fetch() {
  pending_ = source_->next();
  if (!pending_) end_ = busy_until() + settle_;
}

Femtoseconds Planner::busy_until() const {
  return std::max(sides_[0].stamps.time_of(sides_[0].free),
                  sides_[1].stamps.time_of(sides_[1].free));
}

Femtoseconds Planner::wanted() const {
  const std::uint64_t reached_ns = first_packet_ns_ + stepped_ns_;
  if (options_.timing != Timing::kKeep || pending_->time_ns <= reached_ns) return first_;
  return first_ +
         static_cast<Femtoseconds>(std::min(pending_->time_ns - reached_ns, kFarNs)) * kNanosecond;
}

void Planner::place() {
  const std::uint8_t dir = pending_->dir;
  Side& side = sides_[dir];
  Femtoseconds earliest = wanted() - side.stamps.symbol() / 2;
  if (options_.timing != Timing::kFlood && dir != last_dir_) {
    earliest = std::max(earliest, last_start_ + order_margin_[dir]);
  }
  const std::uint64_t start =
      std::max({side.stamps.symbol_from(earliest), side.free, side.committed});
  add_fillers(side, start + 1);
  append(side, std::max(start, side.free), std::move(*pending_));
  last_start_ = side.stamps.time_of(side.queue.back().start);
  last_dir_ = dir;
  note_time(side.queue.back().packet,
            first_packet_ns_ + stepped_ns_ +
                static_cast<std::uint64_t>((last_start_ - first_) / kNanosecond));

  frontier_ = last_start_;
  if (options_.timing == Timing::kFlood) {
    frontier_ = std::min(sides_[0].stamps.time_of(sides_[0].free),
                         sides_[1].stamps.time_of(sides_[1].free));
  }
  fetch();
}

void Planner::plan(std::size_t dir, std::uint64_t symbol) {
  Side& side = sides_[dir];
  const Femtoseconds horizon = side.stamps.time_of(symbol);
  while (pending_ && frontier_ < horizon && wanted() <= horizon + side.stamps.symbol() &&
         sides_[pending_->dir].queue.size() < kMostQueued) {
    place();
  }
  add_fillers(side, symbol);
  side.committed = std::max(side.committed, symbol);
}

std::uint64_t Planner::skip_idle(Femtoseconds now, std::uint64_t most_ns) {
  if (options_.skip_idle && finished(now)) return now < busy_until() + settle_ / 2 ? 0 : most_ns;
  if (!options_.skip_idle || !pending_ || now < last_start_) return 0;
  const Femtoseconds idle = wanted() - now;
  if (idle < 4 * settle_ || now < busy_until() + settle_ / 2) return 0;
  // wanted() stops at kFarNs, so the whole wait is worked out anew.
  const std::uint64_t wait_ns = pending_->time_ns - first_packet_ns_ - stepped_ns_ -
                                static_cast<std::uint64_t>((now - first_) / kNanosecond);
  const std::uint64_t step_ns = std::min(wait_ns - 2 * settle_ / kNanosecond, most_ns);
  stepped_ns_ += step_ns;
  skip(step_ns);
  return step_ns;
}

}  // namespace ibscope::sim
