#include "bench/bench.hpp"

#include <fmt/core.h>

#include <utility>

#include "bench/core_domain.hpp"
#include "bench/host_memory.hpp"
#include "bench/memory_port.hpp"
#include "bench/timeout_watch.hpp"
#include "ibscope/error.hpp"
#include "kernel/kernel.hpp"

namespace ibscope::sim {
namespace {

// Short enough for Ctrl-C and progress to feel immediate.
constexpr std::uint64_t kWaitCycles = 10'000;
// Long enough for a receiver to measure the rate of its link.
constexpr Femtoseconds kPowerUp = 1500 * kNanosecond;
constexpr Femtoseconds kDrainCycles = 64;

}  // namespace

// The host's end of the control bus. It pauses the simulation when its access is answered.
class HostPort : public sc_core::sc_module {
 public:
  explicit HostPort(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_nb_transport_bw(this, &HostPort::answer);
  }

  void begin(tlm::tlm_command command, std::uint32_t address, std::uint32_t value) {
    data = value;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<std::uint8_t*>(&data));
    payload.set_data_length(sizeof data);
    payload.set_streaming_width(sizeof data);
    payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    socket->nb_transport_fw(payload, phase, delay);
  }

  tlm_utils::simple_initiator_socket<HostPort> socket{"socket"};
  tlm::tlm_generic_payload payload;
  std::uint32_t data = 0;

 private:
  tlm::tlm_sync_enum answer(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                            sc_core::sc_time& /*delay*/) {
    sc_core::sc_pause();
    return tlm::TLM_COMPLETED;
  }
};

class Bench::Board {
 public:
  Board(const BenchOptions& options, const FrontEndRtl& front_end, Memory* outside)
      : model(options, front_end),
        period(model.replay().core_period()),
        lanes(model.front_end().lanes != nullptr ? std::make_unique<LaneDomain>(model, options)
                                                 : nullptr),
        core("core", model, lanes.get(), options, failure),
        memory(options.seed),
        memory_port("memory", outside != nullptr ? *outside : memory),
        host("host"),
        has_quick_bus(outside == nullptr && options.bus.stall_share == 0 &&
                      options.bus.latency_ns <= BusOptions().latency_ns) {
    host.socket.bind(core.control.socket);
    core.bus.socket.bind(memory_port.socket);
    run_for(kPowerUp);
  }
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board() { kernel.select(); }

  // Returns earlier if something pauses the simulation.
  void run_for(Femtoseconds time) {
    kernel.select();
    model.select();
    core.set_horizon(static_cast<Femtoseconds>(sc_core::sc_time_stamp().value()) + time);
    sc_core::sc_start(sc_core::sc_time::from_value(time));
    if (lanes) lanes->wait_for_link();
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
    if (model.assertion_failed()) throw IoError("an assertion in the RTL failed");
  }

  std::uint32_t access(tlm::tlm_command command, std::uint32_t address, std::uint32_t value) {
    constexpr Femtoseconds kMostCycles = 100;
    kernel.select();
    host.begin(command, address, value);
    run_for(kMostCycles * period);
    if (!host.payload.is_response_ok()) {
      throw IoError(fmt::format("the engine did not answer an access to {:#x}", address));
    }
    return host.data;
  }

  void write(std::uint32_t address, std::uint32_t value) {
    if (model.pins().recording_o == 0) timeouts.note_write(address, value);
    const bool arms = address == hw::recorder::kAddress + hw::recorder::kCommand.offset &&
                      hw::RecorderCommand::unpack(value).arm;
    if (arms && lanes) prepare_link();
    // A slow bus or host needs the idle times to catch up.
    if (arms) model.replay().allow_planned_steps(has_quick_bus && timeouts.all_are_quick());
    access(tlm::TLM_WRITE_COMMAND, address, value);
    if (arms && lanes) lanes->hold(false);
  }

  // The last run's traffic may still be on tape, and must not reach this one.
  void prepare_link() {
    lanes->hold(true);
    while (!lanes->is_played_out()) run_for(kDrainCycles * period);
  }

  Kernel kernel;
  std::exception_ptr failure;
  EngineModel model;
  Femtoseconds period;
  std::unique_ptr<LaneDomain> lanes;  // Null if the front end has no clocks of its own
  CoreDomain core;
  HostMemory memory;
  MemoryPort memory_port;
  HostPort host;
  const bool has_quick_bus;
  TimeoutWatch timeouts;
};

Bench::Bench(const BenchOptions& options, const FrontEndRtl& front_end, Memory* memory)
    : board_(std::make_unique<Board>(options, front_end, memory)),
      description_(options.description) {
  description_.resize(round_up(description_.size(), sizeof(std::uint32_t)));
}

Bench::~Bench() = default;

std::uint32_t Bench::read(std::uint32_t address) {
  const std::size_t in_rom = (address & ~3U) - hw::kDescriptionAddress;
  if (in_rom < description_.size())
    return load_little<std::uint32_t>(&bytes_of_text(description_)[in_rom]);
  return board_->access(tlm::TLM_READ_COMMAND, address, 0);
}

void Bench::write(std::uint32_t address, std::uint32_t value) { board_->write(address, value); }

device::Ring Bench::allocate_ring(std::uint64_t bytes, std::uint32_t segments) {
  return board_->memory.allocate(bytes, segments);
}

void Bench::wait() {
  board_->core.pause_within(kWaitCycles);
  run_cycles(kWaitCycles + 1);
}

void Bench::run_cycles(std::uint64_t cycles) {
  board_->run_for(static_cast<Femtoseconds>(cycles) * board_->period);
}

std::int64_t Bench::epoch_ns() { return board_->model.replay().epoch_ns(); }
bool Bench::interrupt_raised() const { return board_->model.pins().irq_o != 0; }
std::uint64_t Bench::interrupt_rises() const { return board_->core.interrupt_rises(); }
bool Bench::recording() const { return board_->model.pins().recording_o != 0; }
bool Bench::triggered() const { return board_->model.pins().triggered_o != 0; }
bool Bench::busy() const { return recording() || board_->core.bus.busy(); }
std::uint8_t Bench::outputs() const { return board_->model.pins().outputs_o; }
std::size_t Bench::pin_changes_to_come() const { return board_->model.replay().changes_to_come(); }
std::uint64_t Bench::core_cycles() const { return board_->core.cycles(); }
std::uint64_t Bench::link_words() const { return board_->lanes ? board_->lanes->edges() : 0; }
std::uint64_t Bench::cycles_run_ahead() const {
  return board_->lanes ? board_->lanes->cycles_run_ahead() : 0;
}
std::uint64_t Bench::rollbacks() const { return board_->lanes ? board_->lanes->rollbacks() : 0; }
void Bench::save_waves(bool replace) { board_->model.save_waves(replace); }

}  // namespace ibscope::sim
