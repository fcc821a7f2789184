// An engine whose registers are mapped from a file: a UIO device, /dev/mem, or a PCI resource.
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/pci_regs.h>
#include <poll.h>
#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <thread>

#include "ibscope/descriptor.hpp"
#include "ibscope/device/callbacks.hpp"
#include "ibscope/error.hpp"
#include "ibscope/mapping.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::device {
namespace {

constexpr std::string_view kMapPrefix = "map:";
constexpr std::string_view kUioPrefix = "/dev/uio";
constexpr std::chrono::milliseconds kPollInterval{2};

// A part of a file.
struct Region {
  std::string path;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct Places {
  Region registers;
  std::optional<Region> memory;
  std::uint64_t memory_address = 0;  // On the engine's bus
  bool is_uio = false;
};

std::filesystem::path uio_folder(const Places& places) {
  return "/sys/class/uio" / std::filesystem::path(places.registers.path).filename();
}

// uio_pci_generic turns it off whenever the device is closed. Other buses have no such file.
void enable_bus_master(const std::filesystem::path& config) {
  if (std::error_code absent; !exists(config, absent)) return;
  const Descriptor file(open(config.c_str(), O_RDWR | O_CLOEXEC));
  std::uint8_t command = 0;
  const bool is_read = file && pread(file.get(), &command, 1, PCI_COMMAND) == 1;
  command |= PCI_COMMAND_MASTER;
  if (!is_read || pwrite(file.get(), &command, 1, PCI_COMMAND) != 1)
    throw IoError(fmt::format("{}: cannot enable DMA: {}", config.string(), std::strerror(errno)));
}

// UIO maps region n of a device at page n of its file. The memory is the one named "ring".
void find_uio_memory(Places& places) {
  namespace fs = std::filesystem;
  constexpr std::size_t kLongestAttribute = 4096;
  const fs::path maps = uio_folder(places) / "maps";
  std::error_code absent;
  for (long number = 1; fs::exists(maps / fmt::format("map{}", number), absent); ++number) {
    const auto attribute = [&](const char* name) {
      return read_file(maps / fmt::format("map{}", number) / name, kLongestAttribute);
    };
    if (trim(attribute("name")) != "ring") continue;
    places.memory = {places.registers.path,
                     static_cast<std::uint64_t>(number * sysconf(_SC_PAGESIZE)),
                     parse_number(attribute("size"))};
    places.memory_address = parse_number(attribute("addr"));
  }
}

// ADDRESS+SIZE is physical memory. FILE:ADDRESS+SIZE is a file whose start the bus has there.
void take_memory(std::string_view text, Places& places) {
  const std::size_t colon = text.rfind(':');
  const auto numbers = split(text.substr(colon + 1), '+');
  if (numbers.size() != 2) throw InputError("ram= takes ADDRESS+SIZE, such as 0x70000000+16MiB");
  places.memory_address = parse_number(numbers[0]);
  const bool is_physical = colon == std::string_view::npos;
  places.memory = {is_physical ? "/dev/mem" : std::string(text.substr(0, colon)),
                   is_physical ? places.memory_address : 0, parse_size(numbers[1])};
}

Places places_named(std::string_view name) {
  constexpr std::string_view kMemoryKey = ",ram=";
  const std::size_t memory_at = name.find(kMemoryKey);
  std::string_view file = name.substr(0, memory_at);
  Places places{.is_uio = file.starts_with(kUioPrefix)};
  if (!places.is_uio) file.remove_prefix(kMapPrefix.size());
  const std::size_t at = places.is_uio ? std::string_view::npos : file.rfind('@');
  places.registers = {std::string(file.substr(0, at)),
                      at == std::string_view::npos ? 0 : parse_number(file.substr(at + 1)),
                      hw::kRegisterBytes};
  if (memory_at != std::string_view::npos) {
    take_memory(name.substr(memory_at + kMemoryKey.size()), places);
  } else if (places.is_uio) {
    find_uio_memory(places);
  }
  return places;
}

// A mapped region. While it lasts, no other ibscope can have the same one.
class Mapped {
 public:
  explicit Mapped(const Region& region)
      : file_(open(region.path.c_str(), O_RDWR | O_SYNC | O_CLOEXEC)) {
    const auto fail = [&region](std::string_view cause) {
      throw IoError(fmt::format("{}: {}", printable(region.path), cause));
    };
    struct stat status {};
    if (!file_ || fstat(file_.get(), &status) != 0) fail(std::strerror(errno));
    if (S_ISREG(status.st_mode) &&
        (region.offset > static_cast<std::uint64_t>(status.st_size) ||
         region.bytes > static_cast<std::uint64_t>(status.st_size) - region.offset))
      fail(fmt::format("it has no {} at {:#x}", format_size(region.bytes), region.offset));
    const auto offset = static_cast<off_t>(region.offset);
    struct flock lock {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1
    };
    if (fcntl(file_.get(), F_OFD_SETLK, &lock) != 0)
      fail(errno == EAGAIN ? "another program is using it" : std::strerror(errno));
    mapping_ = Mapping(region.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), offset);
    if (!mapping_) {
      fail(fmt::format("cannot map {} at {:#x}: {}", format_size(region.bytes), region.offset,
                       std::strerror(errno)));
    }
  }

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::span<std::uint8_t> bytes() const { return mapping_.bytes(); }

