#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "guest/card.hpp"
#include "ibscope/descriptor.hpp"
#include "ibscope/device/ring_reader.hpp"
#include "ibscope/mapping.hpp"
#include "ibscope/uapi.h"

namespace ibscope::testing {

inline constexpr std::uint64_t kWindowBytes = 2 << 20;
inline constexpr int kPatienceMs = 60'000;

// The driver's interface without the library. Calls give 0 or errno.
struct RawDevice {
  explicit RawDevice(int flags = O_RDWR) : file(open(kNode.c_str(), flags | O_CLOEXEC)) {}

  int call(unsigned long request, void* argument = nullptr) const {
    return ioctl(file.get(), request, argument) == 0 ? 0 : errno;
  }
  int configure() { return call(IBSCOPE_IOC_CONFIGURE, &config); }
  int start() const {
    ibscope_ioc_start start{sizeof start};
    return call(IBSCOPE_IOC_START, &start);
  }
  // Frees all that has come, and waits for more.
  int wait(std::uint32_t timeout_ms = kPatienceMs) {
    progress = {sizeof progress, timeout_ms, progress.committed, progress.committed,
                progress.committed};
    return call(IBSCOPE_IOC_WAIT, &progress);
  }
  int wait_for_the_end() {
    int error = 0;
    while (progress.finished == 0 && (error = wait()) == 0) {
    }
    return error;
  }
  // Configures, starts, and waits for the first data.
  void begin() {
    progress = {};
    ASSERT_EQ(configure(), 0);
    ASSERT_EQ(start(), 0);
    ASSERT_EQ(wait(), 0);
    ASSERT_GT(progress.committed, 0U);
  }
  [[nodiscard]] Mapping map(int protection = PROT_READ) const {
    return {config.ring_bytes, protection, MAP_SHARED, file.get()};
  }
  [[nodiscard]] int poll_events(int timeout_ms) const {
    pollfd request{file.get(), POLLIN};
    poll(&request, 1, timeout_ms);
    return request.revents;
  }

  Descriptor file;
  ibscope_ioc_config config{.size = sizeof config, .window_bytes = kWindowBytes};
  ibscope_ioc_wait progress{};
};

// The records of a stream that has not wrapped.
inline Capture records_in(Bytes stream) {
  Capture capture;
  device::RingReader reader(stream, 0);
  for (Record record; reader.next(stream.size(), record);) capture.records.emplace_back(record);
  return capture;
}

}  // namespace ibscope::testing
