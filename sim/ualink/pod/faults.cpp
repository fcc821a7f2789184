#include "ualink/pod/faults.hpp"

#include "ualink/pod/process.hpp"

namespace ibscope::sim::pod {

const Fault* Faults::find(Fault::Type type, std::uint32_t port, std::uint8_t place,
                          bool is_repeated) {
  for (Fault& fault : list) {
    if (fault.type != type || fault.port.value_or(port) != port ||
        fault.place.value_or(place) != place || (fault.until && now() >= *fault.until))
      continue;
    if (is_repeated && !fault.lasts() && fault.rate == 1) continue;
    const std::uint64_t number = fault.matched++;
    if (number < fault.skip || (number - fault.skip) % fault.every != 0 ||
        fault.struck == fault.count || (fault.rate < 1 && !random.chance(fault.rate)))
      continue;
    ++fault.struck;
    return &fault;
  }
  return nullptr;
}

}  // namespace ibscope::sim::pod
