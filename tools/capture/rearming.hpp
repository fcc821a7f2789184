#pragma once

#include "ibscope/device/device.hpp"

namespace ibscope::capture {

// Arms an analyzer again after each window, so that it acts like one with segments without end. A
// Kind::kEnd record follows each window, and the status counts all runs.
class Rearming final : public device::Device {
 public:
  // `most_windows` is 0 for no limit.
  Rearming(device::Device& analyzer, std::uint64_t most_windows)
      : analyzer_(analyzer), most_windows_(most_windows) {}

  [[nodiscard]] const device::Info& info() const override { return analyzer_.info(); }
  void configure(const device::Settings& settings) override;
  void arm() override { analyzer_.arm(); }
  device::Read read(Record& record) override;
  void press_button() override { analyzer_.press_button(); }
  void stop() override;
  void abort_upload() override;
  device::Status status() override;

  // From the end of each window to the next arming. The analyzer sees nothing in that time.
  [[nodiscard]] std::uint64_t unarmed_ns() const { return unarmed_ns_; }

 private:
  enum class Phase : std::uint8_t {
    kWaiting,     // For the first record of a run
    kGiving,      // Its window
    kDiscarding,  // The buffer of a last run that had no trigger
    kBetween,     // The window's end record has been given
    kEnded
  };

  device::Read end_window(Record& record);
  void start_next_run();

  device::Device& analyzer_;
  std::uint64_t most_windows_;
  device::Settings settings_;
  Phase phase_ = Phase::kWaiting;
  bool is_stopping_ = false;
  std::uint64_t windows_ = 0;
  device::Status earlier_;  // Of all runs before the current one
  std::uint64_t unarmed_ns_ = 0;
};

}  // namespace ibscope::capture
