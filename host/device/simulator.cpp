#include "ibscope/device/simulator.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::device {

bool is_simulator_name(std::string_view name) {
  const std::string kind = lower_case(name.substr(0, name.find(':')));
  return kind == "sim" || kind == "model";
}

// C++ objects pass between the two, so the module's name has the release. It is never unloaded,
// since records may point to its descriptions.
std::unique_ptr<Device> open_simulator(const std::string& name) {
  void* const module = dlopen("libibscope-sim-" IBSCOPE_VERSION ".so", RTLD_NOW | RTLD_LOCAL);
  void* const entry = module != nullptr ? dlsym(module, "ibscope_simulator_open") : nullptr;
  if (entry == nullptr) {
    throw IoError(fmt::format("{}: the simulation comes with the package ibscope, and {}",
                              printable(name), dlerror()));
  }
  return std::unique_ptr<Device>(
      reinterpret_cast<decltype(&ibscope_simulator_open)>(entry)(name.c_str()));
}

}  // namespace ibscope::device
