#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "ibscope/hw.hpp"
#include "ibscope/text.hpp"
#include "libusb.hpp"

namespace ibscope::usb {
namespace {

// Gives 0 or libusb's error.
int read_string(libusb_device_handle* handle, std::uint8_t index, std::string& text) {
  constexpr std::uint16_t kUsEnglish = 0x0409;
  std::array<std::uint8_t, 255> units{};
  const int bytes =
      libusb_control_transfer(handle, kToHost, LIBUSB_REQUEST_GET_DESCRIPTOR,
                              static_cast<std::uint16_t>(LIBUSB_DT_STRING << 8 | index), kUsEnglish,
                              units.data(), units.size(), kTimeoutMs);
  for (int at = 2; at < bytes; at += 2) text += static_cast<char>(units[at]);
  return std::min(bytes, 0);
}

// A program's claim shows as a driver. Trying to claim it could make that program's claim fail.
bool is_claimed(libusb_device* device) {
  std::array<std::uint8_t, 7> ports{};
  const int depth = std::max(libusb_get_port_numbers(device, ports.data(), ports.size()), 0);
  std::error_code absent;
  return std::filesystem::exists(
      fmt::format("/sys/bus/usb/devices/{}-{}:1.{}/driver", libusb_get_bus_number(device),
                  fmt::join(std::span(ports).first(depth), "."), kCaptureInterface),
      absent);
}

}  // namespace

Context make_context() {
  libusb_context* context = nullptr;
  return {libusb_init(&context) == 0 ? context : nullptr, libusb_exit};
}

const char* cause_of(int error) {
  switch (error) {
    case LIBUSB_ERROR_NO_DEVICE:
      return "the analyzer was unplugged";
    case LIBUSB_ERROR_IO:
      return "a USB transfer failed; the analyzer was unplugged or has restarted";
    case LIBUSB_ERROR_ACCESS:
      return "permission denied; members of the group ibscope may use it";
    case LIBUSB_ERROR_BUSY:
      return "another program is using it";
    case LIBUSB_ERROR_TIMEOUT:
      return "the analyzer does not answer";
    default:
      return libusb_strerror(error);
  }
}

std::vector<Found> find_analyzers(libusb_context* context) {
  std::vector<Found> analyzers;
  libusb_device** devices = nullptr;
  const ssize_t count = context != nullptr ? libusb_get_device_list(context, &devices) : 0;
  for (ssize_t i = 0; i < count; ++i) {
    libusb_device_descriptor descriptor{};
    if (libusb_get_device_descriptor(devices[i], &descriptor) != 0 ||
        descriptor.idVendor != hw::kUsbVendor || descriptor.idProduct != hw::kUsbProduct) {
      continue;
    }
    libusb_device_handle* handle = nullptr;
    int error = libusb_open(devices[i], &handle);
    Found found{{"usb", fmt::format("bus {:03} device {:03}", libusb_get_bus_number(devices[i]),
                                    libusb_get_device_address(devices[i]))},
                {handle, libusb_close}};
    std::string maker;
    std::string serial;
    if (error == 0) error = read_string(handle, descriptor.iManufacturer, maker);
    // Other makers' prototypes have the same placeholder ID.
    if (error == LIBUSB_ERROR_PIPE || (error == 0 && maker != "ibscope")) continue;
    if (error == 0) error = read_string(handle, descriptor.iSerialNumber, serial);
    if (error == 0) {
      found.listing.name += ":" + lower_case(printable(serial));
      found.listing.in_use = is_claimed(devices[i]);
    } else {
      found.listing.error = cause_of(error);
      found.handle.reset();
    }
    analyzers.push_back(std::move(found));
  }
  if (devices != nullptr) libusb_free_device_list(devices, 1);
  return analyzers;
}

bool is_usb_name(const std::string& name) {
  return lower_case(name) == "usb" || lower_case(name).starts_with("usb:");
}

std::vector<Listing> list_analyzers() {
  const Context context = make_context();
  std::vector<Listing> listings;
  for (const Found& found : find_analyzers(context.get())) listings.push_back(found.listing);
  return listings;
}

}  // namespace ibscope::usb
