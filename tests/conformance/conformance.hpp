#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "link/pins.hpp"
#include "support/records.hpp"

namespace ibscope::testing {

// What a device's link does in each run.
struct Script {
  Packets packets;
  bool stop_at_end = true;  // Otherwise the link stays idle, and only the host ends the run
  sim::PinChanges pins;
};

struct DeviceUnderTest {
  std::string name;
  std::function<std::unique_ptr<device::Device>(const Script&)> open;
};

inline void PrintTo(const DeviceUnderTest& device, std::ostream* out) { *out << device.name; }

// What every Device must do. A transport instantiates it with a way to open its device.
class Conformance : public ::testing::TestWithParam<DeviceUnderTest> {};

}  // namespace ibscope::testing
