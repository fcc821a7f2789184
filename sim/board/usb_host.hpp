#pragma once

#include <cstdint>
#include <vector>

#include "board/controller_model.hpp"
#include "ibscope/usb/port.hpp"

namespace ibscope::sim {

// Requests of chapter 9.
enum : std::uint8_t {
  kSetAddress = 5,
  kGetDescriptor = 6,
  kGetConfiguration = 8,
  kSetConfiguration = 9,
  kGetInterface = 10,
  kSetInterface = 11
};
inline constexpr std::uint8_t kUsbAddress = 2;

// One transfer, which a host controller splits into transactions.
class UsbTransfer {
 public:
  enum class Result : std::uint8_t { kPending, kDone, kStalled, kNoAnswer, kBabble };

  // `data` is for a request to the device.
  static UsbTransfer control(std::uint8_t address, const usb::Request& request,
                             std::uint16_t length, Bytes data = {});
  static UsbTransfer bulk_in(std::uint8_t address, std::uint8_t endpoint, std::size_t length);

  // Makes transactions until the device says NAK, or the transfer is over.
  Result advance(ControllerModel& device);
  // Of the data stage, so far.
  [[nodiscard]] std::size_t moved() const { return to_host_ ? received.size() : sent_; }

  std::vector<std::uint8_t> received;

 private:
  enum class Stage : std::uint8_t { kSetup, kData, kStatus, kOver };

  [[nodiscard]] ControllerModel::Transaction next_transaction() const;
  // False if the device has sent more than it may.
  bool take(std::size_t packet_bytes, std::size_t full);

  std::uint8_t address_ = 0;
  std::uint8_t endpoint_ = 0;
  std::array<std::uint8_t, 8> setup_{};
  bool to_host_ = true;
  std::size_t length_ = 0;
  std::vector<std::uint8_t> to_send_;
  std::size_t sent_ = 0;
  Stage stage_ = Stage::kData;
};

}  // namespace ibscope::sim
