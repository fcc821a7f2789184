#include "ibscope/device/waiter.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <cerrno>
#include <cstring>

#include "ibscope/error.hpp"

namespace ibscope::device {

Waiter::Waiter(Device& device)
    : device_(device),
      timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
      events_(epoll_create1(EPOLL_CLOEXEC)) {
  const auto watch = [this](int descriptor) {
    epoll_event event{.events = EPOLLIN};
    if (!timer_ || !events_ || epoll_ctl(events_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0)
      throw IoError(fmt::format("cannot wait for the device: {}", std::strerror(errno)));
  };
  watch(timer_.get());
  if (const int own = device.wakeup().descriptor; own >= 0) watch(own);
  wake();
}

Read Waiter::read(Record& record, std::chrono::milliseconds timeout) {
  using namespace std::chrono;
  Read outcome = read_at_once(record);
  if (outcome != Read::kNothingYet || timeout.count() == 0) return outcome;
  const auto deadline = steady_clock::now() + timeout;
  while (outcome == Read::kNothingYet) {
    const auto left = ceil<milliseconds>(deadline - steady_clock::now()).count();
    if (timeout.count() > 0 && left <= 0) break;
    pollfd events{.fd = events_.get(), .events = POLLIN};
    if (poll(&events, 1, timeout.count() < 0 ? -1 : static_cast<int>(left)) <= 0) break;
    outcome = read_at_once(record);
  }
  return outcome;
}

Read Waiter::read_at_once(Record& record) {
  wake();
  const Read outcome = device_.read_at_once(record);
  if (outcome == Read::kNothingYet) set_timer(device_.wakeup().after);
  return outcome;
}

// Setting the timer also takes back its last expiry. A time of 0 would switch it off.
void Waiter::set_timer(std::optional<std::chrono::microseconds> delay) {
  itimerspec time{};
  if (delay) time.it_value = {delay->count() / 1'000'000, delay->count() % 1'000'000 * 1000 + 1};
  timerfd_settime(timer_.get(), 0, &time, nullptr);
  is_awake_ = delay && delay->count() == 0;
}

}  // namespace ibscope::device
