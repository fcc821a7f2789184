#pragma once

#include <string>
#include <vector>

#include "tokens.hpp"

namespace ibscope::trigger {

// A trigger file in which each line `include "FILE"` is replaced by that file.
struct JoinedText {
  std::string text;
  std::vector<TextPart> parts;
};

// A path counts from the folder of the file that names it. A file is taken only the first time that
// it is named. Throws InputError.
JoinedText read_with_includes(const std::string& path);

}  // namespace ibscope::trigger
