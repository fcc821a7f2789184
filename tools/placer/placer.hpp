#pragma once

#include <iosfwd>

namespace ibscope::placer {

// Places the packed ECP5 design that design.hpp describes; docs/internals/timing.md says why and
// how. It writes a line for each group: column, row, and the LUT of that tile at which it starts.
void place(std::istream& description, float period_ns, unsigned seed, std::ostream& places,
           std::ostream& log);

}  // namespace ibscope::placer
