#include "board/shipment.hpp"

#include <zlib.h>

#include <filesystem>
#include <fstream>

#include "flash/factory.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "shared_folder.hpp"

namespace ibscope::sim {

namespace fs = std::filesystem;

Shipment::Shipment(std::string folder) : folder_(std::move(folder)) {
  if (!std::ifstream(controller().rom))
    throw IoError(printable(controller().rom) + ": it cannot be read; tools/firmware builds it");
}

Shipment Shipment::installed() { return Shipment(shared_folder()); }

ControllerOptions Shipment::controller(const std::string& flash, std::uint32_t number) const {
  ControllerOptions options = controller();
  options.serial = number;
  if (flash.empty()) return options;
  std::error_code unknown;
  const std::string path = fs::weakly_canonical(fs::absolute(flash), unknown);
  options.serial = static_cast<std::uint32_t>(crc32_z(0, bytes_of_text(path).data(), path.size()));
  return options;
}

std::string Shipment::application() const {
  return read_file(folder_ + "/application.bin", IBSCOPE_MOST_FIRMWARE_BYTES);
}

NorFlash Shipment::new_flash(std::string_view busengine) const {
  const auto image = [](unsigned kind, std::string_view payload) {
    return update::Image::pack(kind, IBSCOPE_FIRST_BOARD, update::release_facts(kind),
                               bytes_of_text(payload), nullptr);
  };
  return factory_flash(image(IBSCOPE_IMAGE_FIRMWARE, application()),
                       image(IBSCOPE_IMAGE_BUSENGINE, busengine));
}

NorFlash Shipment::flash_in(const std::string& path, std::string_view busengine) const {
  if (path.empty()) return new_flash(busengine);
  if (path == "-") throw InputError("the flash must be a plain file");
  if (std::error_code unknown; !fs::exists(path, unknown)) new_flash(busengine).save(path);
  return NorFlash::open(path);
}

NorFlash Shipment::copy_of_flash_in(const std::string& path) const {
  if (std::error_code unknown; path != "-" && !fs::exists(path, unknown)) return new_flash();
  NorFlash chip = flash_in(path);
  chip.close_file();
  return chip;
}

}  // namespace ibscope::sim
