#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "ibscope/bytes.hpp"
#include "ibscope/device/device.hpp"

namespace ibscope::device {

struct Ring {
  Bytes memory;                        // One segment after the other
  std::uint64_t first_descriptor = 0;  // Bus address
  std::uint32_t segment_stride = 0;    // From one segment's descriptors to the next one's
};

// Access to a BusEngine's registers and to the memory that it writes.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::uint32_t read(std::uint32_t address) = 0;
  virtual std::uint64_t read64(std::uint32_t address) {
    const std::uint64_t low = read(address);
    return low | std::uint64_t{read(address + 4)} << 32;
  }
  // It may be held back until the next read, wait or flush.
  virtual void write(std::uint32_t address, std::uint32_t value) = 0;
  virtual void flush() {}
  // The most that allocate_ring() can give for one segment.
  [[nodiscard]] virtual std::uint64_t most_ring_bytes() const { return UINT64_MAX; }
  // Replaces the ring with one of so many bytes, in whole pages, per segment. The engine is idle.
  virtual Ring allocate_ring(std::uint64_t bytes, std::uint32_t segments) = 0;
  // Where the engine writes a board's own RAM: brings that part of the ring's memory up to date.
  virtual void upload(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}
  // Returns when the interrupt is raised, or after a moment.
  virtual void wait() = 0;
  // How often to look at an engine without a call of wait(). 0 if its time passes only in that
  // call.
  [[nodiscard]] virtual std::chrono::microseconds poll_interval() const { return {}; }
  // How often the interrupt has come. Nothing if it does not reach this transport.
  virtual std::optional<std::uint64_t> interrupts() { return std::nullopt; }
  // Before a stop: returns when the engine has seen all that has happened so far.
  virtual void catch_up() {}
  // The time since 1970 that the engine calls 0, in the run that was armed last.
  virtual std::int64_t epoch_ns() = 0;
};

// Throws IoError if there is no BusEngine behind the transport.
std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, std::string name);
// With all of `info` but the capacity.
std::unique_ptr<Device> open_engine(std::shared_ptr<Transport> transport, Info info);

}  // namespace ibscope::device
