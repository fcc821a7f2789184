#include "link/planner.hpp"

#include <algorithm>

#include "random.hpp"

namespace ibscope::sim {
namespace {

// Bounds the memory of a flood whose packets nearly all go one way.
constexpr std::size_t kMostQueued = 1024;
// Far enough to count as "not now", and near enough to fit in femtoseconds.
constexpr std::uint64_t kFarNs = 1'000'000'000'000;

// Stamps are whole nanoseconds and direction 0 wins a tie, so a packet must start this much after
// one of the other direction to be recorded after it.
constexpr std::array<Femtoseconds, hw::kDirections> kOrderMargin{kNanosecond * 3 / 2,
                                                                 kNanosecond / 2};

}  // namespace

Femtoseconds Planner::Side::time_of(std::uint64_t symbol) const {
  return stamps.first_edge + static_cast<Femtoseconds>(symbol) * stamps.symbol;
}

std::uint64_t Planner::Side::symbol_from(Femtoseconds time) const {
  return divide_up(std::max<Femtoseconds>(time - stamps.first_edge, 0), stamps.symbol);
}

Planner::Planner(const LinkOptions& options, std::uint64_t seed,
                 const std::array<LinkClock, hw::kDirections>& stamps)
    : options_(options),
      skip_interval_(Random(seed).between(line::kSkipIntervalMin, line::kSkipIntervalMax)) {
  for (std::size_t dir = 0; dir < sides_.size(); ++dir) sides_[dir] = {stamps[dir], options.speed};
  add_training();
}

void Planner::append(Side& side, std::uint64_t start, Packet packet) {
  side.free = start + side.speed.symbols_for(packet.kind, packet.bytes.size());
  if (packet.kind == Kind::kLinkState) side.speed.lanes = packet.lanes;
  side.queue.push_back({start, side.free, std::move(packet)});
}

Planned Planner::pop(Side& side) {
  Planned planned = std::move(side.queue.front());
  side.queue.pop_front();
  side.committed = std::max(side.committed, planned.end);
  return planned;
}

void Planner::add_skips(Side& side, std::uint64_t before) {
  while (std::max(side.next_skip, side.free) < before) {
    const std::uint64_t start = std::max({side.next_skip, side.free, side.committed});
    append(side, start, {.kind = Kind::kSkip});
    side.next_skip = start + skip_interval_;
  }
}

void Planner::add_training() {
  for (Side& side : sides_) {
    // A receiver deskews only on an ordered set that comes well after the one before.
    side.free = std::max(side.free, side.committed) + line::kTrainingSymbols;
    if (options_.training) {
      for (const Kind kind : {Kind::kTs1, Kind::kTs2}) {
        for (int i = 0; i < kTrainingRepeats; ++i) append(side, side.free, {.kind = kind});
      }
    } else {
      append(side, side.free, {.kind = Kind::kSkip});
    }
    side.next_skip = side.free + skip_interval_;
  }
}

void Planner::start(Femtoseconds now, std::unique_ptr<PacketSource> source) {
  halt();
  add_training();
  stepped_ns_ = 0;
  // The middle of a nanosecond, so that rounding a stamp gives the packet's own time.
  const Femtoseconds origin_ns = divide_up(busy_until() - now, kNanosecond) + line::kSdrSymbolNs;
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
  if (!pending_) end_ = busy_until() + settle();
}

Femtoseconds Planner::busy_until() const {
  return std::max(sides_[0].time_of(sides_[0].free), sides_[1].time_of(sides_[1].free));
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
  Femtoseconds earliest = wanted() - side.stamps.symbol / 2;
  if (options_.timing != Timing::kFlood && dir != last_dir_) {
    earliest = std::max(earliest, last_start_ + kOrderMargin[dir]);
  }
  const std::uint64_t start = std::max({side.symbol_from(earliest), side.free, side.committed});
  add_skips(side, start + 1);
  append(side, std::max(start, side.free), std::move(*pending_));
  last_start_ = side.time_of(side.queue.back().start);
  last_dir_ = dir;

  frontier_ = last_start_;
  if (options_.timing == Timing::kFlood) {
    frontier_ = std::min(sides_[0].time_of(sides_[0].free), sides_[1].time_of(sides_[1].free));
  }
  fetch();
}

void Planner::plan(std::size_t dir, std::uint64_t symbol) {
  Side& side = sides_[dir];
  const Femtoseconds horizon = side.time_of(symbol);
  while (pending_ && frontier_ < horizon && wanted() <= horizon + side.stamps.symbol &&
         sides_[pending_->dir].queue.size() < kMostQueued) {
    place();
  }
  add_skips(side, symbol);
  side.committed = std::max(side.committed, symbol);
}

std::uint64_t Planner::skip_idle(Femtoseconds now, std::uint64_t most_ns) {
  if (options_.skip_idle && finished(now)) return now < busy_until() + settle() / 2 ? 0 : most_ns;
  if (!options_.skip_idle || !pending_ || now < last_start_) return 0;
  const Femtoseconds idle = wanted() - now;
  if (idle < 4 * settle() || now < busy_until() + settle() / 2) return 0;
  // wanted() stops at kFarNs, so the whole wait is worked out anew.
  const std::uint64_t wait_ns = pending_->time_ns - first_packet_ns_ - stepped_ns_ -
                                static_cast<std::uint64_t>((now - first_) / kNanosecond);
  const std::uint64_t step_ns = std::min(wait_ns - 2 * settle() / kNanosecond, most_ns);
  stepped_ns_ += step_ns;
  for (Side& side : sides_) {
    side.next_skip -= std::min(side.next_skip, step_ns / options_.speed.symbol_ns());
  }
  return step_ns;
}

}  // namespace ibscope::sim
