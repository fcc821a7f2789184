#pragma once

#include <string>

#include "ibscope/protocol/fields.hpp"

namespace ibscope::analysis {

// As in "SubnGet(NodeInfo)" or "ConnectRequest".
std::string mad_title(Bytes mad);
// "ok", or what the status of a MAD says is wrong.
std::string mad_status(Bytes mad);
// The directed route, if there is one, and the modifier.
std::string mad_target(const protocol::Subject& subject);
// The few fields of the attribute that say most. Text from the wire is not yet made printable.
std::string mad_highlights(const protocol::Subject& subject);

}  // namespace ibscope::analysis
