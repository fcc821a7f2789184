#include "update/target.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "board/shipment.hpp"
#include "board/usb_board.hpp"
#include "capture/devices.hpp"
#include "ibscope/usb/analyzer.hpp"
#include "updates/new_folder.hpp"

namespace ibscope::cli {
namespace {

bool is_word(const std::string& text, std::string_view word) { return lower_case(text) == word; }

std::vector<std::string> plugged_in() {
  std::vector<std::string> names;
  for (const capture::DeviceEntry& device : capture::find_analyzers()) names.push_back(device.name);
  if (names.empty()) throw IoError("no analyzer is plugged in; --flash FILE gives a simulated one");
  return names;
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

bool UpdateTarget::has_controller() {
  if (controller_) return true;
  if (!simulated_.flash.empty()) {
    open_simulation();
  } else if (usb::is_usb_name(name_)) {
    controller_ = usb::open_controller(usb::open_port(name_));
  } else {
    controller_ = update::open_card_controller(name_);
  }
  if (controller_) name_ = controller_->name();
  return controller_ != nullptr;
}

update::Controller& UpdateTarget::controller() {
  if (!has_controller()) throw IoError(printable(name_) + ": this is no card with a controller");
  return *controller_;
}

void UpdateTarget::close() {
  if (!board_) controller_.reset();
}

std::string UpdateTarget::flags() const {
  return printable(simulated_.flash.empty() ? "--device " + for_shell(name_)
                                            : "--flash " + for_shell(simulated_.flash));
}

std::string UpdateTarget::configuration_bytes() const {
  return board_ ? board_->controller.engine_image() : "";
}

void UpdateTarget::open_simulation() {
  const auto shipment = sim::Shipment::installed();
  const std::string& flash = simulated_.flash;
  if (std::error_code unknown;
      simulated_.keeps_flash && flash != "-" && !std::filesystem::exists(flash, unknown))
    report(printable(flash) + " does not exist yet, so this is a new board");
  board_ = std::make_shared<sim::UsbBoard>(
      shipment.controller(flash, 0),
      simulated_.keeps_flash ? shipment.flash_in(flash) : shipment.copy_of_flash_in(flash),
      sim::Setup{});
  board_->controller.power_up();
  const auto port = std::make_shared<sim::DirectPort>(*board_, name_);
  port->reconnect();
  board_->controller.hold_button(simulated_.hold_button);
  controller_ = usb::open_controller(port);
}

void TargetFlags::add_to(Command& command) {
  command
      .repeated("--device", "DEVICE",
                "usb[:SERIAL], /dev/ibscopeN, sim or all (default: the only one)",
                [this](const auto& text) { devices_.push_back(text); })
      .repeated("--flash", "FILE", "The flash of a simulated board, made if absent",
                [this](const auto& text) { flashes_.push_back(text); })
      .flag("--hold-button", "Hold that board's button, once it has started", hold_button_)
      .option("--save-bitstream", "FILE", "Save what that board's FPGA was last loaded with",
              store(bitstream_));
}

bool TargetFlags::name_a_fleet() const {
  return devices_.size() > 1 || flashes_.size() > 1 ||
         (devices_.size() == 1 && is_word(devices_.front(), "all"));
}

std::vector<UpdateTarget> TargetFlags::targets(bool dry_run) const {
  if (flashes_.empty() && hold_button_) throw InputError("--hold-button is for the device sim");
  if (flashes_.size() != 1 && !bitstream_.empty())
    throw InputError("--save-bitstream is for one simulated board");
  std::vector<UpdateTarget> found;
  std::set<std::string> taken;
  // One board may have several names.
  const auto add = [&](const std::string& name, const SimulatedBoard& simulated = {}) {
    std::error_code unknown;
    const std::string& path = simulated.flash.empty() ? name : simulated.flash;
    if (taken
            .insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown),
                                                      unknown))
            .second)
      found.emplace_back(name, simulated);
  };
  for (const std::string& flash : flashes_)
    add(name_a_fleet() ? "sim:" + flash : "sim", {flash, hold_button_, !dry_run});
  for (const std::string& device : devices_) {
    if (!flashes_.empty()) {
      if (!is_word(device, "sim")) throw InputError("--flash is for the device sim");
    } else if (is_word(device, "all")) {
      for (const std::string& name : plugged_in()) add(name);
    } else if (is_word(device, "sim")) {
      throw InputError("a simulated board needs --flash FILE");
    } else if (usb::is_usb_name(device)) {
      const std::vector<usb::Listing> all = usb::list_analyzers();
      add(is_word(device, "usb") && all.size() == 1 ? all.front().name : lower_case(device));
    } else if (device.find('/') != std::string::npos) {
      add(device);
    } else {
      throw InputError(
          fmt::format("--device: {} is not usb, sim, all or /dev/ibscopeN", in_quotes(device)));
    }
  }
  if (!found.empty()) return found;
  const std::vector<std::string> names = plugged_in();
  if (names.size() > 1)
    throw InputError(fmt::format("choose with --device: {}, or all", fmt::join(names, ", ")));
  add(names.front());
  return found;
}

void TargetFlags::save_bitstream(const std::vector<UpdateTarget>& targets) const {
  if (!bitstream_.empty())
    updates::write_new_file(bitstream_, targets.front().configuration_bytes());
}

}  // namespace ibscope::cli
