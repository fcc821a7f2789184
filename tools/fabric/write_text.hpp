#pragma once

#include "fabric/fabric.hpp"

// As the tools of those names print it, with a question mark for what is unknown.
namespace ibscope::fabric {

std::string as_ibnetdiscover(const Fabric& fabric);
std::string as_iblinkinfo(const Fabric& fabric);
// The first, with the origin before all others, since ibsim attaches its clients there.
std::string as_ibsim_net(const Fabric& fabric);

}  // namespace ibscope::fabric
