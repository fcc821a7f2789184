#include "probe/ready_probes.hpp"

#include <fmt/format.h>

#include <set>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "shared_folder.hpp"

namespace ibscope::probe {

std::string path_of_probe(const std::string& name, const std::filesystem::path& folder) {
  if (!is_ready_name(name)) return folder / name;
  std::set<std::string> names;
  std::error_code absent;
  for (const std::filesystem::path& ready :
       std::filesystem::directory_iterator(sim::shared_folder() / "probes", absent)) {
    if (ready.stem() == lower_case(name)) return ready;
    names.insert(ready.stem());
  }
  if (exists(folder / name, absent)) return folder / name;
  throw InputError(fmt::format("{} is no file, and none of the ready probes: {}", in_quotes(name),
                               fmt::join(names, ", ")));
}

}  // namespace ibscope::probe