 private:
  Descriptor file_;
  Mapping mapping_;
};

class RegisterWindow {
 public:
  explicit RegisterWindow(const Places& places)
      : registers_(places.registers), has_interrupt_(places.is_uio) {
    if (places.memory) memory_.emplace(*places.memory);
  }
  RegisterWindow(const RegisterWindow&) = delete;
  RegisterWindow& operator=(const RegisterWindow&) = delete;

  // Closing ends a run, as it does on a card. Nothing is written where no engine was found.
  ~RegisterWindow() {
    if (!has_written_) return;
    write(hw::recorder::kAddress + hw::recorder::kCommand.offset,
          hw::RecorderCommand{.cancel = true}.pack());
  }

  // The fences keep accesses to the memory on their side of each access to a register.
  [[nodiscard]] std::uint32_t read(std::uint32_t address) const {
    const std::uint32_t value = *word_at(address);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return value;
  }

  void write(std::uint32_t address, std::uint32_t value) {
    has_written_ = true;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    *word_at(address) = value;
  }

  // With UIO, writing 1 unmasks the interrupt, and a read takes it. Not every device has one.
  void wait() {
    std::uint32_t word = 1;
    has_interrupt_ = has_interrupt_ && ::write(registers_.descriptor(), &word, sizeof word) > 0;
    if (!has_interrupt_) return std::this_thread::sleep_for(kPollInterval);
    pollfd interrupt{.fd = registers_.descriptor(), .events = POLLIN};
    if (poll(&interrupt, 1, kPollInterval.count()) <= 0) return;
    has_interrupt_ = ::read(registers_.descriptor(), &word, sizeof word) > 0;
    ++interrupts_;
  }

  // The wait takes one that has come since the last.
  std::optional<std::uint64_t> interrupts() {
    wait();
    return has_interrupt_ ? std::optional(interrupts_) : std::nullopt;
  }

  [[nodiscard]] std::span<std::uint8_t> memory() const {
    return memory_ ? memory_->bytes() : std::span<std::uint8_t>();
  }

 private:
  [[nodiscard]] volatile std::uint32_t* word_at(std::uint32_t address) const {
    return reinterpret_cast<volatile std::uint32_t*>(&registers_.bytes()[address]);
  }

  Mapped registers_;
  std::optional<Mapped> memory_;
  bool has_interrupt_;
  std::uint64_t interrupts_ = 0;
  bool has_written_ = false;
};

}  // namespace

bool is_mapped_name(std::string_view name) {
  return name.starts_with(kMapPrefix) || name.starts_with(kUioPrefix);
}

std::unique_ptr<Device> open_mapped(const std::string& name) {
  Places places;
  try {
    places = places_named(name);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(name), error.what()));
  }
  const auto window = std::make_shared<RegisterWindow>(places);
  auto device = open_engine(
      Callbacks{.read = [window](std::uint32_t address) { return window->read(address); },
                .write = [window](std::uint32_t address,
                                  std::uint32_t value) { window->write(address, value); },
                .wait = [window] { window->wait(); },
                .memory = window->memory(),
                .memory_address = places.memory_address,
                .now_ns =
                    [] {
                      return std::chrono::nanoseconds(
                                 std::chrono::system_clock::now().time_since_epoch())
                          .count();
                    },
                .interrupts = [window] { return window->interrupts(); },
                .poll_interval = kPollInterval},
      name);
  if (places.is_uio && places.memory) enable_bus_master(uio_folder(places) / "device/config");
  return device;
}

}  // namespace ibscope::device
