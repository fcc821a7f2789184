#pragma once

#include <ibscope/commands.h>

#include <memory>
#include <optional>
#include <string>

#include "ibscope/device/device.hpp"
#include "ibscope/update/image.hpp"

namespace ibscope::update {

// Longer than a trial that fails, and the start that follows it.
inline constexpr int kMostSecondsToRestart = 120;

// What a controller says of itself.
struct State : ibscope_controller_status {
  [[nodiscard]] const ibscope_slot* find(unsigned kind, std::uint32_t flag) const;
  [[nodiscard]] std::optional<Facts> running(unsigned kind) const;
  // Neither gives an image that is known to be damaged.
  [[nodiscard]] std::optional<Facts> waiting(unsigned kind) const;
  [[nodiscard]] std::optional<Facts> active(unsigned kind) const;  // Runs, or ran last
  // What waits, or else what is active.
  [[nodiscard]] std::optional<Facts> next(unsigned kind) const;
  // The one that has run before, and does not run now.
  [[nodiscard]] std::optional<Facts> earlier(unsigned kind) const;
  [[nodiscard]] bool has_waiting() const { return waiting(0) || waiting(1); }
  // Whether the next start finds two whole images that fit.
  [[nodiscard]] bool has_pair_to_start() const;
  // The application has the version of its image, whatever its code was built with.
  [[nodiscard]] std::string program_name() const;
  // Such as "firmware 1.2.0 and BusEngine 1.0.0", or "recovery mode".
  [[nodiscard]] std::string title() const;
  // Empty if it has passed.
  [[nodiscard]] std::string self_test_faults() const;
  // A SOC_RESTART_CAUSE_*, if the last trial failed.
  [[nodiscard]] std::uint32_t trial_end() const {
    return trial_ended_by & IBSCOPE_TRIAL_CAUSE_MASK;
  }
  // Why the last change of images was undone.
  [[nodiscard]] std::string trial_failure() const;
};

// An analyzer's controller, over USB or a card's mailbox. A failure to reach it throws IoError.
class Controller {
 public:
  explicit Controller(std::string name) : name_(std::move(name)) {}
  virtual ~Controller() = default;

  // As --device takes it.
  [[nodiscard]] const std::string& name() const { return name_; }
  virtual State state() = 0;
  // For the commands that give no data.
  virtual ibscope_outcome send(ibscope_command command, std::uint32_t argument, Bytes data) = 0;
  // Returns when the analyzer is back.
  virtual State restart() = 0;
  // Of a BusEngine that runs.
  virtual trigger::Capacity capacity() = 0;

 private:
  std::string name_;
};

// Null for a card that has none.
std::unique_ptr<Controller> open_card_controller(const std::string& path);

// What a device gave as its reason. One that this library does not know counts as a bad request.
ibscope_outcome refusal_from(std::uint32_t code);

// Why this library cannot capture with it, and the command that mends that. Empty if it can.
// The command gets `flags` to name the device, or else --device.
std::string why_unfit(const State& state, const std::string& device, std::string_view flags = {});
// The name and the versions, for a Device. Throws why_unfit() as an IoError.
device::Info info_for_capture(const State& state, const std::string& device);

}  // namespace ibscope::update
