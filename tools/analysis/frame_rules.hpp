#pragma once

#include "analysis/context.hpp"

namespace ibscope::analysis {

// The rules that need only one entry: its CRCs, its symbols and its length. In a recording, the
// engine has checked a packet before any of it was cut off.
void check_frame(Context& context, const protocol::Subject& subject, const trace::Entry& entry,
                 bool is_recording);

}  // namespace ibscope::analysis
