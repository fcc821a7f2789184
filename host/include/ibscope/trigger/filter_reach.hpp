#pragma once

#include "ibscope/omitted.hpp"
#include "ibscope/trigger/program.hpp"

// Which kinds of packets a filter can leave out, judged by its text alone. `drop link` can leave
// out no data packet, whatever the link carries.
namespace ibscope::trigger {

// Each gives a sum of omitted::kMaybeData and omitted::kMaybeLink.
Omitted omitted_by_dropping(const Program& program);
Omitted omitted_by_dropping(const Expression& dropped);
Omitted omitted_by_selecting(const Expression& selected);

}  // namespace ibscope::trigger
