#pragma once

#include "flash/nor_flash.hpp"
#include "ibscope/update/image.hpp"

namespace ibscope::sim {

// A flash as a maker would program it: two images that count as confirmed, and no owner's key.
NorFlash factory_flash(const update::Image& firmware, const update::Image& busengine);

}  // namespace ibscope::sim
