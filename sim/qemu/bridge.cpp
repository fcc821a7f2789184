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
    : iommu_(options.iommu),
      root_ports_(options.root_ports),
      usb_analyzers_(options.usb_analyzers) {
  // Our walk of the IOMMU's tables knows only the first bus.
  if (iommu_ && root_ports_) throw InputError("give --iommu or --root-ports, not both");
  const std::size_t count = options.usb_analyzers + options.cards;
  if (options.flashes.size() > count) {
    throw InputError(fmt::format("--flash: {} files are too many for {} analyzers",
                                 options.flashes.size(), count));
  }
  for (Setup setup = options.setup; analyzers_.size() < count; setup.bench.waves.clear())
    add_analyzer(options, setup);
}

void Bridge::add_analyzer(const BridgeOptions& options, const Setup& setup) {
  const std::size_t number = analyzers_.size();
  const std::string flash = number < options.flashes.size() ? options.flashes[number] : "";
  Analyzer& one = analyzers_.emplace_back();
  if (number >= usb_analyzers_) {
    const auto function = static_cast<std::uint8_t>((kFirstSlot + number - usb_analyzers_) << 3);
    one.card_socket.emplace();
    one.card = std::make_unique<Card>(setup, bus_, function, iommu_);
    if (flash.empty()) return;
  }
  const Shipment shipment = Shipment::installed();
  ControllerOptions controller = shipment.controller(flash, static_cast<std::uint32_t>(number + 1));
  controller.full_speed = options.usb_full_speed;
  // A new board comes with the BusEngine that its link needs.
  NorFlash chip =
      shipment.flash_in(flash, image_for(open_source(setup, {setup.protocol})->traffic.front_end));
  if (one.card) {
    one.card_flash = std::move(chip);
    one.controller = &one.card->add_controller(controller, one.card_flash);
  } else {
    one.usb_board = std::make_unique<UsbBoard>(controller, std::move(chip), setup);
    one.controller = &one.usb_board->controller;
    one.usb = std::make_unique<UsbRedirect>(*one.controller);
  }
  one.controller->hold_button(options.hold_button);
  one.controller->power_up();
}

Fpga& Bridge::fpga(std::size_t number) {
  return analyzers_[number].card ? card(number).fpga : analyzers_[number].usb_board->fpga;
}

Card& Bridge::card(std::size_t number) {
  if (!analyzers_[number].card) throw InputError("that is a USB analyzer, and no card");
  return *analyzers_[number].card;
}

ControllerModel& Bridge::controller(std::size_t number) {
  if (analyzers_[number].controller == nullptr)
    throw InputError("there is no controller without --usb or --flash");
  return *analyzers_[number].controller;
}

NorFlash& Bridge::flash(std::size_t number) {
  controller(number);
  return analyzers_[number].card ? analyzers_[number].card_flash
                                 : analyzers_[number].usb_board->flash;
}

UsbRedirect& Bridge::usb(std::size_t number) {
  if (!analyzers_[number].usb) throw InputError("that is a card, and has no USB cable");
  return *analyzers_[number].usb;
}

// While it sleeps, its time follows the wall clock. That starts only once the guest is there, so
// that a slow boot does not use up a trial.
int Bridge::Analyzer::run_controller() {
  using namespace std::chrono_literals;
  constexpr auto kTick = 1000ms / SOC_TICK_HZ;
  if (controller == nullptr) return -1;
  const auto now = std::chrono::steady_clock::now();
  const bool waits_for_guest = usb ? controller->usb_attachment() != 0 && !usb->has_host()
                                   : !card->has_host() && controller->leds() != 0;
  if (!controller->idle()) {
    controller->run_a_moment();
  } else if (now >= next_tick && !waits_for_guest) {
    next_tick = now + kTick;
    controller->skip_to_tick();
  }
  if (usb) usb->advance();
  if (usb_board && usb_board->fpga.awake()) {
    usb_board->fpga.run_a_moment();
    return 0;
  }
  return controller->idle() ? static_cast<int>(kTick.count()) : 0;
}

