#pragma once

#include <memory>

#include "analysis/context.hpp"
#include "analysis/front_end.hpp"

namespace ibscope::ethernet {

// It follows the link's pauses. RoCE's transport goes to InfiniBand's decoder.
std::unique_ptr<analysis::Decoder> make_decoder(analysis::Context& context);

}  // namespace ibscope::ethernet
