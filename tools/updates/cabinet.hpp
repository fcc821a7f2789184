#pragma once

#include <string>

#include "ibscope/update/image.hpp"
#include "updates/new_folder.hpp"

namespace ibscope::updates {

// Writes the file from which fwupd installs a firmware: the signed image and its metadata.
void write_cabinet(const update::Image& firmware, const NewFolder& folder, const std::string& name);

}  // namespace ibscope::updates
