#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "ibscope/device/device.hpp"

namespace ibscope::device {

// Where the windows lie in what is committed. The DMA block's registers of these names say more.
struct Landmarks {
  std::uint32_t closed_segments = 0;
  std::uint64_t closed_start = 0;
  std::uint64_t open_start = 0;
  std::optional<std::uint64_t> trigger;        // Of the open segment
  std::optional<std::uint64_t> recent_record;  // Only of a run that broke off
};

// How far a run has come. In event and manual mode, `committed` stays at the start of a segment
// for as long as that overwrites its records.
struct Progress {
  // Of a run that ended well. An image or a driver without landmarks tells no more than this.
  static Progress at_end(std::uint64_t committed, std::uint32_t last_segment,
                         std::uint64_t last_start) {
    return {committed, true, {last_segment + 1, last_start, committed}};
  }

  std::uint64_t committed = 0;
  bool finished = false;
  Landmarks landmarks;
};

// For a register or a field in which all ones mean "none".
inline std::optional<std::uint64_t> unless_all_ones(std::uint64_t value) {
  return value != UINT64_MAX ? std::optional(value) : std::nullopt;
}

// What differs between ways to reach a BusEngine: its registers, or a driver that guards them.
class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual trigger::Capacity capacity() const = 0;
  // A hw::Protocol, as the image says it.
  [[nodiscard]] virtual std::uint32_t protocol() const = 0;
  // Ends a run, and gives the new ring: one segment after the other.
  virtual Bytes configure(const Settings& settings, const trigger::Image& image) = 0;
  // Ends a run and starts one. Gives the time since 1970 that the engine calls 0.
  virtual std::int64_t arm() = 0;
  // Frees the ring before `consumed`, and waits a moment for data beyond `seen`. A run that has
  // failed throws IoError once all its data has been seen.
  virtual Progress wait(std::uint64_t consumed, std::uint64_t seen) = 0;
  // Brings a part of the ring up to date, where it is a copy of the board's.
  virtual void upload(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}
  // For a run whose last record has been read.
  virtual void wait_until_idle() = 0;
  virtual void press_button() = 0;
  virtual void stop() = 0;
  // Its times count from arming.
  virtual Status status() = 0;
};

// The Device that reads an engine's ring.
std::unique_ptr<Device> make_device(std::unique_ptr<Engine> engine, Info info);

inline constexpr const char* kBusErrorText = "the bus refused a transfer, and recording stopped";

}  // namespace ibscope::device
