#pragma once

#include <libusb.h>

#include <memory>
#include <string>
#include <vector>

#include "ibscope/usb/port.hpp"

// What the files that call libusb share.
namespace ibscope::usb {

inline constexpr int kCaptureInterface = 0;
// A request waits while the controller checks a signature or hashes a whole slot.
inline constexpr unsigned kTimeoutMs = 60'000;

using Context = std::unique_ptr<libusb_context, void (*)(libusb_context*)>;
using Handle = std::unique_ptr<libusb_device_handle, void (*)(libusb_device_handle*)>;

struct Found {
  Listing listing;
  Handle handle;  // Null if it cannot be opened
};

// Null on a machine without USB.
Context make_context();
std::vector<Found> find_analyzers(libusb_context* context);
const char* cause_of(int error);

// Fills `data` from the bulk endpoint, with several transfers open. Gives 0 or libusb's error.
int receive_bulk(libusb_context* context, libusb_device_handle* handle,
                 std::span<std::uint8_t> data);

}  // namespace ibscope::usb
