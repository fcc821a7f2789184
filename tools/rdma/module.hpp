#pragma once

#include <string_view>

// The code that needs MPI, verbs or uDAPL is in modules, lib/ibscope/NAME.so beside the program's
// bin/. So those libraries are loaded, and read their configuration, only when a script uses them.
namespace ibscope::rdma {

// Loads the module for good, and gives the address of its function. Throws IoError if the module or
// a library that it needs is missing, and then names the Debian `packages` that it is built with.
void* load_function(std::string_view module, const char* function, std::string_view packages);

}  // namespace ibscope::rdma
