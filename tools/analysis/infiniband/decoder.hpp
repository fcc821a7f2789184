#pragma once

#include <memory>

#include "analysis/front_end.hpp"

namespace ibscope::infiniband {

// Takes packets of InfiniBand and RoCE through all levels: credits, transport, MADs and storage.
std::unique_ptr<analysis::Decoder> make_decoder(analysis::Context& context);

}  // namespace ibscope::infiniband
