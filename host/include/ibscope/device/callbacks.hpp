#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "ibscope/device/device.hpp"

namespace ibscope::device {

// All that the library needs to run an engine in a bench, or on a board of your own. A callback
// that fails throws IoError.
struct Callbacks {
  // One access to the AXI4-Lite port.
  std::function<std::uint32_t(std::uint32_t address)> read;
  std::function<void(std::uint32_t address, std::uint32_t value)> write;
  // Lets time pass, until the interrupt is high or for a moment.
  std::function<void()> wait;

  // What the AXI4 port reaches, at `memory_address` on its bus. That is a multiple of 4096. An
  // engine that records into a RAM of its own needs none.
  std::span<std::uint8_t> memory;
  std::uint64_t memory_address = 0;

  // The time since 1970, which is asked for on arming. Without it, a run starts at 0.
  std::function<std::int64_t()> now_ns;
  // How often the interrupt has come, if that is known. Only a self-test asks.
  std::function<std::optional<std::uint64_t>()> interrupts;
  // As Transport::poll_interval(). With 0, even a read that is not to wait calls `wait`.
  std::chrono::microseconds poll_interval{};
};

// Throws IoError if there is no BusEngine behind the callbacks.
std::unique_ptr<Device> open_engine(Callbacks callbacks, std::string name = "bench");

// Whether it names a mapped register window: /dev/uioN, or map:FILE and so on.
bool is_mapped_name(std::string_view name);
// docs/guide/probe-hardware.md has the forms of the name. Throws InputError or IoError.
std::unique_ptr<Device> open_mapped(const std::string& name);

}  // namespace ibscope::device
