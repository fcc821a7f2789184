#pragma once

#include <gtest/gtest.h>

#include "support/native_board.hpp"

namespace ibscope::testing {

// A pair of images whose payloads are noise. Both end in the second of two sectors.
struct Release {
  // With `interface`, each needs that of the other.
  explicit Release(std::uint32_t version, std::uint32_t interface = 1, std::uint32_t counter = 0,
                   std::uint8_t signer = 1) {
    Random random(version);
    for (std::string* payload : {&payloads.first, &payloads.second}) {
      payload->resize(FLASH_SECTOR_BYTES + 100 * images.size());
      for (char& byte : *payload) byte = static_cast<char>(random.bits());
      images.push_back(signed_image(static_cast<unsigned>(images.size()),
                                    {version, interface, interface, counter}, *payload, signer));
    }
  }

  Payloads payloads;
  std::vector<update::Image> images;
};

// As it would start if bits had rotted in one of the state's two sectors.
inline NativeBoard with_rotten_state(const NativeBoard& board, std::uint32_t sector) {
  sim::NorFlash flash = board.flash;
  flash.program_page(sector * FLASH_SECTOR_BYTES + offsetof(boot_state, sha256),
                     std::vector<std::uint8_t>(8));
  return NativeBoard(flash);
}

// It belongs to key 1, and has installed and confirmed these in turn.
inline NativeBoard board_with(const std::vector<Release>& releases) {
  NativeBoard board;
  EXPECT_EQ(board.install({key_image(1, 1)}, true), IBSCOPE_OUTCOME_OK);
  for (const Release& release : releases) {
    EXPECT_EQ(board.install(release.images), IBSCOPE_OUTCOME_OK);
    EXPECT_TRUE(board.start_and_confirm() == release.payloads);
  }
  return board;
}

}  // namespace ibscope::testing
