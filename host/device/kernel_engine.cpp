#include <fmt/core.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <vector>

#include "engine.hpp"
#include "ibscope/device/kernel.hpp"
#include "ibscope/error.hpp"
#include "ibscope/mapping.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"
#include "ibscope/update/controller.hpp"
#include "kernel_file.hpp"

namespace ibscope::device {
namespace {

constexpr std::uint32_t kWaitMs = 100;
constexpr int kMostWaitsForIdle = 100;
constexpr std::uint32_t kFirstAbiWithLandmarks = 2;
constexpr std::uint32_t kFirstAbiWithDescription = 4;
constexpr std::uint32_t kFirstAbiWithDiagnosis = 5;

// A BusEngine behind ibscope.ko.
class KernelEngine final : public Engine {
 public:
  explicit KernelEngine(const std::string& path) : file_(path), info_(file_.info()) {}

  ibscope_ioc_info info() override { return info_; }

  std::string description() override {
    if (info_.abi_version < kFirstAbiWithDescription) return {};
    std::string text(hw::kDescriptionBytes, '\0');
    ibscope_ioc_description call{.room = hw::kDescriptionBytes,
                                 .text = reinterpret_cast<std::uintptr_t>(text.data())};
    file_.call(IBSCOPE_IOC_DESCRIPTION, call);
    return text.substr(0, text.find('\0'));
  }

  Bytes configure(const ibscope_ioc_config& settings, const trigger::Image& image) override {
    std::vector<ibscope_ioc_program_entry> program;
    program.reserve(image.writes.size());
    for (const trigger::RegisterWrite& write : image.writes)
      program.push_back({write.block_type, write.where.offset, write.value});
    ibscope_ioc_config config = settings;
    config.program = reinterpret_cast<std::uintptr_t>(program.data());
    config.program_entries = static_cast<std::uint32_t>(program.size());
    config.landmarks = info_.abi_version >= kFirstAbiWithLandmarks;
    ring_ = {};
    const int error = file_.try_call(IBSCOPE_IOC_CONFIGURE, config);
    if (error == EFBIG) {
      throw IoError(fmt::format("{}: the buffer and its slack exceed {}, the module's max_ring_mib",
                                printable(file_.path()), format_size(info_.max_ring_bytes)));
    }
    if (error != 0) file_.fail(error);
    ring_ = Mapping(config.ring_bytes, PROT_READ, MAP_SHARED, file_.descriptor());
    if (!ring_) file_.fail(errno);
    return ring_.bytes();
  }

  std::int64_t arm() override {
    ibscope_ioc_start start{};
    file_.call(IBSCOPE_IOC_START, start);
    return start.epoch_ns;
  }

  Progress wait(std::uint64_t consumed, std::uint64_t seen, bool may_block) override {
    wait_ = {sizeof wait_, may_block ? kWaitMs : 0, consumed, seen, seen};
    // A signal ends the wait, so that the caller can act on it.
    if (ioctl(file_.descriptor(), IBSCOPE_IOC_WAIT, &wait_) != 0 && errno != EINTR)
      file_.fail(errno);
    if (wait_.finished != 0)
      return Progress::at_end(wait_.committed, wait_.segment, wait_.segment_start);
    return {wait_.committed, false, wait_.landmarks};
  }

  [[nodiscard]] Wakeup wakeup() const override { return {file_.descriptor(), std::nullopt}; }

  void wait_until_idle() override {
    for (int waits = 0; !wait(wait_.committed, wait_.committed, true).finished; ++waits) {
      if (waits == kMostWaitsForIdle) file_.fail(ETIMEDOUT);
    }
  }

  void press_button() override { command(IBSCOPE_IOC_BUTTON); }
  void stop() override { command(IBSCOPE_IOC_STOP); }

  ibscope_ioc_status status() override {
    ibscope_ioc_status status{};
    file_.call(IBSCOPE_IOC_STATUS, status);
    return status;
  }

  std::optional<Diagnosis> diagnose() override {
    if (info_.abi_version < kFirstAbiWithDiagnosis) return std::nullopt;
    ibscope_ioc_diagnosis call{};
    file_.call(IBSCOPE_IOC_DIAGNOSE, call);
    return Diagnosis{call.faulty_bits, call.interrupts};
  }

 private:
  // Before the first settings there is no run to act on.
  void command(unsigned long request) const {
    if (const int error = ring_ ? file_.retry(request, nullptr) : 0) file_.fail(error);
  }

  KernelFile file_;
  ibscope_ioc_info info_;
  Mapping ring_;
  ibscope_ioc_wait wait_{};
};

}  // namespace

std::unique_ptr<Device> open_kernel_device(const std::string& path) {
  const auto controller = update::open_card_controller(path);
  Info info = controller ? update::info_for_capture(controller->state(), path) : Info{path};
  return make_device(std::make_unique<KernelEngine>(path), std::move(info));
}

}  // namespace ibscope::device
