#pragma once

#include <filesystem>

namespace ibscope::sim {

// share/ibscope, beside the folder of the running program.
inline std::filesystem::path shared_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
         "share/ibscope";
}

}  // namespace ibscope::sim
