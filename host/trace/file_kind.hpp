#pragma once

#include <string>
#include <string_view>

#include "ibscope/trace/output_file.hpp"

namespace ibscope::trace {

// "a trace", "CSV" and so on.
std::string_view describe(FileKind kind);

// What the file holds, in the same style, unless it is empty or of this kind. Its first bytes
// decide. Only for text that shows no format does the end of its name count.
std::string_view other_kind_in(int descriptor, const std::string& path, FileKind kind);

}  // namespace ibscope::trace
