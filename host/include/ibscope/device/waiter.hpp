#pragma once

#include <chrono>

#include "ibscope/descriptor.hpp"
#include "ibscope/device/device.hpp"

namespace ibscope::device {

// Reads a device for an event loop, or with a time-out. The device must outlive it.
class Waiter {
 public:
  // Throws IoError if the process has no descriptors left.
  explicit Waiter(Device& device);

  // For poll and epoll. It is readable until a read gives kNothingYet, and then again once another
  // read is worth making. So it is readable while no run is on, as a file at its end is.
  [[nodiscard]] int descriptor() const { return events_.get(); }
  // A time-out of 0 does not wait, and a negative one never ends. A signal ends the wait.
  Read read(Record& record, std::chrono::milliseconds timeout);
  // Makes the descriptor readable. Call it after any other call that changes the device's run.
  void wake() {
    if (!is_awake_) set_timer(std::chrono::microseconds(0));
  }

 private:
  Read read_at_once(Record& record);
  void set_timer(std::optional<std::chrono::microseconds> delay);

  Device& device_;
  Descriptor timer_;
  Descriptor events_;  // An epoll set of the timer and the device's own descriptor
  bool is_awake_ = false;
};

}  // namespace ibscope::device
