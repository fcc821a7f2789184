#include "bench/bench.hpp"

#include <fmt/core.h>

#include <utility>

#include "bench/core_domain.hpp"
#include "bench/host_memory.hpp"
#include "bench/link_domain.hpp"
#include "bench/memory_port.hpp"
#include "ibscope/error.hpp"
#include "kernel/kernel.hpp"

namespace ibscope::sim {
namespace {

// Short enough for Ctrl-C and progress to feel immediate.
constexpr std::uint64_t kWaitCycles = 10'000;
// The receivers need two windows to tell the rate.
constexpr Femtoseconds kPowerUp = 1500 * kNanosecond;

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

struct Lanes {
  Lanes(EngineModel& model, std::unique_ptr<Stimulus> what, std::exception_ptr& failure)
      : stimulus(std::move(what)),
        link0("link0", model, kLinkClock0, *stimulus, failure),
        link1("link1", model, kLinkClock1, *stimulus, failure) {}

  std::unique_ptr<Stimulus> stimulus;
  LinkDomain link0;
  LinkDomain link1;
};

class Bench::Board {
 public:
  // Without a stimulus, it has a tap on UPLI.
  Board(const BenchOptions& options, std::unique_ptr<Stimulus> stimulus, const UpliInput& tap,
        Memory* outside)
      : period(core_period_fs(options.speed)),
        model(options.seed, options.waves, stimulus ? options.build : Build::kUpli),
        lanes(stimulus ? std::make_unique<Lanes>(model, std::move(stimulus), failure) : nullptr),
        replay(make_replay(options, tap)),
        core("core", model, *replay, options, failure),
        memory(options.seed),
        memory_port("memory", outside != nullptr ? *outside : memory),
        host("host") {
    host.socket.bind(core.control.socket);
    core.bus.socket.bind(memory_port.socket);
    run_for(kPowerUp);
  }
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  ~Board() { kernel.select(); }

  std::unique_ptr<Replay> make_replay(const BenchOptions& options, const UpliInput& tap) {
    if (lanes) return std::make_unique<LaneReplay>(model.pins(), options, *lanes->stimulus);
    return std::make_unique<UpliReplay>(model.pins(), options, tap);
  }

  // Returns earlier if something pauses the simulation.
  void run_for(Femtoseconds time) {
    kernel.select();
    model.select();
    sc_core::sc_start(sc_core::sc_time::from_value(time));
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

  Kernel kernel;
  Femtoseconds period;
  std::exception_ptr failure;
  EngineModel model;
  std::unique_ptr<Lanes> lanes;
  std::unique_ptr<Replay> replay;
  CoreDomain core;
  HostMemory memory;
  MemoryPort memory_port;
  HostPort host;
};

Bench::Bench(const BenchOptions& options, std::unique_ptr<Stimulus> stimulus, Memory* memory)
    : board_(std::make_unique<Board>(options, std::move(stimulus), UpliInput{}, memory)) {}

Bench::Bench(const BenchOptions& options, const UpliInput& input, Memory* memory)
    : board_(std::make_unique<Board>(options, nullptr, input, memory)) {}

Bench::~Bench() = default;

std::uint32_t Bench::read(std::uint32_t address) {
  return board_->access(tlm::TLM_READ_COMMAND, address, 0);
}

void Bench::write(std::uint32_t address, std::uint32_t value) {
  board_->access(tlm::TLM_WRITE_COMMAND, address, value);
}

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

std::int64_t Bench::epoch_ns() { return board_->replay->epoch_ns(); }
bool Bench::interrupt_raised() const { return board_->model.pins().irq_o != 0; }
std::uint64_t Bench::interrupt_rises() const { return board_->core.interrupt_rises(); }
bool Bench::recording() const { return board_->model.pins().recording_o != 0; }
bool Bench::triggered() const { return board_->model.pins().triggered_o != 0; }
bool Bench::busy() const { return recording() || board_->core.bus.busy(); }
std::uint8_t Bench::outputs() const { return board_->model.pins().outputs_o; }
std::size_t Bench::pin_changes_to_come() const { return board_->replay->changes_to_come(); }
std::uint64_t Bench::core_cycles() const { return board_->core.cycles(); }
std::uint64_t Bench::link_words() const {
  return board_->lanes ? board_->lanes->link0.words() + board_->lanes->link1.words() : 0;
}
void Bench::save_waves(bool replace) { board_->model.save_waves(replace); }

}  // namespace ibscope::sim
