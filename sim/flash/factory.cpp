#include "flash/factory.hpp"

#include <sodium/crypto_hash_sha256.h>

#include <algorithm>

#include "update/slots.h"

namespace ibscope::sim {

NorFlash factory_flash(const update::Image& firmware, const update::Image& busengine) {
  NorFlash chip;
  updater writer{};
  update_open(&writer, chip.as_driver(), firmware.header().board);
  for (const update::Image* image : {&firmware, &busengine}) {
    const unsigned kind = image->header().kind;
    for (std::uint32_t at = 0; at < image->bytes.size(); at += FLASH_PAGE_BYTES) {
      const Bytes rest = Bytes(image->bytes).subspan(at);
      chip.program_page(slot_address(kind, 0) + at,
                        rest.first(std::min<std::size_t>(rest.size(), FLASH_PAGE_BYTES)));
    }
    crypto_hash_sha256(writer.state.header_sha256[kind][0], image->bytes.data(), HEADER_BYTES);
    writer.state.proven[kind][0] = true;
  }
  update_save_state(&writer);
  return chip;
}

}  // namespace ibscope::sim
