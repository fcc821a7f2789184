#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "flash/factory.hpp"
#include "support/images.hpp"

namespace ibscope::testing {

// The payloads of firmware and BusEngine.
using Payloads = std::pair<std::string, std::string>;

// The firmware's update library, compiled for the host, called as boot loader and application do.
class NativeBoard {
 public:
  explicit NativeBoard(sim::NorFlash contents = {}) : flash(std::move(contents)) { open(); }
  NativeBoard(const NativeBoard& other) : NativeBoard(other.flash) {}
  NativeBoard& operator=(const NativeBoard&) = delete;

  // What the boot loader would run; nothing for recovery mode.
  std::optional<Payloads> start() {
    open();
    update_end_failed_trial(&library, 0);
    if (!update_choose_images(&library)) return std::nullopt;
    return Payloads{payload(IBSCOPE_IMAGE_FIRMWARE), payload(IBSCOPE_IMAGE_BUSENGINE)};
  }

  std::optional<Payloads> start_and_confirm() {
    auto running = start();
    if (running) update_confirm(&library);
    return running;
  }

  ibscope_outcome receive(Bytes bytes, bool button_is_held = false) {
    return update_receive(&library, 0, bytes.data(), static_cast<std::uint32_t>(bytes.size()),
                          button_is_held);
  }

  ibscope_outcome install(const std::vector<update::Image>& images, bool button_is_held = false) {
    std::uint32_t kinds = 0;
    for (const update::Image& image : images) {
      if (const ibscope_outcome outcome = receive(image.bytes, button_is_held)) return outcome;
      kinds |= 1U << image.header().kind;
    }
    return update_commit(&library, kinds);
  }

  ibscope_outcome roll_back() { return update_roll_back(&library, false); }

  [[nodiscard]] bool is_owned_by(std::uint8_t number) const {
    return library.state.has_key != 0 &&
           std::ranges::equal(library.state.key, key(number).public_key());
  }

  sim::NorFlash flash;
  updater library{};

 private:
  void open() { update_open(&library, flash.as_driver(), IBSCOPE_FIRST_BOARD); }

  std::string payload(unsigned kind) {
    const auto place = update_payload(&library, kind);
    std::string bytes(place.bytes, '\0');
    flash.read(place.address, {reinterpret_cast<std::uint8_t*>(bytes.data()), bytes.size()});
    return bytes;
  }
};

}  // namespace ibscope::testing
