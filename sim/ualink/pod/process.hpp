#pragma once

#include <deque>
#include <functional>
#include <systemc>
#include <utility>

#include "ualink/pod/parameters.hpp"

namespace ibscope::sim::pod {

inline constexpr std::uint64_t kFemtosecondsPerPs = 1000;

inline Picoseconds now() { return sc_core::sc_time_stamp().value() / kFemtosecondsPerPs; }
inline sc_core::sc_time span_of(Picoseconds time) {
  return sc_core::sc_time::from_value(time * kFemtosecondsPerPs);
}

// A SystemC method that sleeps until it is woken.
class Process final : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Process);

  explicit Process(std::function<void()> action)
      : Process(sc_core::sc_gen_unique_name("process"), std::move(action)) {}

  // Of several times, the earliest counts.
  void wake_at(Picoseconds time) { woken_.notify(span_of(time - std::min(time, now()))); }

 private:
  Process(const sc_core::sc_module_name& name, std::function<void()> action)
      : sc_module(name), action_(std::move(action)) {
    SC_METHOD(run);
    sensitive << woken_;
    dont_initialize();
  }

  void run() { action_(); }

  std::function<void()> action_;
  sc_core::sc_event woken_;
};

// Gives things out later, in the order that they came.
template <typename Thing>
class DelayLine {
 public:
  explicit DelayLine(std::function<void(Thing&)> take)
      : take_(std::move(take)), process_([this] { give_out(); }) {}

  void push(Thing thing, Picoseconds delay) {
    if (things_.empty()) process_.wake_at(now() + delay);
    things_.emplace_back(now() + delay, std::move(thing));
  }

 private:
  void give_out() {
    for (; !things_.empty() && things_.front().first <= now(); things_.pop_front())
      take_(things_.front().second);
    if (!things_.empty()) process_.wake_at(things_.front().first);
  }

  std::function<void(Thing&)> take_;
  std::deque<std::pair<Picoseconds, Thing>> things_;
  Process process_;
};

}  // namespace ibscope::sim::pod
