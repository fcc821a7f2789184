#include "conformance/conformance.hpp"
#include "model/model_device.hpp"

namespace ibscope::testing {
namespace {

std::unique_ptr<device::Device> open_model(const Script& script) {
  const auto packets = [sent = script.packets] { return std::make_unique<sim::PacketList>(sent); };
  return sim::open_model(
      sim::with_pins(sim::ideal_link({}, packets, script.stop_at_end), script.pins, false));
}

INSTANTIATE_TEST_SUITE_P(Model, Conformance,
                         ::testing::Values(DeviceUnderTest{"model", open_model}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace ibscope::testing
