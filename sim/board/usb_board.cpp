#include "board/usb_board.hpp"

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/update/controller.hpp"

namespace ibscope::sim {
namespace {

using Result = UsbTransfer::Result;

constexpr std::uint64_t kMostTicksToAnswer = 60 * SOC_TICK_HZ;
constexpr int kMomentsPerPause = 100;

}  // namespace

bool DirectPort::run_until(const std::function<bool()>& condition, std::uint64_t most_ticks) {
  ControllerModel& controller = board_.controller;
  const std::uint64_t last_tick = controller.ticks() + most_ticks;
  while (!condition()) {
    if (!controller.has_power() || controller.ticks() >= last_tick) return false;
    controller.idle() ? controller.skip_to_tick() : controller.run_a_moment();
  }
  return true;
}

Result DirectPort::complete(UsbTransfer& transfer) {
  Result result = Result::kPending;
  const auto is_over = [&] {
    const bool is_there = board_.controller.usb_attachment() == attachment_;
    result = is_there ? transfer.advance(board_.controller) : Result::kNoAnswer;
    return result != Result::kPending;
  };
  return run_until(is_over, kMostTicksToAnswer) ? result : Result::kNoAnswer;
}

void DirectPort::expect_answer(Result result) const {
  if (result != Result::kDone)
    throw IoError(name() + ": the analyzer has left the bus, or does not answer");
}

std::optional<std::size_t> DirectPort::control(const usb::Request& request,
                                               std::span<std::uint8_t> data) {
  auto transfer =
      UsbTransfer::control(kUsbAddress, request, static_cast<std::uint16_t>(data.size()), data);
  const Result result = complete(transfer);
  if (result == Result::kStalled) return std::nullopt;
  expect_answer(result);
  std::ranges::copy(transfer.received, data.begin());
  return transfer.moved();
}

void DirectPort::receive(std::span<std::uint8_t> data) {
  auto transfer = UsbTransfer::bulk_in(kUsbAddress, usb::kBulkEndpoint, data.size());
  const Result result = complete(transfer);
  expect_answer(transfer.moved() == data.size() ? result : Result::kNoAnswer);
  std::ranges::copy(transfer.received, data.begin());
}

void DirectPort::pause() {
  for (int i = 0; i < kMomentsPerPause && board_.fpga.awake(); ++i) board_.fpga.run_a_moment();
  board_.controller.skip_to_tick();
}

// After a reset and after a new address, a host leaves a device some time.
bool DirectPort::enumerate() {
  const auto settle = [this] { run_until([this] { return board_.controller.idle(); }, 1); };
  const auto request = [this](std::uint8_t address, std::uint8_t what, std::uint16_t value) {
    auto transfer = UsbTransfer::control(address, {0, what, value}, 0);
    return complete(transfer) == Result::kDone;
  };
  board_.controller.reset_usb();
  settle();
  if (!request(0, kSetAddress, kUsbAddress)) return false;
  settle();
  return request(kUsbAddress, kSetConfiguration, 1);
}

void DirectPort::reconnect() {
  const auto is_back = [this] {
    const std::uint64_t now = board_.controller.usb_attachment();
    return now != 0 && std::exchange(attachment_, now) != now && enumerate();
  };
  if (!run_until(is_back, std::uint64_t{update::kMostSecondsToRestart} * SOC_TICK_HZ))
    throw IoError(name() + ": the analyzer does not appear on the bus");
}

}  // namespace ibscope::sim
