#pragma once

#include <memory>

#include "ibscope/protocol/probe.hpp"

namespace ibscope::probe {

// For FrontEnd::read_description.
std::unique_ptr<protocol::Description> read_description(
    std::span<const protocol::DescriptionLine> lines);

}  // namespace ibscope::probe
