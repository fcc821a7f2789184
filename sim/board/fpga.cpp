#include "board/fpga.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "front_end.hpp"
#include "ibscope/error.hpp"

namespace ibscope::sim {
namespace {

// A register access waits for at most this.
constexpr std::uint64_t kEngineMomentCycles = 32;
// More than the engine takes to show on its pins that it has work.
constexpr std::uint64_t kLingerCycles = 2000;

}  // namespace

Fpga::Fpga(Setup setup, Memory& memory) : memory_(memory) { connect(std::move(setup)); }

void Fpga::connect(Setup setup) {
  if (!setup.replay.empty()) {
    if (std::filesystem::exists(setup.replay) && !std::filesystem::is_regular_file(setup.replay))
      throw InputError("--replay: each run starts the replay anew, so it must be a plain file");
    setup.replay = std::filesystem::absolute(setup.replay);
  }
  SignalNames& names = setup.signals;
  if (!names.file.empty()) names.file = std::filesystem::absolute(names.file);
  std::unique_ptr<TrafficSource> source = open_source(setup, {setup.protocol});
  bench_.reset();
  source_ = std::move(source);
  restart();
}

TrafficSource& Fpga::source_for(hw::Protocol protocol) {
  if (source_->traffic.front_end.protocol == protocol) return *source_;
  const Setup& setup = source_->traffic.setup;
  try {
    stand_in_ = open_source(setup, {protocol});
  } catch (const InputError& error) {
    fmt::print(stderr, "ibscope: the BusEngine taps {}, and gets no signal: {}\n",
               front_end(protocol).tapped, error.what());
    stand_in_ = open_source({.bench = setup.bench}, {.protocol = protocol, .is_dark = true});
  }
  return *stand_in_;
}

void Fpga::load(std::optional<Build> build, std::optional<hw::Protocol> protocol) {
  build_ = build;
  protocol_ = protocol;
  bench_.reset();
  sleep_cycle_ = 0;
  interrupt_rises_ = 0;
  was_recording_ = false;
  if (!build) return;
  BenchOptions options = source_->traffic.setup.bench;
  options.build = *build;
  if (is_general_image_ && source_->traffic.front_end.has_own_image)
    protocol = front_ends().front()->protocol;
  TrafficSource& source = protocol ? source_for(*protocol) : *source_;
  if (source.description() != nullptr) options.description = source.description()->text;
  bench_ = std::make_unique<Bench>(options, source.rtl(), static_cast<Memory*>(this));
}

void Fpga::load_image(std::string_view image) {
  EngineImage engine;
  try {
    engine = EngineImage::of(bytes_of_text(image));
    if (!engine.build) {
      throw InputError(fmt::format("no Verilated build has the user code {:#010x}",
                                   engine.user_code.value_or(0)));
    }
  } catch (const InputError& error) {
    fmt::print(stderr, "ibscope: the simulated FPGA stays empty: {}\n", error.what());
  }
  is_general_image_ = engine.is_general;
  load(engine.build, engine.protocol);
}

std::uint32_t Fpga::read(std::uint32_t address) {
  if (!bench_) return UINT32_MAX;
  const std::uint32_t value = bench_->read(address);
  if (bench_->busy()) keep_awake();
  return value;
}

void Fpga::write(std::uint32_t address, std::uint32_t value) {
  if (!bench_) return;
  bench_->write(address, value);
  keep_awake();
}

bool Fpga::take_interrupt() {
  return bench_ &&
         std::exchange(interrupt_rises_, bench_->interrupt_rises()) != bench_->interrupt_rises();
}

std::uint8_t* Fpga::locate(std::uint64_t address, std::size_t bytes, bool write) {
  keep_awake();
  return memory_.locate(address, bytes, write);
}

void Fpga::keep_awake() { sleep_cycle_ = bench_->core_cycles() + kLingerCycles; }

// The program that records knows nothing of this board's inputs, so it cannot say this.
void Fpga::report_unused_inputs() {
  const bool has_ended = std::exchange(was_recording_, bench_->recording()) && !bench_->recording();
  if (!has_ended || bench_->pin_changes_to_come() == 0) return;
  fmt::print(
      stderr,
      "ibscope: the run ended with {} of the changes of --inputs and --press-at still to come\n",
      bench_->pin_changes_to_come());
}

void Fpga::run_a_moment() {
  report_unused_inputs();
  bench_->run_cycles(kEngineMomentCycles);
  if (bench_->busy()) keep_awake();
}

void Fpga::finish() {
  if (bench_) bench_->save_waves();
  for (const std::string& notice : source_->notices()) fmt::print(stderr, "ibscope: {}\n", notice);
  const auto& replay = source_->traffic.replay;
  if (replay && !replay->fault().empty()) throw InputError(replay->fault());
}

}  // namespace ibscope::sim
