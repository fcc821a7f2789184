#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ibscope/device/device.hpp"

// The simulation is large, and needs SystemC. So it is a module that the library loads on use.
namespace ibscope::device {

// Whether it is sim or model, alone or as in sim:FILE, in any letter case.
bool is_simulator_name(std::string_view name);
// docs/guide/library.md has the forms of the name. Throws InputError or IoError.
std::unique_ptr<Device> open_simulator(const std::string& name);

}  // namespace ibscope::device

// What the module defines. The caller owns the result.
extern "C" ibscope::device::Device* ibscope_simulator_open(const char* name);
