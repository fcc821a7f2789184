#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ibscope::usb {

inline constexpr std::uint8_t kToHost = 0x80;
inline constexpr std::uint8_t kVendor = 0x40;
inline constexpr std::uint8_t kBulkEndpoint = kToHost | 1;

// A control transfer's first packet, without the length.
struct Request {
  std::uint8_t type;
  std::uint8_t request;
  std::uint16_t value = 0;
  std::uint16_t index = 0;
};

// The USB transfers to one analyzer. A device that is gone or silent throws IoError.
class Port {
 public:
  virtual ~Port() = default;

  // As --device takes it.
  [[nodiscard]] virtual std::string name() const = 0;
  // Keeps other programs from capturing and updating, until the port is closed.
  virtual void claim() = 0;
  // The bytes that were moved, or nothing for a stall.
  virtual std::optional<std::size_t> control(const Request& request,
                                             std::span<std::uint8_t> data) = 0;
  // Fills all of it from the bulk endpoint.
  virtual void receive(std::span<std::uint8_t> data) = 0;
  // Lets a moment pass.
  virtual void pause() = 0;
  // Its length. 0 if the analyzer is simulated, and its time passes only in pause().
  [[nodiscard]] virtual std::chrono::microseconds pause_time() const { return {}; }
  // For an analyzer that is restarting: waits until it has left the bus and come back.
  virtual void reconnect() = 0;
};

// An analyzer on the bus.
struct Listing {
  std::string name;   // usb:SERIAL, or usb if it cannot be opened
  std::string place;  // As lsusb gives it
  std::string error;  // Why it cannot be opened
  bool in_use = false;
};

// Whether it is "usb" or "usb:SERIAL", in any letter case.
bool is_usb_name(const std::string& name);
std::vector<Listing> list_analyzers();
// Through libusb. Plain "usb" needs there to be only one.
std::shared_ptr<Port> open_port(const std::string& name);

}  // namespace ibscope::usb
