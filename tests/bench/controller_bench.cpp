// What the controller's work costs in its own cycles, and how fast those are simulated.
#include <fmt/core.h>

#include <chrono>

#include "board/shipment.hpp"
#include "board/usb_board.hpp"
#include "ibscope/update/install.hpp"
#include "ibscope/usb/analyzer.hpp"

int main() try {
  using namespace ibscope;
  constexpr std::uint32_t kMebibyte = 1 << 20;
  const auto shipment = sim::Shipment::installed();
  sim::UsbBoard board(shipment.controller(), shipment.new_flash(), {});
  const auto port = std::make_shared<sim::DirectPort>(board);
  const auto controller = usb::open_controller(port);
  const auto started = std::chrono::steady_clock::now();
  const auto measure = [&board](const char* name, const auto& work) {
    const std::uint64_t before = board.controller.cycles();
    work();
    const auto cycles = static_cast<double>(board.controller.cycles() - before);
    fmt::print("{:<34}{:8.2f} M cycles {:8.0f} ms\n", name, cycles / 1e6,
               1000 * cycles / sim::ControllerModel::kClockHz);
  };

  measure("Start", [&] {
    board.controller.power_up();
    port->reconnect();
  });
  const auto key = update::SecretKey({1});
  const auto image = [&key](unsigned kind, Bytes payload) {
    return std::array{update::Image::pack(kind, IBSCOPE_FIRST_BOARD, {1, 1, 1}, payload, &key)};
  };
  board.controller.hold_button(true);
  update::install(*controller, image(IBSCOPE_IMAGE_KEY, key.public_key()));
  std::string bitstream(sim::kBuildImages.front());
  bitstream.resize(kMebibyte);
  const auto large = image(IBSCOPE_IMAGE_BUSENGINE, bytes_of_text(bitstream));
  measure("Check a signature", [&] { update::check_images(*controller, large); });
  measure("Install a BusEngine of 1 MiB", [&] { update::install(*controller, large); });
  measure("Start with it", [&] { controller->restart(); });

  const ibscope_ring_request ring{kMebibyte / hw::kPageBytes, 1};
  controller->send(IBSCOPE_COMMAND_MAKE_RING, 0, bytes_of(ring));
  measure("Upload 1 MiB", [&] {
    std::vector<std::uint8_t> copy(kMebibyte);
    controller->send(IBSCOPE_COMMAND_UPLOAD, 0, bytes_of(ibscope_upload{0, kMebibyte}));
    port->receive(copy);
  });
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started;
  fmt::print("Simulated at {:.1f} M cycles a second\n",
             static_cast<double>(board.controller.cycles()) / time.count() / 1e6);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
