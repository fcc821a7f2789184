#include "guest/card.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/pci_regs.h>
#include <sys/syscall.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "ibscope/descriptor.hpp"
#include "ibscope/text.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {

std::string card(const std::string& words) {
  std::string request = "/ " + std::string(trim(words)) + "\n";
  std::ranges::replace(request, ' ', '\t');
  const Descriptor port(open("/run/ibscope/ports/control", O_RDWR | O_CLOEXEC));
  std::string answer;
  if (write(port.get(), request.data(), request.size()) == std::ssize(request)) {
    for (char c = 0; read(port.get(), &c, 1) == 1 && c != '\n';) answer += c;
  }
  if (!answer.starts_with("0\t")) throw std::runtime_error("ibscope-card " + words + ": " + answer);
  return answer.substr(2);
}

void connect(const Script& script, const std::string& flags) {
  static const Scratch kShared;
  static int files = 0;
  const std::string replay = kShared.path(std::to_string(++files));
  save_packets(script.packets, replay);

  std::string pins;
  for (const sim::PinChange& change : script.pins) {
    pins += fmt::format("{}ns {}\n", change.time_ns,
                        change.kind == Kind::kInput ? fmt::format("ext {}", change.ext)
                                                    : std::string(name(change.kind)));
  }
  card(fmt::format("link --replay {} --at-end {}{} {}", replay,
                   script.stop_at_end ? "stop" : "idle",
                   pins.empty() ? "" : " --inputs " + kShared.write("pins", pins), flags));
}

void connect_endless_traffic() { card("link --timing packed"); }

std::map<std::string, std::uint64_t> bus_counts(int number) {
  return nlohmann::json::parse(card(fmt::format("counts --card {}", number)));
}

bool is_bus_master() {
  return (contents_of(kPciDevice + "config").at(PCI_COMMAND) & PCI_COMMAND_MASTER) != 0;
}

std::uint64_t read_number(const std::string& path) { return std::stoull(contents_of(path)); }

int write_text(const std::string& path, const std::string& text) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file && write(file.get(), text.data(), text.size()) >= 0 ? 0 : errno;
}

bool booted_with(const std::string& flag) {
  return contents_of("/proc/cmdline").find(flag) != std::string::npos;
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

// The file says "running", or has the call's number and then its arguments in hexadecimal.
std::optional<std::uintptr_t> asleep_in(pid_t thread, long system_call) {
  std::istringstream words(contents_of(fmt::format("/proc/{}/syscall", thread)));
  long number = 0;
  std::uintptr_t argument = 0;
  words >> number >> std::hex >> argument >> argument >> argument;
  return words && number == system_call ? std::optional(argument) : std::nullopt;
}

void unload_module() { ASSERT_EQ(syscall(SYS_delete_module, "ibscope", O_NONBLOCK), 0) << errno; }

void load_module() {
  static const std::string kImage = contents_of(std::getenv("IBSCOPE_MODULE"));
  ASSERT_EQ(syscall(SYS_init_module, kImage.data(), kImage.size(), ""), 0) << errno;
}

}  // namespace ibscope::testing
