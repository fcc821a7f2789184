#include "qemu/bridge.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "board/shipment.hpp"
#include "front_end.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "qemu/pci_proxy.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kFirstSlot = 0x10;
constexpr int kCannotRun = 127;

// A program that is killed if we fail or are killed ourselves.
class Child {
 public:
  explicit Child(std::vector<std::string>& command) {
    std::vector<char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(), [](auto& word) { return word.data(); });
    id_ = fork();
    if (id_ < 0) throw IoError(fmt::format("cannot start QEMU: {}", std::strerror(errno)));
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(arguments[0], arguments.data());
    fmt::print(stderr, "ibscope: {}: {}\n", printable(command[0]), std::strerror(errno));
    _exit(kCannotRun);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    wait();
  }

  int wait() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

 private:
  pid_t id_;
};

}  // namespace

Bridge::Bridge(const BridgeOptions& options)
    : iommu_(options.iommu), slots_(options.usb ? 0 : options.cards) {
  Setup setup = options.setup;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto function = static_cast<std::uint8_t>((kFirstSlot + i) << 3);
    slots_[i].card = std::make_unique<Card>(setup, bus_, function, iommu_);
    setup.bench.waves.clear();
  }
  if (!options.usb && options.flash.empty()) return;
  const Shipment shipment = Shipment::installed();
  // A new board comes with the BusEngine that its link needs.
  const std::string busengine = image_for(open_source(setup, {setup.protocol})->traffic.front_end);
  if (options.usb) {
    usb_board_ = std::make_unique<UsbBoard>(shipment.controller(),
                                            shipment.flash_in(options.flash, busengine), setup);
    controller_ = &usb_board_->controller;
    usb_ = std::make_unique<UsbRedirect>(*controller_);
  } else {
    card_flash_ = shipment.flash_in(options.flash, busengine);
    controller_ = &card(0).add_controller(shipment.controller(), card_flash_);
  }
  controller_->hold_button(options.hold_button);
  controller_->power_up();
}

Card& Bridge::card(std::size_t number) {
  if (number >= slots_.size()) throw InputError("there is no card with --usb");
  return *slots_[number].card;
}

ControllerModel& Bridge::controller() {
  if (controller_ == nullptr) throw InputError("there is no controller without --usb or --flash");
  return *controller_;
}

NorFlash& Bridge::flash() {
  controller();
  return usb_board_ ? usb_board_->flash : card_flash_;
}

UsbRedirect& Bridge::usb() {
  if (!usb_) throw InputError("there is no USB cable without --usb");
  return *usb_;
}

// While it sleeps, its time follows the wall clock. That starts only once the guest is there, so
// that a slow boot does not use up a trial.
int Bridge::run_controller() {
  using namespace std::chrono_literals;
  constexpr auto kTick = 1000ms / SOC_TICK_HZ;
  if (controller_ == nullptr) return -1;
  const auto now = std::chrono::steady_clock::now();
  const bool waits_for_guest = usb_ ? controller_->usb_attachment() != 0 && !usb_->has_host()
                                    : !card(0).has_host() && controller_->leds() != 0;
  if (!controller_->idle()) {
    controller_->run_a_moment();
  } else if (now >= next_tick_ && !waits_for_guest) {
    next_tick_ = now + kTick;
    controller_->skip_to_tick();
  }
  if (usb_) usb_->advance();
  if (usb_board_ && usb_board_->fpga.awake()) {
    usb_board_->fpga.run_a_moment();
    return 0;
  }
  return controller_->idle() ? static_cast<int>(kTick.count()) : 0;
}

void Bridge::add_devices(std::vector<std::string>& command) const {
  const auto add = [&command](const char* flag, const std::string& value) {
    command.insert(command.end(), {flag, value});
  };
  // An MSI goes straight to the APIC, so it cannot be remapped.
  if (iommu_) add("-device", "intel-iommu,intremap=off");
  add("-chardev", fmt::format("socket,id=ibscope-control,fd={}", control_.theirs()));
  add("-chardev", fmt::format("socket,id=ibscope-bus,fd={}", bus_.socket.theirs()));
  add("-object", "qtest,id=ibscope-qtest,chardev=ibscope-bus,log=/dev/null");
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    add("-device", fmt::format("x-pci-proxy-dev,id=ibscope{},addr={:#x},fd={}", i, kFirstSlot + i,
                               slots_[i].socket.theirs()));
  }
  if (!usb_) return;
  add("-device", "qemu-xhci,id=ibscope-xhci");
  add("-chardev", fmt::format("socket,id=ibscope-usb,fd={}", usb_->socket.theirs()));
  add("-device", "usb-redir,bus=ibscope-xhci.0,chardev=ibscope-usb");
}

void Bridge::serve(const Control& control) {
  std::vector<pollfd> sockets{{bus_.socket.ours(), POLLIN}, {control_.ours(), POLLIN}};
  for (const Slot& slot : slots_) sockets.push_back({slot.socket.ours(), POLLIN});
  if (usb_) sockets.push_back({usb_->socket.ours(), POLLIN});
  while (true) {
    const int wait_ms = run_controller();
    const bool awake =
        std::ranges::any_of(slots_, [](auto& slot) { return slot.card->fpga.awake(); });
    if (usb_) sockets.back().events = usb_->wants_to_send() ? POLLIN | POLLOUT : POLLIN;
    if (poll(sockets.data(), sockets.size(), awake ? 0 : wait_ms) < 0) continue;
    if (usb_ && sockets.back().revents != 0) usb_->receive();
    if (sockets[0].revents != 0) bus_.collect_answers(false);
    if (sockets[1].revents != 0) {
      while (const auto line = control_.receive_line(false)) control_.send(control(*line) + "\n");
    }
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      Card& card = *slots_[i].card;
      if (sockets[2 + i].revents != 0) {
        serve_proxy_message(slots_[i].socket, card);
      } else if (card.fpga.awake()) {
        card.run_a_moment();
      }
    }
  }
}

int Bridge::run(std::vector<std::string> command, const Control& control) {
  add_devices(command);
  Child qemu(command);
  bus_.socket.close_theirs();
  control_.close_theirs();
  for (Slot& slot : slots_) slot.socket.close_theirs();
  if (usb_) usb_->socket.close_theirs();
  try {
    serve(control);
  } catch (const QemuGone&) {
    return qemu.wait();
  }
}

}  // namespace ibscope::sim
