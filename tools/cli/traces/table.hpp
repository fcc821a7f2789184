#pragma once

#include "analysis/table.hpp"

namespace ibscope::cli {
using analysis::Table;
}
