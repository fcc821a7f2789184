#include "bench/lane_domain.hpp"

#include <algorithm>
#include <cstring>

#include "ibscope/cores.hpp"

namespace ibscope::sim {
namespace {

// A short run, or a link that often needs the core, would gain less from tapes than they cost.
constexpr std::uint64_t kCalmCyclesForTapes = 2 * LinkTape::kMostCycles;
// More than a word spends in the longest cable and the receiver.
constexpr std::uint64_t kFlushCycles = 256;
// A rollback costs as much as a few tapes gain. So each one doubles the wait for the next try, and
// each tape without one shortens it.
constexpr std::uint64_t kMostBackoffTapes = 256;

}  // namespace

LaneDomain::LaneDomain(EngineModel& model, const BenchOptions& options)
    : model_(model),
      front_end_(model.front_end()),
      replay_(*front_end_.lanes),
      has_second_thread_(options.threads.value_or(usable_cores()) > 1 && !model.has_waves() &&
                         front_end_.save) {}

void LaneDomain::drive(Femtoseconds now, bool recording) {
  if (playing_ != nullptr) {
    if (++cycle_ == playing_->tape.cycles()) next_tape(recording);
  } else if (!recording || is_held_ || replay_.needs_core(now)) {
    calm_cycles_ = 0;
  } else if (++calm_cycles_ == kCalmCyclesForTapes) {
    begin_tapes(now);
  }
  if (playing_ == nullptr) {
    flush_cycles_ -= flush_cycles_ != 0;
    if (recording) replay_.drive(now);
    return;
  }

  CorePins& pins = model_.pins();
  if (is_speculating_ && !playing_->speculation.assumed(cycle_, pins.front_end_ctrl_o)) {
    worker_.wait_for_all();
    playing_->speculation.roll_back(front_end_, playing_->tape, cycle_);
    stop_speculating();
    ++rollbacks_;
    tapes_to_sit_out_ = backoff_tapes_;
    backoff_tapes_ = std::min(2 * backoff_tapes_, kMostBackoffTapes);
  }
  pins.time_step_ns_i = recording ? playing_->tape.step_ns(cycle_) : 0;
}

void LaneDomain::run_until(Femtoseconds next_edge) {
  if (playing_ == nullptr) {
    live_edges_.clear();
    replay_.add_edges(next_edge, live_edges_);
    for (const LinkEdge& edge : live_edges_) model_.rise(edge);
    edges_ += live_edges_.size();
    return;
  }
  const LinkTape& tape = playing_->tape;
  edges_ += tape.edges(cycle_).size();
  if (is_speculating_) {
    std::memcpy(model_.pins().streams_i.data(), &playing_->speculation.streams(cycle_),
                sizeof(Streams));
    playing_->speculation.prefetch(cycle_ + 2);
    ++cycles_run_ahead_;
  } else {
    for (const LinkEdge& edge : tape.edges(cycle_)) model_.rise(edge);
  }
  if (cycle_ + 1 == tape.cycles() && tape.failure()) std::rethrow_exception(tape.failure());
}

void LaneDomain::halt() {
  wait_for_link();
  replay_.halt();
}

void LaneDomain::begin_tapes(Femtoseconds now) {
  calm_cycles_ = played_ = ordered_ = 0;
  tapes_began_ = now;
  play(true);
}

void LaneDomain::next_tape(bool recording) {
  if (is_speculating_) backoff_tapes_ -= backoff_tapes_ > 1;
  ++played_;
  play(recording);
}

// Goes to the start of the next tape. If there is none, the link is live again.
void LaneDomain::play(bool recording) {
  const bool goes_on = recording && !is_held_;
  if (!is_speculating_ && has_second_thread_ && goes_on && tapes_to_sit_out_ == 0) {
    is_speculating_ = true;
    model_.part();
    predictor_ = CtrlPredictor(model_.pins());
    for (std::uint64_t number = played_; number < ordered_; ++number)
      order_speculation(slot(number));
  }
  tapes_to_sit_out_ -= tapes_to_sit_out_ != 0;
  while (goes_on && ordered_ < played_ + kSlots) order_tape();

  cycle_ = 0;
  playing_ = played_ < ordered_ ? &slot(played_) : nullptr;
  if (playing_ != nullptr) {
    worker_.wait(playing_->ready);
    if (playing_->tape.cycles() != 0) return;
  }
  playing_ = nullptr;
  flush_cycles_ = kFlushCycles;
  worker_.wait_for_all();
  if (is_speculating_) stop_speculating();
}

void LaneDomain::order_tape() {
  const std::uint64_t number = ordered_++;
  Slot& next = slot(number);
  const auto record =
      [this, &tape = next.tape, before = number == 0 ? nullptr : &slot(number - 1).tape,
       now = tapes_began_ +
             static_cast<Femtoseconds>(number * LinkTape::kMostCycles) * replay_.core_period()] {
        before == nullptr || before->goes_on() ? tape.record(replay_, now) : tape.clear();
      };
  if (is_speculating_ && !replay_.may_block()) {
    last_recording_ = worker_.post(record);
  } else {
    record();
  }
  if (is_speculating_) order_speculation(next);
}

void LaneDomain::order_speculation(Slot& next) {
  next.ready =
      worker_.post([this, &next] { next.speculation.run(front_end_, next.tape, predictor_); });
}

void LaneDomain::stop_speculating() {
  is_speculating_ = false;
  model_.join();
}

}  // namespace ibscope::sim
