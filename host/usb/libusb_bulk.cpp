#include <algorithm>
#include <array>
#include <new>

#include "libusb.hpp"

namespace ibscope::usb {
namespace {

// With so many open, the host controller has the next one ready when one ends.
constexpr std::size_t kOpenTransfers = 4;
constexpr std::size_t kTransferBytes = 64 << 10;

int error_of(const libusb_transfer& transfer) {
  switch (transfer.status) {
    case LIBUSB_TRANSFER_COMPLETED:
      return transfer.actual_length == transfer.length ? 0 : LIBUSB_ERROR_IO;
    case LIBUSB_TRANSFER_NO_DEVICE:
      return LIBUSB_ERROR_NO_DEVICE;
    case LIBUSB_TRANSFER_TIMED_OUT:
      return LIBUSB_ERROR_TIMEOUT;
    default:
      return LIBUSB_ERROR_IO;
  }
}

class BulkRead {
 public:
  BulkRead(libusb_device_handle* handle, std::span<std::uint8_t> data)
      : handle_(handle), unasked_(data) {
    for (libusb_transfer*& transfer : transfers_) transfer = libusb_alloc_transfer(0);
  }
  BulkRead(const BulkRead&) = delete;
  BulkRead& operator=(const BulkRead&) = delete;
  ~BulkRead() { std::ranges::for_each(transfers_, libusb_free_transfer); }

  // No transfer is open when it returns, since each points into the caller's memory.
  int run(libusb_context* context) {
    if (std::ranges::count(transfers_, nullptr) != 0) throw std::bad_alloc();
    for (libusb_transfer* transfer : transfers_) submit(*transfer);
    while (open_ != 0) libusb_handle_events(context);
    return error_;
  }

 private:
  static void LIBUSB_CALL finished(libusb_transfer* transfer) {
    auto& self = *static_cast<BulkRead*>(transfer->user_data);
    --self.open_;
    self.note(error_of(*transfer));
    self.submit(*transfer);
  }

  void submit(libusb_transfer& transfer) {
    const std::size_t bytes = std::min(unasked_.size(), kTransferBytes);
    if (bytes == 0 || error_ != 0) return;
    libusb_fill_bulk_transfer(&transfer, handle_, kBulkEndpoint, unasked_.data(),
                              static_cast<int>(bytes), finished, this, kTimeoutMs);
    unasked_ = unasked_.subspan(bytes);
    const int error = libusb_submit_transfer(&transfer);
    open_ += error == 0;
    note(error);
  }

  void note(int error) {
    if (error == 0 || error_ != 0) return;
    error_ = error;
    for (libusb_transfer* transfer : transfers_) {
      if (transfer->dev_handle != nullptr) libusb_cancel_transfer(transfer);
    }
  }

  libusb_device_handle* handle_;
  std::span<std::uint8_t> unasked_;
  std::array<libusb_transfer*, kOpenTransfers> transfers_{};
  int open_ = 0;
  int error_ = 0;
};

}  // namespace

int receive_bulk(libusb_context* context, libusb_device_handle* handle,
                 std::span<std::uint8_t> data) {
  return BulkRead(handle, data).run(context);
}

}  // namespace ibscope::usb
