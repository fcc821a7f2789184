#include "update_target.hpp"

#include <algorithm>
#include <cctype>

#include "ibscope/device/kernel.hpp"
#include "ibscope/usb/analyzer.hpp"

#include "board/shipment.hpp"
#include "board/usb_board.hpp"

namespace ibscope::cli {
namespace {

std::string only_analyzer() {
  std::vector<std::string> names;
  for (const usb::Listing& listing : usb::list_analyzers()) names.push_back(listing.name);
  for (const device::KernelDevice& card : device::list_kernel_devices()) names.push_back(card.path);
  if (names.empty()) throw IoError("no analyzer is plugged in; --flash FILE gives a simulated one");
  if (names.size() > 1)
    throw InputError(fmt::format("choose with --device: {}", fmt::join(names, ", ")));
  return names.front();
}

std::string for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./:,=@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

void UpdateTarget::add_flags(Command& command) {
  command
      .option("--device", "DEVICE", "usb[:SERIAL], /dev/ibscopeN or sim (default: the only one)",
              store(device_))
      .option("--flash", "FILE", "The flash of a simulated board, made if absent", store(flash_))
      .flag("--hold-button", "Hold that board's button, once it has started", hold_button_);
}

std::string UpdateTarget::flags() const {
  return printable(flash_.empty() ? "--device " + for_shell(controller_->name())
                                  : "--flash " + for_shell(flash_));
}

update::Controller& UpdateTarget::open(bool dry_run) {
  if (!flash_.empty() || lower_case(device_) == "sim") {
    if (flash_.empty()) throw InputError("a simulated board needs --flash FILE");
    if (!device_.empty() && lower_case(device_) != "sim")
      throw InputError("--flash is for the device sim");
    open_simulation(dry_run);
    return *controller_;
  }
  if (hold_button_) throw InputError("--hold-button is for the device sim");
  const std::string name = device_.empty() ? only_analyzer() : device_;
  if (usb::is_usb_name(name)) {
    controller_ = usb::open_controller(usb::open_port(name));
  } else if (name.find('/') == std::string::npos) {
    throw InputError(fmt::format("--device: {} is not usb, sim or /dev/ibscopeN", in_quotes(name)));
  } else {
    controller_ = update::open_card_controller(name);
  }
  if (!controller_) throw IoError(printable(name) + ": this is no card with a controller");
  return *controller_;
}

void UpdateTarget::open_simulation(bool dry_run) {
  const auto shipment = sim::Shipment::installed();
  board_ = std::make_shared<sim::UsbBoard>(
      shipment.controller(),
      dry_run ? shipment.copy_of_flash_in(flash_) : shipment.flash_in(flash_), sim::Setup{});
  board_->controller.power_up();
  const auto port = std::make_shared<sim::DirectPort>(*board_);
  port->reconnect();
  board_->controller.hold_button(hold_button_);
  controller_ = usb::open_controller(port);
}

}  // namespace ibscope::cli
