#include "commands.hpp"

#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "ibscope/usb/analyzer.hpp"

namespace ibscope::usb {
namespace {

Request request_for(ibscope_command command, std::uint32_t argument) {
  return {static_cast<std::uint8_t>(kVendor | (command >= IBSCOPE_FIRST_QUERY ? kToHost : 0)),
          static_cast<std::uint8_t>(command), static_cast<std::uint16_t>(argument),
          static_cast<std::uint16_t>(argument >> 16)};
}

class UsbController final : public update::Controller {
 public:
  explicit UsbController(const std::shared_ptr<Port>& port)
      : Controller(port->name()), port_(port) {}

  update::State state() override { return state_of(*port_); }

  ibscope_outcome send(ibscope_command command, std::uint32_t argument, Bytes data) override {
    port_->claim();
    return usb::send(*port_, command, argument, data);
  }

  update::State restart() override {
    if (send(IBSCOPE_COMMAND_RESTART, 0, {}) != IBSCOPE_OUTCOME_OK)
      throw IoError(name() + ": it refuses to restart");
    port_->reconnect();
    return state();
  }

  trigger::Capacity capacity() override { return open_device(port_)->info().capacity; }

 private:
  std::shared_ptr<Port> port_;
};

}  // namespace

ibscope_outcome send(Port& port, ibscope_command command, std::uint32_t argument, Bytes data) {
  std::vector<std::uint8_t> copy(data.begin(), data.end());
  if (port.control(request_for(command, argument), copy)) return IBSCOPE_OUTCOME_OK;
  return update::refusal_from(state_of(port).outcome);
}

void ask(Port& port, ibscope_command command, std::uint32_t argument,
         std::span<std::uint8_t> answer) {
  if (port.control(request_for(command, argument), answer) == answer.size()) return;
  throw IoError(fmt::format("{}: it does not answer request {:#x} as an analyzer does", port.name(),
                            static_cast<unsigned>(command)));
}

update::State state_of(Port& port) {
  update::State state{};
  ask(port, IBSCOPE_COMMAND_STATUS, 0, writable_bytes_of(state));
  return state;
}

std::unique_ptr<update::Controller> open_controller(const std::shared_ptr<Port>& port) {
  return std::make_unique<UsbController>(port);
}

}  // namespace ibscope::usb
