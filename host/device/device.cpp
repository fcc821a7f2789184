#include "ibscope/device/device.hpp"

#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "ibscope/units.hpp"

namespace ibscope::device {

void validate(const Settings& settings) {
  if (settings.buffer_bytes < kSmallestBuffer || settings.buffer_bytes > kLargestBuffer) {
    throw InputError(fmt::format("a buffer of {} is not between {} and {}",
                                 format_size(settings.buffer_bytes), format_size(kSmallestBuffer),
                                 format_size(kLargestBuffer)));
  }
  if (!(settings.position >= 0 && settings.position <= 1)) {
    throw InputError("the trigger position is not between 0% and 100%");
  }
  if (settings.mode == hw::Mode::kEvent && !settings.trigger) {
    throw InputError("event mode needs a trigger; manual mode waits for the button alone");
  }
  if (settings.mode == hw::Mode::kManual && settings.trigger) {
    throw InputError(
        "manual mode takes no trigger; event mode takes both a trigger and the button");
  }
}

std::uint64_t post_trigger_bytes(const Settings& settings) {
  const std::uint64_t granules = settings.buffer_bytes / hw::kGranuleBytes;
  const auto before = static_cast<std::uint64_t>(static_cast<double>(granules) * settings.position);
  return (granules - before) * hw::kGranuleBytes;
}

}  // namespace ibscope::device
