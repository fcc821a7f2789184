#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "ibscope/device/device.hpp"
#include "ibscope/uapi.h"

namespace ibscope::device {

// How far a run has come. In event and manual mode, `committed` stays at the start of a segment
// for as long as that overwrites its records.
struct Progress {
  // Of a run that ended well. An image or a driver without landmarks tells no more than this.
  static Progress at_end(std::uint64_t committed, std::uint32_t last_segment,
                         std::uint64_t last_start) {
    return {
        committed,
        true,
        {.closed_segments = last_segment + 1, .closed_start = last_start, .open_start = committed}};
  }

  std::uint64_t committed = 0;
  bool finished = false;
  ibscope_ioc_landmarks landmarks{};  // Where the windows lie in what is committed
};

// What differs between ways to reach a BusEngine: its registers, or a driver that guards them.
// Both use the structs of the driver's interface; spec/run_control.toml maps those to registers.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual ibscope_ioc_info info() = 0;
  // The text at hw::kDescriptionAddress.
  virtual std::string description() = 0;
  [[nodiscard]] virtual std::uint64_t most_ring_bytes() const { return UINT64_MAX; }
  // Ends a run, and gives the new ring: one segment after the other.
  virtual Bytes configure(const ibscope_ioc_config& config, const trigger::Image& image) = 0;
  // Ends a run and starts one. Gives the time since 1970 that the engine calls 0.
  virtual std::int64_t arm() = 0;
  // Frees the ring before `consumed`, and if it `may_block`, waits a moment for data beyond `seen`.
  // A run that has failed throws IoError once all its data has been seen.
  virtual Progress wait(std::uint64_t consumed, std::uint64_t seen, bool may_block) = 0;
  // When the next such call will have news.
  [[nodiscard]] virtual Wakeup wakeup() const = 0;
  // Brings a part of the ring up to date, where it is a copy of the board's.
  virtual void upload(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}
  // For a run whose last record has been read.
  virtual void wait_until_idle() = 0;
  virtual void press_button() = 0;
  virtual void stop() = 0;
  virtual ibscope_ioc_status status() = 0;
  virtual std::optional<Diagnosis> diagnose() = 0;
};

// The Device that reads an engine's ring.
std::unique_ptr<Device> make_device(std::unique_ptr<Engine> engine, Info info);

trigger::Capacity capacity_of(const ibscope_ioc_info& info);

inline constexpr const char* kResetText = "the device was reset";
inline constexpr const char* kBusErrorText = "the bus refused a transfer, and recording stopped";

}  // namespace ibscope::device
