#pragma once

#include "analysis/faults.hpp"

namespace ibscope::infiniband {

// Of RoCE, only a wrong ICRC is this front end's to explain.
analysis::Fault explain_error(const protocol::Subject& subject, hw::Error error);

}  // namespace ibscope::infiniband
