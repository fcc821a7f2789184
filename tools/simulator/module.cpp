#include <mutex>
#include <optional>

#include "capture/analyzer.hpp"
#include "ibscope/device/simulator.hpp"

namespace ibscope {
namespace {

// SystemC has one current kernel for the whole process.
std::mutex simulating;

// A simulated analyzer, with all that it needs to last.
class Simulator final : public device::Device {
 public:
  explicit Simulator(const std::string& name) : options_(capture::options_for_device({}, name)) {
    if (options_.setup.replay.empty())
      throw InputError(
          fmt::format("{0}: it needs a file to replay, as in {0}:in.pcapng", options_.device));
    const std::scoped_lock lock(simulating);
    open({});
    info_ = analyzer_->device().info();
  }
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;
  ~Simulator() override {
    const std::scoped_lock lock(simulating);
    analyzer_.reset();
  }

  [[nodiscard]] const device::Info& info() const override { return info_; }

  void configure(const device::Settings& settings) override {
    const std::scoped_lock lock(simulating);
    // How long the board then idles depends on the trigger.
    if (options_.idles_at_end) open(settings);
    analyzer_->check_feed(settings);
    analyzer_->device().configure(settings);
  }

  void arm() override {
    call(&Device::arm);
    has_ended_ = false;
  }

  device::Read read(Record& record) override {
    const std::scoped_lock lock(simulating);
    const device::Read outcome = analyzer_->device().read(record);
    if (outcome == device::Read::kRecord) {
      if (analyzer_->replay()->has_passed_a_break()) record.omitted |= omitted::kLoss;
      analyzer_->source().remove_additions(record);
    } else if (outcome == device::Read::kEnd && !std::exchange(has_ended_, true)) {
      report_damage();
    }
    return outcome;
  }

  [[nodiscard]] Bytes ring() const override { return analyzer_->device().ring(); }
  void press_button() override { call(&Device::press_button); }
  void stop() override { call(&Device::stop); }
  void abort_upload() override { call(&Device::abort_upload); }
  device::Status status() override { return call(&Device::status); }
  std::optional<device::Diagnosis> diagnose() override { return call(&Device::diagnose); }

 private:
  void open(const device::Settings& settings) {
    analyzer_ = std::make_unique<capture::Analyzer>(
        options_, [&settings](const protocol::Description*) { return settings; });
  }

  template <typename Result>
  Result call(Result (Device::*method)()) {
    const std::scoped_lock lock(simulating);
    return (analyzer_->device().*method)();
  }

  // The bench reads ahead, so damage matters only if the run got that far.
  void report_damage() {
    const std::string damage = analyzer_->replay()->fault();
    if (!damage.empty() && analyzer_->device().status().stop_reason == hw::StopReason::kExternal)
      throw InputError(damage);
  }

  capture::RecordOptions options_;
  std::unique_ptr<capture::Analyzer> analyzer_;
  device::Info info_;
  bool has_ended_ = true;
};

}  // namespace
}  // namespace ibscope

ibscope::device::Device* ibscope_simulator_open(const char* name) {
  return new ibscope::Simulator(name);
}
