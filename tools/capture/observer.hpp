#pragma once

#include <string>

namespace ibscope::capture {

struct Progress;

// Hears what a call of this library does, on the thread that makes the call.
class Observer {
 public:
  virtual ~Observer() = default;

  // Something that the user should know, such as a state of the trigger that cannot be reached.
  virtual void notice(const std::string& /*text*/) {}

  // The rest is only for record().

  // The device is open. If it `uploads`, its records take long to reach the host. If the run
  // `waits`, it overwrites its buffer until the trigger or the button.
  virtual void opened(bool /*uploads*/, bool /*waits*/) {}
  virtual void armed() {}
  // Called just before each look at the Controls, for a caller that has to poll for its input.
  virtual void poll() {}
  // Asking a device for its status takes time, so progress() is called only while this is true:
  // once after arming, and then up to five times a second.
  [[nodiscard]] virtual bool wants_progress() const { return false; }
  virtual void progress(const Progress& /*progress*/) {}
};

}  // namespace ibscope::capture
