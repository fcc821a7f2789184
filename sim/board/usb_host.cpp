#include "board/usb_host.hpp"

#include <algorithm>

namespace ibscope::sim {

UsbTransfer UsbTransfer::control(std::uint8_t address, const usb::Request& request,
                                 std::uint16_t length, Bytes data) {
  UsbTransfer transfer;
  transfer.address_ = address;
  store_little(transfer.setup_.data(), request);
  store_little(&transfer.setup_[sizeof request], length);
  transfer.to_host_ = (request.type & usb::kToHost) != 0;
  transfer.length_ = transfer.to_host_ ? length : data.size();
  transfer.to_send_.assign(data.begin(), data.end());
  transfer.stage_ = Stage::kSetup;
  return transfer;
}

UsbTransfer UsbTransfer::bulk_in(std::uint8_t address, std::uint8_t endpoint, std::size_t length) {
  UsbTransfer transfer;
  transfer.address_ = address;
  transfer.endpoint_ = endpoint & 0xF;
  transfer.length_ = length;
  return transfer;
}

ControllerModel::Transaction UsbTransfer::next_transaction() const {
  if (stage_ == Stage::kSetup) return {address_, endpoint_, SOC_USB_TOKEN_SETUP, setup_};
  const bool data_came_in = to_host_ && length_ != 0;
  if (stage_ == Stage::kStatus)
    return {address_, endpoint_, data_came_in ? SOC_USB_TOKEN_OUT : SOC_USB_TOKEN_IN};
  if (to_host_) return {address_, endpoint_, SOC_USB_TOKEN_IN};
  const std::size_t bytes = std::min<std::size_t>(length_ - sent_, SOC_CONTROL_PACKET_BYTES);
  return {address_, endpoint_, SOC_USB_TOKEN_OUT, Bytes(to_send_).subspan(sent_, bytes)};
}

bool UsbTransfer::take(std::size_t packet_bytes, std::size_t full) {
  if (stage_ == Stage::kSetup) {
    stage_ = length_ != 0 ? Stage::kData : Stage::kStatus;
    return true;
  }
  if (stage_ == Stage::kStatus) {
    stage_ = Stage::kOver;
    return packet_bytes == 0;
  }
  sent_ += to_host_ ? 0 : packet_bytes;
  if (moved() == length_ || packet_bytes < full)
    stage_ = endpoint_ == 0 ? Stage::kStatus : Stage::kOver;
  return moved() <= length_ && packet_bytes <= full;
}

UsbTransfer::Result UsbTransfer::advance(ControllerModel& device) {
  const std::size_t full = endpoint_ == 0              ? SOC_CONTROL_PACKET_BYTES
                           : device.is_at_full_speed() ? SOC_FULL_SPEED_BULK_PACKET_BYTES
                                                       : SOC_BULK_PACKET_BYTES;
  while (stage_ != Stage::kOver) {
    const std::size_t before = received.size();
    const ControllerModel::Transaction transaction = next_transaction();
    const auto answer = device.transact(transaction, received);
    if (!answer) return Result::kNoAnswer;
    if (*answer != SOC_USB_ANSWER_ACK)
      return *answer == SOC_USB_ANSWER_NAK ? Result::kPending : Result::kStalled;
    if (take(transaction.out.size() + received.size() - before, full)) continue;
    received.resize(std::min(received.size(), length_));
    return Result::kBabble;
  }
  return Result::kDone;
}

}  // namespace ibscope::sim
