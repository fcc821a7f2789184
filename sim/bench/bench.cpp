#include "bench/bench.hpp"

#include <fmt/core.h>

#include <deque>
#include <utility>

#include "bench/core_domain.hpp"
#include "bench/host_memory.hpp"
#include "bench/memory_port.hpp"
#include "ibscope/error.hpp"
#include "kernel/kernel.hpp"

namespace ibscope::sim {
namespace {

// Short enough for Ctrl-C and progress to feel immediate.
constexpr std::uint64_t kWaitCycles = 10'000;
// Long enough for a receiver to measure the rate of its link.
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

// One of the front end's own clocks, and the inputs that come with it.
class LinkDomain final : public ClockDomain {
 public:
  LinkDomain(const sc_core::sc_module_name& name, EngineModel& model, std::size_t number,
             const FrontEndClock& clock, std::exception_ptr& failure)
      : ClockDomain(name, model, number + 1, clock.first_edge, clock.period, failure),
        number_(number) {}

  [[nodiscard]] std::uint64_t edges() const { return edges_; }

 private:
  void on_rise() override {
    model_.replay().drive_before(number_);
    model_.rise(clock_);
    ++edges_;
  }

  std::size_t number_;
  std::uint64_t edges_ = 0;
};

class Bench::Board {
 public:
  Board(const BenchOptions& options, const FrontEndRtl& front_end, Memory* outside)
      : model(options, front_end),
        period(model.replay().core_period()),
        links(make_links()),
        core("core", model, options, failure),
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

  std::deque<LinkDomain> make_links() {
    std::deque<LinkDomain> domains;
    for (const FrontEndClock& clock : model.replay().clocks())
      domains.emplace_back(sc_core::sc_gen_unique_name("link"), model, domains.size(), clock,
                           failure);
    return domains;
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
  std::exception_ptr failure;
  EngineModel model;
  Femtoseconds period;
  std::deque<LinkDomain> links;
  CoreDomain core;
  HostMemory memory;
  MemoryPort memory_port;
  HostPort host;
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

std::int64_t Bench::epoch_ns() { return board_->model.replay().epoch_ns(); }
bool Bench::interrupt_raised() const { return board_->model.pins().irq_o != 0; }
std::uint64_t Bench::interrupt_rises() const { return board_->core.interrupt_rises(); }
bool Bench::recording() const { return board_->model.pins().recording_o != 0; }
bool Bench::triggered() const { return board_->model.pins().triggered_o != 0; }
bool Bench::busy() const { return recording() || board_->core.bus.busy(); }
std::uint8_t Bench::outputs() const { return board_->model.pins().outputs_o; }
std::size_t Bench::pin_changes_to_come() const { return board_->model.replay().changes_to_come(); }
std::uint64_t Bench::core_cycles() const { return board_->core.cycles(); }
std::uint64_t Bench::link_words() const {
  std::uint64_t words = 0;
  for (const LinkDomain& link : board_->links) words += link.edges();
  return words;
}
void Bench::save_waves(bool replace) { board_->model.save_waves(replace); }

}  // namespace ibscope::sim
