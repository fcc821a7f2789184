#pragma once

#include <string>

#include "board/controller_model.hpp"

namespace ibscope::sim {

// What a simulated controller comes with, from the folder that tools/firmware fills.
class Shipment {
 public:
  // Throws IoError if the firmware has not been built.
  explicit Shipment(std::string folder);
  // share/ibscope, beside the folder of the running program.
  static Shipment installed();

  [[nodiscard]] ControllerOptions controller() const { return {folder_ + "/boot.hex"}; }
  // The serial number follows from the flash file's full path, so that a copy is another board.
  // Without a file, it is `number`.
  [[nodiscard]] ControllerOptions controller(const std::string& flash, std::uint32_t number) const;
  [[nodiscard]] std::string application() const;
  [[nodiscard]] NorFlash new_flash(std::string_view busengine = kBuildImages.front()) const;
  // A file that is absent is made first. Without a path, the contents are not kept.
  [[nodiscard]] NorFlash flash_in(const std::string& path,
                                  std::string_view busengine = kBuildImages.front()) const;
  // The same contents, but no file is made or changed.
  [[nodiscard]] NorFlash copy_of_flash_in(const std::string& path) const;

 private:
  std::string folder_;
};

}  // namespace ibscope::sim
