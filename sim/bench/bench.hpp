#pragma once

#include <cstdint>
#include <memory>

#include "bench/front_end_rtl.hpp"
#include "bench/memory.hpp"
#include "bench/options.hpp"
#include "ibscope/device/transport.hpp"

namespace ibscope::sim {

// The Verilated BusEngine on a simulated board, as a transport for libibscope. Time passes only
// inside its calls, and only there does it read its traffic. Several may exist at once, on one
// thread.
class Bench final : public device::Transport {
 public:
  // With `memory`, which must outlive it, the engine's bus leads there and not to our own ring.
  Bench(const BenchOptions& options, const FrontEndRtl& front_end, Memory* memory = nullptr);
  ~Bench() override;

  std::uint32_t read(std::uint32_t address) override;
  void write(std::uint32_t address, std::uint32_t value) override;
  device::Ring allocate_ring(std::uint64_t bytes, std::uint32_t segments) override;
  void wait() override;
  std::optional<std::uint64_t> interrupts() override { return interrupt_rises(); }
  std::int64_t epoch_ns() override;

  // Lets time pass, as a host does that is busy elsewhere.
  void run_cycles(std::uint64_t cycles);
  [[nodiscard]] bool interrupt_raised() const;
  [[nodiscard]] std::uint64_t interrupt_rises() const;
  [[nodiscard]] bool recording() const;
  [[nodiscard]] bool triggered() const;
  // Whether the recording lamp is on, or a bus transfer is open.
  [[nodiscard]] bool busy() const;
  [[nodiscard]] std::uint8_t outputs() const;
  // Of BenchOptions::pins, in the current or last run.
  [[nodiscard]] std::size_t pin_changes_to_come() const;
  [[nodiscard]] std::uint64_t core_cycles() const;
  // The rising edges of all the front end's own clocks.
  [[nodiscard]] std::uint64_t link_words() const;
  // The cycles that the front end ran on its own thread, and how often it had to be taken back
  // because the core did something unforeseen.
  [[nodiscard]] std::uint64_t cycles_run_ahead() const;
  [[nodiscard]] std::uint64_t rollbacks() const;
  // Closes the waves and gives them their name; after a failed run, only if that is free.
  void save_waves(bool replace = true);

 private:
  class Board;

  std::unique_ptr<Board> board_;
  std::string description_;  // In whole words
};

}  // namespace ibscope::sim
