#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "bench/bench.hpp"
#include "board/engine_image.hpp"
#include "source/traffic_source.hpp"

namespace ibscope::sim {

// The place of the BusEngine on a board, and the link that it taps. It starts empty.
class Fpga final : private Memory {
 public:
  Fpga(Setup setup, Memory& memory);

  // Restarts the engine on another link. A bad file throws InputError, and changes nothing.
  void connect(Setup setup);
  // A new model, whose flops start at random and then see the reset; or none.
  // Without a `protocol`, it has the front end that the link needs.
  void load(std::optional<Build> build, std::optional<hw::Protocol> protocol = {});
  // As its configuration port: it checks the image, and loads the build that this names.
  void load_image(std::string_view image);
  void restart() { load(build_, protocol_); }

  // Null while it is empty.
  [[nodiscard]] const Bench* engine() const { return bench_.get(); }
  std::uint32_t read(std::uint32_t address);
  void write(std::uint32_t address, std::uint32_t value);
  // Whether the interrupt line has risen since the last call.
  bool take_interrupt();

  // Whether simulated time should pass. An idle engine costs no CPU.
  [[nodiscard]] bool awake() const { return bench_ && bench_->core_cycles() < sleep_cycle_; }
  void run_a_moment();
  // Saves the waves. Throws InputError if the replay ended early on a damaged file.
  void finish();

 private:
  std::uint8_t* locate(std::uint64_t address, std::size_t bytes, bool write) override;
  TrafficSource& source_for(hw::Protocol protocol);
  void keep_awake();
  void report_unused_inputs();

  Memory& memory_;
  std::optional<Build> build_;
  std::optional<hw::Protocol> protocol_;
  bool is_general_image_ = false;  // One of kBuildImages is loaded
  std::unique_ptr<TrafficSource> source_;
  std::unique_ptr<TrafficSource>
      stand_in_;  // What a BusEngine for another protocol gets of the link
  std::unique_ptr<Bench> bench_;
  std::uint64_t sleep_cycle_ = 0;
  std::uint64_t interrupt_rises_ = 0;
  bool was_recording_ = false;
};

}  // namespace ibscope::sim
