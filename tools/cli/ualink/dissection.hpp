#pragma once

#include <optional>

#include "dissector.hpp"

namespace ibscope::ualink {

std::optional<cli::Dissection> upli_dissection(const protocol::Description* description);

}  // namespace ibscope::ualink
