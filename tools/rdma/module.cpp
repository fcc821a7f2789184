#include "rdma/module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::rdma {

void* load_function(std::string_view module, const char* function, std::string_view packages) {
  const auto prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const auto path = prefix / fmt::format("lib/ibscope/{}.so", module);
  // Global, because the plug-ins of MPI and uDAPL look for those libraries' symbols.
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (void* const address = handle != nullptr ? dlsym(handle, function) : nullptr) return address;
  throw IoError(fmt::format("cannot load {}: {}; install {}{}", module, printable(dlerror()),
                            packages, exists(path) ? "" : " and build again"));
}

}  // namespace ibscope::rdma
