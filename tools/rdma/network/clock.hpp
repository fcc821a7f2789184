#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

namespace ibscope::sim::network {

// Simulated time in nanoseconds. What is due at one time happens in the order in which it was
// asked.
class Clock {
 public:
  using Action = std::function<void()>;

  [[nodiscard]] std::uint64_t now() const { return now_; }
  [[nodiscard]] std::uint64_t next() const {
    return agenda_.empty() ? UINT64_MAX : agenda_.begin()->first;
  }
  // What the action refers to must live as long as the clock. Otherwise use a Timer.
  void after(std::uint64_t delay_ns, Action action) {
    agenda_.emplace(now_ + delay_ns, std::move(action));
  }
  // Does the next thing that is due by then. If there is none it goes to that time, and is false.
  bool step(std::uint64_t until_ns) {
    if (next() > until_ns) {
      now_ = std::max(now_, until_ns);
      return false;
    }
    const auto due = agenda_.extract(agenda_.begin());
    now_ = due.key();
    due.mapped()();
    return true;
  }

 private:
  friend class Timer;
  using Agenda = std::multimap<std::uint64_t, Action>;

  std::uint64_t now_ = 0;
  Agenda agenda_;
};

class Timer {
 public:
  Timer(Clock& clock, Clock::Action action) : clock_(clock), action_(std::move(action)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  void start(std::uint64_t delay_ns) {
    stop();
    entry_ = clock_.agenda_.emplace(clock_.now() + delay_ns, [this] {
      entry_.reset();
      action_();
    });
  }
  void stop() {
    if (entry_) clock_.agenda_.erase(*entry_);
    entry_.reset();
  }
  [[nodiscard]] bool runs() const { return entry_.has_value(); }

 private:
  Clock& clock_;
  Clock::Action action_;
  std::optional<Clock::Agenda::iterator> entry_;
};

// Of the codes in which InfiniBand gives time-outs.
constexpr std::uint64_t timeout_ns(std::uint8_t code) { return std::uint64_t{4096} << code; }

}  // namespace ibscope::sim::network
