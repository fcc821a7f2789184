#pragma once

#include <string>
#include <vector>

#include "analysis/json.hpp"
#include "ibscope/device/device.hpp"

namespace ibscope::capture {

struct Check {
  enum class Result : std::uint8_t { kPass, kFail, kSkipped };

  std::string name;
  Result result;
  std::string detail;  // What was tested, what is wrong, or why it was skipped
};
std::string_view result_name(Check::Result result);

struct SelfTest {
  [[nodiscard]] bool has_failed() const;

  std::string device;
  std::string error;  // Why it could not be tested at all
  std::vector<Check> checks;
};

// Enough to fill each of the engine's own buffers several times.
inline constexpr std::uint64_t kUsualTestBytes = 256 << 10;

// Checks the registers, the DMA, the memory, the interrupt and the trigger. Whatever is on the link
// plays no part. The device's settings are lost.
std::vector<Check> test_engine(device::Device& device, std::uint64_t bytes = kUsualTestBytes);
// The same for a name that `record --device` takes, after its controller. A bad name throws
// InputError.
SelfTest run_self_test(const std::string& device, std::uint64_t bytes = kUsualTestBytes);

analysis::Json self_tests_json(const std::vector<SelfTest>& tests);

}  // namespace ibscope::capture
