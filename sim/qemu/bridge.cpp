#include "qemu/bridge.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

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

Bridge::Bridge(const BridgeOptions& options) : iommu_(options.iommu), slots_(options.cards) {
  Setup setup = options.setup;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto function = static_cast<std::uint8_t>((kFirstSlot + i) << 3);
    slots_[i].card = std::make_unique<Card>(setup, bus_, function, iommu_);
    setup.bench.waves.clear();
  }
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
}

void Bridge::serve(const Control& control) {
  std::vector<pollfd> sockets{{bus_.socket.ours(), POLLIN}, {control_.ours(), POLLIN}};
  for (const Slot& slot : slots_) sockets.push_back({slot.socket.ours(), POLLIN});
  while (true) {
    const bool awake = std::ranges::any_of(slots_, &Card::awake, &Slot::card);
    if (poll(sockets.data(), sockets.size(), awake ? 0 : -1) < 0) continue;
    if (sockets[0].revents != 0) bus_.collect_answers(false);
    if (sockets[1].revents != 0) {
      while (const auto line = control_.receive_line(false)) control_.send(control(*line) + "\n");
    }
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      Card& card = *slots_[i].card;
      if (sockets[2 + i].revents != 0) {
        serve_proxy_message(slots_[i].socket, card);
      } else if (card.awake()) {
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
  try {
    serve(control);
  } catch (const QemuGone&) {
    return qemu.wait();
  }
}

}  // namespace ibscope::sim
