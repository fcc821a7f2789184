#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ibscope/record.hpp"
#include "ibscope/trigger/image.hpp"

namespace ibscope::device {

inline constexpr std::uint64_t kSmallestBuffer = 16;
inline constexpr std::uint64_t kLargestBuffer = std::uint64_t{4} << 30;
inline constexpr std::uint64_t kUsualBuffer = 16 << 20;
inline constexpr std::uint32_t kMostSegments = hw::kMostSegments;

struct Info {
  // Of the first interface in a trace of it.
  [[nodiscard]] std::uint32_t link_type() const;

  std::string name;
  trigger::Capacity capacity;
  std::string firmware_version;  // Both are empty without a controller
  std::string busengine_version;
  hw::Protocol protocol = hw::Protocol::kInfiniband;  // Of its front end
  // Its own fields, if it has any. Give it to the parsers of triggers and filters.
  const protocol::Description* description = nullptr;
  std::uint64_t most_buffer_bytes = kLargestBuffer;
  std::uint32_t pattern_directions = 0;  // Of the test pattern; 0 if it has none
};

struct Settings {
  hw::Mode mode = hw::Mode::kStream;
  std::uint64_t buffer_bytes = kUsualBuffer;  // With this size, a smaller device takes what it has
  double position = 0.5;                      // The share of the buffer before the trigger
  std::optional<trigger::Program> trigger;
  std::optional<trigger::Expression> drop;
  std::uint64_t packet_limit = 0;  // 0 for none
  std::uint64_t duration_ns = 0;   // 0 for none
  bool codes = false;
  std::array<hw::LinkLanes, hw::kDirections> lanes{};
  std::uint32_t segments = 1;      // Trigger windows, which share the buffer
  std::uint64_t upload_bytes = 0;  // Read only so much: around the triggers, or first. 0 for all
  bool test_pattern = false;       // Record that in place of the link
};

struct DirectionStatus {
  hw::LinkState link;
  std::uint64_t data_packets = 0;
  std::uint64_t link_packets = 0;
  std::uint64_t bytes = 0;
  std::uint64_t errors = 0;
};

// Of the current or last run. `recorded`, `dropped` and `lost` add up to the packets seen.
struct Status {
  hw::RunState state = hw::RunState::kIdle;
  hw::StopReason stop_reason = hw::StopReason::kNone;
  std::uint64_t start_time_ns = 0;  // Since 1970
  std::uint64_t elapsed_ns = 0;
  std::optional<std::uint64_t> trigger_time_ns;  // Of the first, since 1970
  std::optional<std::uint64_t> stop_time_ns;     // Since 1970, once all has been read
  std::uint32_t triggers = 0;
  std::uint32_t sequencer_state = 0;
  std::optional<std::uint64_t> timeout_due_ns;  // If a timer runs. Since arming, as `elapsed_ns` is
  // The trigger's Program::plain_counters(), in that order.
  std::array<std::uint32_t, hw::kCounters + hw::kKeyTables> counters{};
  // How often each of its states was entered. Empty if the image or the driver is too old to say.
  std::vector<std::uint64_t> state_entries;
  std::uint64_t keys_lost = 0;
  bool was_disarmed = false;  // A step depended on a lost key, so the trigger could not fire
  std::optional<trigger::NamedKey> trigger_key;  // Of the first trigger, if it had one
  std::uint64_t recorded = 0;
  std::uint64_t dropped = 0;
  std::uint64_t lost = 0;
  std::uint64_t written_bytes = 0;
  std::array<DirectionStatus, hw::kDirections> directions{};
  // The records' way to the host. In event and manual mode it starts with the trigger.
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t upload_bytes = 0;                     // What is to be uploaded, as far as is known
  std::uint64_t left_out_bytes = 0;                   // By Settings::upload_bytes or abort_upload()
  hw::Protocol protocol = hw::Protocol::kInfiniband;  // Its descriptor explains the links' states
};

struct Diagnosis {
  std::uint32_t faulty_register_bits = 0;   // Those that a register for tests did not keep
  std::optional<std::uint64_t> interrupts;  // So far. Nothing if they do not reach this host
};

enum class Read : std::uint8_t { kRecord, kNothingYet, kEnd };

// When to read again, after Device::read_at_once() gave kNothingYet.
struct Wakeup {
  int descriptor = -1;  // When this is readable. It is the same for as long as the device is open
  // At the latest, after so long. A simulation moves on only while it is read, so it asks for 0.
  std::optional<std::chrono::microseconds> after = std::chrono::microseconds(0);
};

// An analyzer, whatever it is reached through. For one thread at a time.
// Settings that cannot work throw InputError; a failing device throws IoError.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual const Info& info() const = 0;
  // Ends a run that is still on, and discards what was not read.
  virtual void configure(const Settings& settings) = 0;
  // Starts a run with the last settings. It too ends a run that is still on.
  virtual void arm() = 0;
  // Gives the next record, or waits a moment for one. In event and manual mode, records come from
  // the trigger on, or at the end of a run without one. With several segments, a Kind::kEnd record
  // follows each. A run that fails gives all that the host has or can fetch, and then throws; so
  // go on reading after another call has thrown.
  virtual Read read(Record& record) = 0;
  // The same without waiting. A Waiter makes a descriptor and a time-out of these two.
  virtual Read read_at_once(Record& record) { return read(record); }
  [[nodiscard]] virtual Wakeup wakeup() const { return {}; }
  // What most records point into, from one configure() to the next. Empty if there is no ring.
  [[nodiscard]] virtual Bytes ring() const { return {}; }
  // The manual trigger.
  virtual void press_button() = 0;
  // Ends the run after the packets that have begun. Go on reading until kEnd.
  virtual void stop() = 0;
  // The same, but of the records that the host does not have yet, only triggers will come.
  virtual void abort_upload() { stop(); }
  virtual Status status() = 0;
  // For a self-test, between runs. Nothing without registers, or if the driver is too old.
  virtual std::optional<Diagnosis> diagnose() { return std::nullopt; }
};

// An analyzer by its name: usb, usb:SERIAL, /dev/ibscopeN, /dev/uioN, map:FILE, sim:FILE or
// model:FILE. Throws IoError.
std::unique_ptr<Device> open_analyzer(const std::string& name);

// Throws InputError for settings that no device can take.
void validate(const Settings& settings);
// The same for a field or a setting of another protocol than the device's.
void validate(const Settings& settings, const Info& device);
// The settings with which the device runs. They differ if it has less than the usual buffer.
Settings fitted(Settings settings, const Info& device);
// Event mode with a trigger that can fire, and otherwise stream mode.
hw::Mode usual_mode(const Settings& settings);
// The trigger with the filter added, or one that does nothing else.
trigger::Program program_of(const Settings& settings);

// One segment's part of the buffer, in bytes.
struct Window {
  explicit Window(const Settings& settings);

  std::uint64_t size;
  std::uint64_t before_trigger;
  bool overwrites;
};

}  // namespace ibscope::device
