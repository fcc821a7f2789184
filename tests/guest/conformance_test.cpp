#include "guest/card.hpp"
#include "ibscope/device/kernel.hpp"

namespace ibscope::testing {
namespace {

std::unique_ptr<device::Device> open_card(const Script& script) {
  connect(script, "--bus-stalls 20%");
  return device::open_kernel_device(kNode);
}

INSTANTIATE_TEST_SUITE_P(Device, Conformance,
                         ::testing::Values(DeviceUnderTest{"kernel", open_card}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace ibscope::testing
