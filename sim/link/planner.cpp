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

// These four are in cycles of the core clock. A step is given at an edge, and shows two later.
constexpr Femtoseconds kStepCycles = 3;
// Between a planned step and its packet there is room for the line code's filler.
constexpr Femtoseconds kFillerCycles = 2;
// A shorter step is not worth moving a filler for.
constexpr Femtoseconds kShortestStepCycles = 4;
// No trigger without time-outs takes longer for an event.
constexpr Femtoseconds kMostCyclesPerEvent = 12;
// The engine records at least so much of a packet in a cycle, even with its raw codes.
constexpr std::size_t kLeastBytesPerCycle = 20;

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
    : options_(options),
      order_margin_(receiver.order_margin),
      settle_(receiver.settle),
      cycle_(receiver.cycle),
      stamp_lead_(receiver.stamp_lead) {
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
  frontier_ = engine_free_ = 0;
  steps_.clear();
  steps_until_ns_ = 0;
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
  const auto work_cycles =
      std::max(kMostCyclesPerEvent,
               static_cast<Femtoseconds>(1 + pending_->bytes.size() / kLeastBytesPerCycle));
  append(side, std::max(start, side.free), std::move(*pending_));
  last_start_ = side.stamps.time_of(side.queue.back().start);
  last_dir_ = dir;
  engine_free_ = std::max(engine_free_, last_start_) + work_cycles * cycle_;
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

// If the link would be idle before the next packet, brings that forward, and plans a time step that
// makes up for it. Only the stamp of a packet's start counts, so the step may come while the packet
// before is still on the wire.
//
// An engine that is behind needs idle time to catch up, and keeps as much of it as it may need.
void Planner::close_gap() {
  const Femtoseconds shortest_step = kShortestStepCycles * cycle_;
  if (wanted() < engine_free_ + shortest_step || pending_->time_ns - epoch_ns_ > steps_until_ns_)
    return;
  // After a long burst it is quicker to wait until the engine says that it is idle.
  if (engine_free_ > busy_until() + 2 * settle_) return;
  const Femtoseconds step_to_stamp = kStepCycles * cycle_ + stamp_lead_;
  // All that starts from here on is stamped after the step.
  Femtoseconds landing = std::max({busy_until(), engine_free_ - kFillerCycles * cycle_,
                                   std::max(last_start_, now_) + cycle_ + step_to_stamp});
  for (const Side& side : sides_) landing = std::max(landing, side.stamps.time_of(side.committed));
  const Femtoseconds start = landing + kFillerCycles * cycle_;
  if (wanted() < start + shortest_step) return;

  const std::uint64_t step_ns = pending_->time_ns - first_packet_ns_ - stepped_ns_ -
                                static_cast<std::uint64_t>(divide_up(start - first_, kNanosecond));
  steps_.push_back({landing - step_to_stamp, step_ns});
  for (Side& side : sides_) side.free = std::max(side.free, side.stamps.symbol_from(landing));
  stepped_ns_ += step_ns;
  skip(step_ns);
}

std::uint64_t Planner::planned_step_ns(Femtoseconds now, std::uint64_t until_ns) {
  now_ = now;
  steps_until_ns_ = options_.skip_idle && options_.timing == Timing::kKeep ? until_ns : 0;
  if (steps_.empty() || steps_.front().due > now) return 0;
  const std::uint64_t step_ns = steps_.front().ns;
  steps_.pop_front();
  return step_ns;
}

void Planner::plan(std::size_t dir, std::uint64_t symbol) {
  Side& side = sides_[dir];
  if (pending_ && steps_until_ns_ != 0) close_gap();
  const Femtoseconds horizon = side.stamps.time_of(symbol);
  while (pending_ && frontier_ < horizon && wanted() <= horizon + side.stamps.symbol() &&
         sides_[pending_->dir].queue.size() < kMostQueued) {
    place();
  }
  add_fillers(side, symbol);
  side.committed = std::max(side.committed, symbol);
}

std::uint64_t Planner::idle_ns(Femtoseconds now) const {
  if (!options_.skip_idle) return 0;
  if (finished(now)) return now < busy_until() + settle_ / 2 ? 0 : UINT64_MAX;
  if (!pending_ || now < last_start_ || !steps_.empty()) return 0;
  if (wanted() - now < 4 * settle_ || now < busy_until() + settle_ / 2) return 0;
  // wanted() stops at kFarNs, so the whole wait is worked out anew.
  const std::uint64_t wait_ns = pending_->time_ns - first_packet_ns_ - stepped_ns_ -
                                static_cast<std::uint64_t>((now - first_) / kNanosecond);
  return wait_ns - 2 * settle_ / kNanosecond;
}

// The caller steps only when the engine has nothing to do.
void Planner::skip_idle(std::uint64_t step_ns) {
  engine_free_ = 0;
  if (!pending_) return;
  stepped_ns_ += step_ns;
  skip(step_ns);
}

}  // namespace ibscope::sim
