#include "model/model_device.hpp"

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/trigger/filter_reach.hpp"
#include "ibscope/trigger/machine.hpp"
#include "model/recorder_model.hpp"

namespace ibscope::sim {
namespace {

using device::Read;
using hw::StopReason;

// One arming of the model.
class Run {
 public:
  Run(const device::Settings& settings, std::unique_ptr<EventSource> source,
      std::uint64_t timer_wait_ns)
      : program_(device::program_of(settings)),
        source_(std::move(source)),
        timer_wait_ns_(timer_wait_ns),
        now_ns_(source_->start_ns()),
        end_ns_(settings.duration_ns == 0
                    ? UINT64_MAX
                    : now_ns_ + std::min(settings.duration_ns, UINT64_MAX - now_ns_)),
        machine_(program_, now_ns_),
        recorder_(settings, now_ns_) {}

  Read read(Record& record) {
    constexpr int kStepsPerRead = 100'000;
    for (int steps = 0; recorder_.kept.empty() && !recorder_.finished(); ++steps) {
      if (steps == kStepsPerRead || !advance()) return Read::kNothingYet;
    }
    if (recorder_.kept.empty()) return Read::kEnd;
    recorder_.kept.pop(record);
    record.omitted = omitted_;
    return Read::kRecord;
  }

  void press_button() {
    Record press{.kind = Kind::kButton, .time_ns = now_ns_ + 1, .ext = ext_};
    if (!recorder_.finished()) take(press);
  }
  void stop() { recorder_.finish(StopReason::kCommand, now_ns_); }

  [[nodiscard]] device::Status status() const {
    device::Status status = recorder_.status;
    status.sequencer_state = machine_.state();
    if (machine_.deadline_ns() != UINT64_MAX)
      status.timeout_due_ns = machine_.deadline_ns() - status.start_time_ns;
    auto* count = status.counters.begin();
    for (const std::size_t counter : program_.plain_counters())
      *count++ = static_cast<std::uint32_t>(*machine_.memory()[counter].find(0));
    status.state_entries = machine_.entries();
    status.keys_lost = machine_.keys_lost();
    status.was_disarmed = machine_.was_disarmed();
    status.trigger_key = trigger_key_;
    return status;
  }

 private:
  // One time-out or one event. False if nothing more will happen.
  bool advance() {
    if (!has_next_) has_next_ = source_->next(next_);
    if (has_next_ && next_.kind == Kind::kEnd) delay_stop_for_timer();
    const std::uint64_t next_ns = has_next_ ? next_.time_ns : UINT64_MAX;
    if (machine_.due(std::min(next_ns, end_ns_))) {
      const trigger::Step step = machine_.expire();
      now_ns_ = step.time_ns;
      if (step.trigger) {
        note_key(step);
        recorder_.offer({.kind = Kind::kTimer, .trigger = true, .time_ns = now_ns_, .ext = ext_},
                        true);
      }
      report_output(step);
    } else if (next_ns > end_ns_ || (has_next_ && next_ns == end_ns_ && !next_.has_direction())) {
      // At the very end the link's events come before the stop, and the pins' after it.
      recorder_.finish(StopReason::kDuration, end_ns_);
    } else if (!has_next_) {
      return false;
    } else if (next_.kind == Kind::kEnd) {
      recorder_.finish(StopReason::kExternal, next_ns);
    } else {
      has_next_ = false;
      take(next_);
    }
    return true;
  }

  void delay_stop_for_timer() {
    if (!latest_stop_ns_) latest_stop_ns_ = next_.time_ns + timer_wait_ns_;
    if (machine_.due(*latest_stop_ns_))
      next_.time_ns = std::max(next_.time_ns, machine_.deadline_ns() + 1);
  }

  void take(Record& record) {
    now_ns_ = record.time_ns;
    ext_ = record.ext;
    const trigger::Step step = machine_.take(protocol::Subject(record));
    record.trigger = step.trigger;
    if (step.trigger) note_key(step);
    record.bytes = record.bytes.first(std::min<std::size_t>(record.bytes.size(), step.keep_bytes));
    recorder_.offer(record, step.drop);
    report_output(step);
  }

  void note_key(const trigger::Step& step) {
    if (recorder_.status.triggers == 0 && step.entry != nullptr)
      trigger_key_ = step.entry->named(step.key);
  }

  void report_output(const trigger::Step& step) {
    if (!step.output) return;
    recorder_.offer(
        {.kind = Kind::kOutput, .time_ns = step.time_ns, .output = *step.output, .ext = ext_},
        false);
  }

  trigger::Program program_;
  Omitted omitted_ = trigger::omitted_by_dropping(program_);
  std::unique_ptr<EventSource> source_;
  std::uint64_t timer_wait_ns_;
  std::optional<std::uint64_t> latest_stop_ns_;
  std::uint64_t now_ns_;
  std::uint64_t end_ns_;
  trigger::Machine machine_;
  RecorderModel recorder_;
  std::optional<trigger::NamedKey> trigger_key_;
  Record next_;
  bool has_next_ = false;
  std::uint8_t ext_ = 0;
};

class ModelDevice final : public device::Device {
 public:
  ModelDevice(EventSourceFactory open, hw::Protocol protocol, std::uint64_t timer_wait_ns,
              const protocol::Description* description)
      : open_(std::move(open)), timer_wait_ns_(timer_wait_ns) {
    info_.protocol = protocol;
    info_.description = description;
    info_.capacity.protocol = description != nullptr ? description->matched_protocol() : protocol;
  }

  [[nodiscard]] const device::Info& info() const override { return info_; }

  void configure(const device::Settings& settings) override {
    device::validate(settings, info_);
    if (settings.codes) throw InputError("the model has no lanes: raw codes need the sim device");
    if (settings.upload_bytes != 0) throw InputError("the model has no ring to upload a part of");
    trigger::compile(device::program_of(settings), info_.capacity);
    run_.reset();
    settings_ = settings;
  }

  void arm() override {
    run_.reset();
    run_.emplace(settings_, open_(), timer_wait_ns_);
  }
  Read read(Record& record) override {
    const Read outcome = run_ ? run_->read(record) : Read::kEnd;
    record.description = info_.description;
    return outcome;
  }
  void press_button() override {
    if (run_) run_->press_button();
  }
  void stop() override {
    if (run_) run_->stop();
  }
  device::Status status() override {
    device::Status status = run_ ? run_->status() : device::Status{};
    status.protocol = info_.protocol;
    return status;
  }

 private:
  device::Info info_{"model", {}};
  EventSourceFactory open_;
  std::uint64_t timer_wait_ns_;
  device::Settings settings_;
  std::optional<Run> run_;
};

}  // namespace

std::unique_ptr<device::Device> open_model(EventSourceFactory open, hw::Protocol protocol,
                                           std::uint64_t timer_wait_ns,
                                           const protocol::Description* description) {
  return std::make_unique<ModelDevice>(std::move(open), protocol, timer_wait_ns, description);
}

}  // namespace ibscope::sim
