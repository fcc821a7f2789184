#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "board/usb_host.hpp"
#include "qemu/socket.hpp"

struct usbredirparser;

namespace ibscope::sim {

// Shows a controller to QEMU's usb-redir. QEMU leaves the bus reset and the address to this side,
// and wants to be told the descriptors; all else is the guest's own requests.
class UsbRedirect {
 public:
  explicit UsbRedirect(ControllerModel& device);

  // Takes what QEMU has sent.
  void receive();
  // Follows the device on and off the bus, and moves transfers on as far as it lets them.
  void advance();
  [[nodiscard]] bool wants_to_send() const;
  void plug(bool in) { plugged_ = in; }
  // Whether the guest has used the bus yet.
  [[nodiscard]] bool has_host() const { return has_host_; }

  Socket socket;

 private:
  using Done = std::function<void(std::uint8_t status, UsbTransfer& transfer)>;
  struct Job {
    std::uint64_t id;
    UsbTransfer transfer;
    Done done;
    bool is_addressing = false;
  };
  friend struct RedirectHandlers;

  void request(std::uint64_t id, const usb::Request& request, std::uint16_t length, Bytes data,
               Done done);
  void reset_bus();
  void read_descriptors();
  void announce(Bytes device, Bytes configuration);
  void advance(std::deque<Job>& queue);
  void cancel(std::uint64_t id);

  ControllerModel& device_;
  std::unique_ptr<usbredirparser, void (*)(usbredirparser*)> parser_;
  std::deque<Job> control_;
  std::deque<Job> bulk_;
  std::uint64_t attachment_ = 0;
  std::uint64_t settled_cycle_ = 0;
  bool reset_wanted_ = false;
  bool announced_ = false;
  bool plugged_ = true;
  bool has_host_ = false;
};

}  // namespace ibscope::sim
