#pragma once

#include <string>
#include <string_view>

#include "ibscope/protocol/fields.hpp"

// Words for the frames that are not RoCE.
namespace ibscope::ethernet {

// Such as "pfc", "arp" or "tcp".
std::string_view frame_name(const protocol::Subject& frame);
// The network's address if the frame has one, and else the link's. Empty if it has neither.
std::string frame_source(const protocol::Subject& frame);
std::string frame_destination(const protocol::Subject& frame);
// What it says, beyond its name and addresses. It is printable.
std::string frame_contents(const protocol::Subject& frame);
std::string frame_summary(const protocol::Subject& frame);

bool has_ce_mark(const protocol::Subject& frame);

}  // namespace ibscope::ethernet
