#include <cerrno>
#include <chrono>

#include "engine.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/update/controller.hpp"
#include "kernel_file.hpp"

namespace ibscope::update {
namespace {

// A card's controller, behind the driver's mailbox call.
class CardController final : public Controller {
 public:
  explicit CardController(const std::string& path) : Controller(path), file_(path) {}

  // Gives 0 or errno.
  int try_state(State& state) const {
    auto call = call_for(IBSCOPE_COMMAND_STATUS, 0, writable_bytes_of(state));
    const int error = file_.try_call(IBSCOPE_IOC_MAILBOX, call);
    return error == 0 && (call.outcome != 0 || call.length != sizeof state) ? EPROTO : error;
  }

  // It may be starting, or in a trial that is going to fail.
  State state() override {
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::seconds(kMostSecondsToRestart);
    State state{};
    while (const int error = try_state(state)) {
      const bool is_slow = error == ETIME || error == EAGAIN;
      if (!is_slow || std::chrono::steady_clock::now() > deadline) file_.fail(error);
    }
    return state;
  }

  ibscope_outcome send(ibscope_command command, std::uint32_t argument, Bytes data) override {
    auto call = call_for(command, argument, data);
    int error = file_.try_call(IBSCOPE_IOC_MAILBOX, call);
    // It was not sent, since the controller is still at an earlier one.
    if (error == EAGAIN) {
      state();
      error = file_.try_call(IBSCOPE_IOC_MAILBOX, call);
    }
    // It was sent. The mailbox is ours, so the last outcome is that of this command.
    if (error == ETIME) {
      call.outcome = state().outcome;
    } else if (error != 0) {
      file_.fail(error);
    }
    return call.outcome == 0 ? IBSCOPE_OUTCOME_OK : refusal_from(call.outcome);
  }

  State restart() override {
    if (send(IBSCOPE_COMMAND_RESTART, 0, {}) != IBSCOPE_OUTCOME_OK)
      throw IoError(printable(name()) + ": it refuses to restart");
    return state();
  }

  trigger::Capacity capacity() override { return device::capacity_of(file_.info()); }

 private:
  static ibscope_ioc_mailbox call_for(ibscope_command command, std::uint32_t argument, Bytes data) {
    return {.command = command,
            .argument = argument,
            .length = static_cast<std::uint32_t>(data.size()),
            .data = reinterpret_cast<std::uintptr_t>(data.data())};
  }

  device::KernelFile file_;
};

}  // namespace

std::unique_ptr<Controller> open_card_controller(const std::string& path) {
  auto controller = std::make_unique<CardController>(path);
  State state{};
  const int error = controller->try_state(state);
  // Other drivers refuse an unknown call with either of the last two.
  if (error == ENXIO || error == ENOTTY || error == EINVAL) return nullptr;
  return controller;
}

}  // namespace ibscope::update
