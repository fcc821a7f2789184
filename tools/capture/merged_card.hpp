#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "capture/card_clock.hpp"
#include "capture/observer.hpp"
#include "ibscope/device/waiter.hpp"

namespace ibscope::capture {

// One of the analyzers whose records MergedCards puts in order. A failure ends only its own run,
// with a gap record. Its times are corrected by its clock.
class MergedCard {
 public:
  using Moment = std::chrono::steady_clock::time_point;
  enum class Phase : std::uint8_t { kRecording, kFailed, kEnded };

  // The card's own time less the host's.
  struct Reading {
    std::int64_t offset_ns;
    std::int64_t uncertainty_ns;
  };

  MergedCard(std::uint8_t number, device::Device& device, Observer& observer)
      : number_(number), device_(device), observer_(observer), waiter_(device) {}

  void configure(const device::Settings& settings);
  void arm();
  // After a failure, with so much of the recording's duration gone. False if it still fails.
  bool arm_again(std::uint64_t used_ns);
  // After that and a look(): the leading card's time is so far ahead of the new run's.
  void restart_clock(std::int64_t offset_ns);
  // A call such as Device::stop. A failure is left for the next fetch() to find.
  void command(void (device::Device::*call)());

  // Tries once to get its next record. A failure's gap is dated no earlier than `now_ns`.
  void fetch(std::uint64_t now_ns);
  [[nodiscard]] const Record* next() const { return has_next_ ? &next_ : nullptr; }
  // The record lasts until the next fetch().
  void take(Record& record);
  // Whether it may yet give a record that comes before that time.
  [[nodiscard]] bool may_precede(std::uint64_t time_ns) const {
    return phase_ == Phase::kRecording && !has_next_ && quiet_until_ns_ < time_ns;
  }
  void assume_quiet_until(std::uint64_t time_ns) {
    quiet_until_ns_ = std::max(quiet_until_ns_, time_ns);
  }

  // Asks the device for its status. Gives nothing if it does not answer, or does not record.
  std::optional<Reading> look();
  // These four are of the last look.
  [[nodiscard]] device::Status status() const;
  [[nodiscard]] std::uint64_t now_ns() const {
    return latest_.start_time_ns + latest_.elapsed_ns + clock.correction_ns();
  }
  [[nodiscard]] bool may_lose_soon() const;

  // Link time of all its runs together.
  [[nodiscard]] std::uint64_t armed_ns() const { return earlier_elapsed_ns_ + latest_.elapsed_ns; }

  [[nodiscard]] int descriptor() const { return waiter_.descriptor(); }
  [[nodiscard]] const device::Info& info() const { return device_.info(); }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] Moment next_try() const { return next_try_; }
  [[nodiscard]] std::uint64_t failure_count() const { return failure_count_; }
  // The messages of the first ones.
  [[nodiscard]] const std::vector<std::string>& failures() const { return failures_; }

  CardClock clock;

 private:
  void learn_how_long_it_was_quiet();
  void fail(const std::string& cause, std::uint64_t now_ns);
  void postpone_next_try();

  std::uint8_t number_;
  device::Device& device_;
  Observer& observer_;
  device::Waiter waiter_;
  device::Settings settings_;
  Phase phase_ = Phase::kEnded;

  Record next_;
  bool has_next_ = false;
  std::uint64_t quiet_until_ns_ = 0;
  std::optional<device::Status> awaited_;  // A status whose records have yet to arrive
  device::Status latest_;

  device::Status earlier_;  // The counts of runs that have failed
  std::uint64_t earlier_elapsed_ns_ = 0;
  std::uint64_t packets_given_ = 0;
  std::uint64_t lost_given_ = 0;
  bool owes_open_gap_ = false;
  std::uint64_t failure_count_ = 0;
  std::vector<std::string> failures_;
  std::chrono::seconds pause_{1};
  Moment next_try_;
  std::uint64_t failed_ns_ = 0;  // The time of the last failure's gap
};

}  // namespace ibscope::capture