void Bridge::add_devices(std::vector<std::string>& command) {
  const auto add = [&command](const char* flag, const std::string& value) {
    command.insert(command.end(), {flag, value});
  };
  // An MSI goes straight to the APIC, so it cannot be remapped.
  if (iommu_) add("-device", "intel-iommu,intremap=off");
  add("-chardev", fmt::format("socket,id=ibscope-control,fd={}", control_.theirs()));
  add("-chardev", fmt::format("socket,id=ibscope-bus,fd={}", bus_.socket.theirs()));
  add("-object", "qtest,id=ibscope-qtest,chardev=ibscope-bus,log=/dev/null");
  for (std::size_t card = 0; usb_analyzers_ + card < analyzers(); ++card) {
    std::string place = fmt::format("addr={:#x}", kFirstSlot + card);
    if (root_ports_) {
      add("-device",
          fmt::format("pcie-root-port,id=ibscope-port{0},chassis={0},{1}", card + 1, place));
      place = fmt::format("bus=ibscope-port{}", card + 1);
    }
    add("-device", fmt::format("x-pci-proxy-dev,id=ibscope{},{},fd={}", card, place,
                               analyzers_[usb_analyzers_ + card].socket().theirs()));
  }
  if (usb_analyzers_ == 0) return;
  add("-device", fmt::format("qemu-xhci,id=ibscope-xhci,p2={0},p3={0}", usb_analyzers_));
  for (std::size_t i = 0; i < usb_analyzers_; ++i) {
    add("-chardev",
        fmt::format("socket,id=ibscope-usb{},fd={}", i, analyzers_[i].socket().theirs()));
    add("-device",
        fmt::format("usb-redir,bus=ibscope-xhci.0,port={},chardev=ibscope-usb{}", i + 1, i));
  }
}

void Bridge::serve(const Control& control) {
  constexpr std::size_t kOwnSockets = 2;
  std::vector<pollfd> sockets{{bus_.socket.ours(), POLLIN}, {control_.ours(), POLLIN}};
  for (Analyzer& one : analyzers_) sockets.push_back({one.socket().ours(), POLLIN});
  while (true) {
    int wait_ms = -1;
    for (std::size_t i = 0; i < analyzers(); ++i) {
      Analyzer& one = analyzers_[i];
      const int wanted_ms = one.run_controller();
      if (wanted_ms >= 0 && wait_ms != 0) wait_ms = wanted_ms;
      if (one.card && one.card->fpga.awake()) wait_ms = 0;
      sockets[kOwnSockets + i].events =
          one.usb && one.usb->wants_to_send() ? POLLIN | POLLOUT : POLLIN;
    }
    if (poll(sockets.data(), sockets.size(), wait_ms) < 0) continue;
    if (sockets[0].revents != 0) bus_.collect_answers(false);
    if (sockets[1].revents != 0) {
      while (const auto line = control_.receive_line(false)) control_.send(control(*line) + "\n");
    }
    for (std::size_t i = 0; i < analyzers(); ++i) {
      Analyzer& one = analyzers_[i];
      if (sockets[kOwnSockets + i].revents != 0) {
        one.usb ? one.usb->receive() : serve_proxy_message(one.socket(), *one.card);
      } else if (one.card && one.card->fpga.awake()) {
        one.card->run_a_moment();
      }
    }
  }
}

int Bridge::run(std::vector<std::string> command, const Control& control) {
  add_devices(command);
  Child qemu(command);
  bus_.socket.close_theirs();
  control_.close_theirs();
  for (Analyzer& one : analyzers_) one.socket().close_theirs();
  try {
    serve(control);
  } catch (const QemuGone&) {
    return qemu.wait();
  }
}

}  // namespace ibscope::sim
