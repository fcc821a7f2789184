#pragma once

#include <sched.h>

namespace ibscope {

// How many cores this process may use.
inline unsigned usable_cores() {
  cpu_set_t cores;
  // The call fails if the machine has more cores than the set has room for.
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

}  // namespace ibscope
