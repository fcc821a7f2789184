#include "ibscope/device/device.hpp"

#include <fmt/core.h>

#include "ibscope/device/callbacks.hpp"
#include "ibscope/device/kernel.hpp"
#include "ibscope/device/simulator.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/units.hpp"
#include "ibscope/usb/analyzer.hpp"

namespace ibscope::device {

std::uint32_t Info::link_type() const {
  return protocol::front_end(description != nullptr ? description->main_protocol() : protocol)
      .link_type;
}

std::unique_ptr<Device> open_analyzer(const std::string& name) {
  if (is_simulator_name(name)) return open_simulator(name);
  if (is_mapped_name(name)) return open_mapped(name);
  return usb::is_usb_name(name) ? usb::open_device(usb::open_port(name)) : open_kernel_device(name);
}

void validate(const Settings& settings) {
  if (settings.buffer_bytes < kSmallestBuffer || settings.buffer_bytes > kLargestBuffer) {
    throw InputError(fmt::format("a buffer of {} is not between {} and {}",
                                 format_size(settings.buffer_bytes), format_size(kSmallestBuffer),
                                 format_size(kLargestBuffer)));
  }
  if (!(settings.position >= 0 && settings.position <= 1)) {
    throw InputError("the trigger position is not between 0% and 100%");
  }
  if (settings.segments == 0 || settings.segments > kMostSegments) {
    throw InputError(
        fmt::format("{} segments are not between 1 and {}", settings.segments, kMostSegments));
  }
  if (settings.segments > 1 && !Window(settings).overwrites)
    throw InputError("segments need event or manual mode");
  if (Window(settings).size == 0) throw InputError("the buffer is too small for so many segments");
  const bool fires = usual_mode(settings) == hw::Mode::kEvent;
  if (settings.mode == hw::Mode::kEvent && !fires) {
    throw InputError("event mode needs a trigger; manual mode waits for the button alone");
  }
  if (settings.mode == hw::Mode::kManual && fires) {
    throw InputError(
        "manual mode takes no trigger; event mode takes both a trigger and the button");
  }
}

void validate(const Settings& settings, const Info& device) {
  validate(settings);
  if (device.most_buffer_bytes == 0)
    throw InputError("the engine records by DMA, and has been given too little memory for that");
  if (settings.buffer_bytes > device.most_buffer_bytes) {
    throw InputError(fmt::format("a buffer of {} is more than the device's {}",
                                 format_size(settings.buffer_bytes),
                                 format_size(device.most_buffer_bytes)));
  }
  if (settings.test_pattern && device.pattern_directions == 0)
    throw InputError("the device has no test pattern");
  const protocol::FrontEnd& front_end = protocol::front_end(device.protocol);
  if (settings.codes && !front_end.records_codes)
    throw InputError(fmt::format("raw codes are those of 8b/10b; {} has none", front_end.title));
  trigger::require_protocol(program_of(settings), device.protocol, device.description);
}

// Each further segment needs a slack of its own.
Settings fitted(Settings settings, const Info& device) {
  const std::uint64_t slack = std::uint64_t{std::max(settings.segments, 1U) - 1} *
                              (hw::kRingSlackBytes + 2 * hw::kPageBytes);
  if (settings.buffer_bytes == kUsualBuffer && device.most_buffer_bytes > slack)
    settings.buffer_bytes = std::min(kUsualBuffer, device.most_buffer_bytes - slack);
  return settings;
}

hw::Mode usual_mode(const Settings& settings) {
  return settings.trigger && settings.trigger->can_fire() ? hw::Mode::kEvent : hw::Mode::kStream;
}

trigger::Program program_of(const Settings& settings) {
  trigger::Program program = settings.trigger.value_or(trigger::Program{});
  if (settings.drop) program.drops.push_back(*settings.drop);
  program.trigger_restarts = settings.segments > 1;
  return program;
}

Window::Window(const Settings& settings)
    : size(settings.buffer_bytes / settings.segments / hw::kGranuleBytes * hw::kGranuleBytes),
      before_trigger(static_cast<std::uint64_t>(static_cast<double>(size) * settings.position) /
                     hw::kGranuleBytes * hw::kGranuleBytes),
      overwrites(settings.mode == hw::Mode::kEvent || settings.mode == hw::Mode::kManual) {}

}  // namespace ibscope::device
