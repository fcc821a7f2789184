#include <fmt/core.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>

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

// A BusEngine behind ibscope.ko.
class KernelEngine final : public Engine {
 public:
  explicit KernelEngine(const std::string& path) : file_(path), info_(file_.info()) {}

  [[nodiscard]] trigger::Capacity capacity() const override { return capacity_of(info_); }
  [[nodiscard]] std::uint32_t protocol() const override { return info_.protocol; }

  Bytes configure(const Settings& settings, const trigger::Image& image) override {
    std::vector<ibscope_ioc_program_entry> program;
    program.reserve(image.writes.size());
    for (const trigger::RegisterWrite& write : image.writes)
      program.push_back({write.block_type, write.where.offset, write.value});
    const Window window(settings);
    ibscope_ioc_config config{.flags = settings.codes ? IBSCOPE_CONFIG_CODES : 0,
                              .mode = static_cast<std::uint32_t>(settings.mode),
                              .segments = settings.segments,
                              .window_bytes = window.size,
                              .post_trigger_bytes = window.size - window.before_trigger,
                              .packet_limit = settings.packet_limit,
                              .duration_ns = settings.duration_ns,
                              .lanes = {settings.lanes[0].pack(), settings.lanes[1].pack()},
                              .program = reinterpret_cast<std::uintptr_t>(program.data()),
                              .program_entries = static_cast<std::uint32_t>(program.size())};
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

  Progress wait(std::uint64_t consumed, std::uint64_t seen) override {
    wait_ = {sizeof wait_, kWaitMs, consumed, seen, seen};
    // A signal ends the wait, so that the caller can act on it.
    if (ioctl(file_.descriptor(), IBSCOPE_IOC_WAIT, &wait_) != 0 && errno != EINTR)
      file_.fail(errno);
    if (wait_.finished != 0)
      return Progress::at_end(wait_.committed, wait_.segment, wait_.segment_start);
    const ibscope_ioc_landmarks& given = wait_.landmarks;
    Landmarks marks{given.closed_segments, given.closed_start, given.open_start};
    if ((given.flags & IBSCOPE_LANDMARKS_TRIGGER) != 0) marks.trigger = given.open_trigger;
    if ((given.flags & IBSCOPE_LANDMARKS_RECORD) != 0) marks.recent_record = given.recent_record;
    return {wait_.committed, false, marks};
  }

  void wait_until_idle() override {
    for (int waits = 0; !wait(wait_.committed, wait_.committed).finished; ++waits) {
      if (waits == kMostWaitsForIdle) file_.fail(ETIMEDOUT);
    }
  }

  void press_button() override { command(IBSCOPE_IOC_BUTTON); }
  void stop() override { command(IBSCOPE_IOC_STOP); }

  Status status() override {
    ibscope_ioc_status raw{};
    file_.call(IBSCOPE_IOC_STATUS, raw);
    const auto run = hw::RecorderStatus::unpack(raw.run_status);
    Status status{.state = run.state,
                  .stop_reason = run.stop_reason,
                  .elapsed_ns = raw.time_ns,
                  .triggers = raw.triggers,
                  .sequencer_state = raw.sequencer_state,
                  .recorded = raw.recorded,
                  .dropped = raw.dropped,
                  .lost = raw.lost,
                  .written_bytes = raw.written_bytes};
    if (raw.timer_running != 0) status.timeout_due_ns = raw.deadline_ns;
    if (run.triggered) status.trigger_time_ns = raw.trigger_time_ns;
    std::ranges::copy(raw.counters, status.counters.begin());
    std::ranges::transform(raw.directions, status.directions.begin(), [](const auto& dir) {
      return DirectionStatus{hw::LinkState::unpack(dir.link_state), dir.data_packets,
                             dir.link_packets, dir.bytes, dir.errors};
    });
    return status;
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
