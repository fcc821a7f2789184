#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/update/controller.hpp"
#include "libusb.hpp"

namespace ibscope::usb {
namespace {

using namespace std::chrono_literals;

Found choose(std::vector<Found> analyzers, const std::string& name) {
  const auto has_other_name = [wanted = lower_case(name)](const Found& found) {
    return wanted != "usb" && found.handle && found.listing.name != wanted;
  };
  std::erase_if(analyzers, has_other_name);
  if (analyzers.empty()) {
    throw IoError(fmt::format("{}: no such analyzer is plugged in; 'ibscope devices' lists them",
                              printable(name)));
  }
  const std::string error = analyzers.front().listing.error;
  std::erase_if(analyzers, [](const Found& found) { return !found.handle; });
  if (analyzers.empty()) throw IoError(fmt::format("{}: {}", printable(name), error));
  if (analyzers.size() > 1) {
    throw InputError(fmt::format("{} analyzers are plugged in; name one, as in --device {}",
                                 analyzers.size(), analyzers.front().listing.name));
  }
  return std::move(analyzers.front());
}

class LibusbPort final : public Port {
 public:
  explicit LibusbPort(const std::string& name)
      : context_(make_context()), device_(choose(find_analyzers(context_.get()), name)) {}

  [[nodiscard]] std::string name() const override { return device_.listing.name; }

  void claim() override {
    if (!claimed_) check(libusb_claim_interface(handle(), kCaptureInterface));
    claimed_ = true;
  }

  std::optional<std::size_t> control(const Request& request,
                                     std::span<std::uint8_t> data) override {
    const int result = libusb_control_transfer(handle(), request.type, request.request,
                                               request.value, request.index, data.data(),
                                               static_cast<std::uint16_t>(data.size()), kTimeoutMs);
    return result == LIBUSB_ERROR_PIPE ? std::nullopt : std::optional<std::size_t>(check(result));
  }

  void receive(std::span<std::uint8_t> data) override {
    check(receive_bulk(context_.get(), handle(), data));
  }

  void pause() override { std::this_thread::sleep_for(pause_time()); }
  [[nodiscard]] std::chrono::microseconds pause_time() const override { return 2ms; }

  // It comes back under another address. A new context sees it even where there is no udev.
  void reconnect() override {
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::seconds(update::kMostSecondsToRestart);
    while (std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(200ms);
      Context context = make_context();
      for (Found& found : find_analyzers(context.get())) {
        if (found.listing.name != name() || found.listing.place == device_.listing.place) continue;
        device_ = std::move(found);
        context_.swap(context);
        claimed_ = false;
        return;
      }
    }
    throw IoError(
        fmt::format("{}: it has not come back after {} s", name(), update::kMostSecondsToRestart));
  }

 private:
  [[nodiscard]] libusb_device_handle* handle() const { return device_.handle.get(); }

  int check(int result) const {
    if (result < 0) throw IoError(fmt::format("{}: {}", name(), cause_of(result)));
    return result;
  }

  Context context_;
  Found device_;
  bool claimed_ = false;
};

}  // namespace

std::shared_ptr<Port> open_port(const std::string& name) {
  return std::make_shared<LibusbPort>(name);
}

}  // namespace ibscope::usb
