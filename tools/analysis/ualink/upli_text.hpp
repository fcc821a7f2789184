#pragma once

#include <string>
#include <string_view>

#include "analysis/endpoint.hpp"
#include "ibscope/protocol/upli.hpp"

namespace ibscope::analysis {

// A request's command, or else the channel.
std::string_view upli_name(const upli::Frame& frame);
std::string upli_summary(const upli::Frame& frame);
// Tag, address and the like, each after two spaces.
std::string upli_detail(const upli::Frame& frame);
// `field` is upli::kSrc or upli::kDst.
Endpoint accelerator_in(const upli::Frame& frame, const protocol::HeaderField& field);

}  // namespace ibscope::analysis
