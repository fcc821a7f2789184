#include "ualink/pod/pod.hpp"

#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "ualink/pod/parts.hpp"

namespace ibscope::sim::pod {
namespace {

const Parameters& checked(const Parameters& parameters) {
  constexpr std::uint64_t kMostMemory = std::uint64_t{1} << 30;
  if (parameters.ports() > kMostPorts) {
    throw InputError(fmt::format("{} accelerators on {} switches need {} ports; the limit is {}",
                                 parameters.accelerators, parameters.switches, parameters.ports(),
                                 kMostPorts));
  }
  if (parameters.memory_bytes > kMostMemory / parameters.accelerators)
    throw InputError("all accelerators together can have 1 GiB of memory");
  if (std::max(parameters.vc_credits, parameters.pool_credits) < kMostBeats)
    throw InputError(
        fmt::format("a VC or the pool needs {} credits, for one transfer", kMostBeats));
  return parameters;
}

}  // namespace

Pod::Parts::Parts(const Parameters& parameters) : world(parameters) {
  for (std::uint32_t i = 0; i < parameters.switches; ++i) switches.emplace_back(world, i);
  for (std::uint32_t i = 0; i < parameters.accelerators; ++i) {
    accelerators.emplace_back(parameters.memory_bytes);
    for (std::uint32_t on = 0; on < parameters.switches; ++on) {
      LinkEnd::connect(ports.emplace_back(world, parameters.port(i, on), accelerators[i]).link,
                       switches[on].link(i));
    }
  }
  world.ledger.on_each = [this](const auto& done, const auto& response) { note(done, response); };
}

void Pod::Parts::note(const Transaction& transaction, const Message& response) {
  time = last_completion = now();
  failed += response.status != kSuccess;
  const auto by_layer = transaction.by_layer();
  for (std::size_t i = 0; i < layers.size() && response.status == kSuccess; ++i) {
    layers[i].total += static_cast<double>(by_layer[i]);
    layers[i].longest = std::max(layers[i].longest, by_layer[i]);
  }
  const std::uint32_t at_tap = tap.side == Side::kOriginator ? response.dst : response.src;
  if (world.parameters.port(at_tap, transaction.on_switch) == tap.port) {
    if (recent.size() == kRecent) recent.pop_front();
    recent.push_back({transaction, response.dst, response.src, response.tag, response.status});
  }
  if (is_done && is_done()) sc_core::sc_pause();
}

void Pod::Parts::follow_faults() {
  for (Port& port : ports) {
    for (const Side side : {Side::kOriginator, Side::kCompleter}) port.interface(side).wake();
  }
  for (const Fault& fault : world.faults.list) {
    if (fault.until && *fault.until > now()) fault_timer.wake_at(*fault.until);
  }
}

Pod::Pod(const Parameters& parameters) : parts_(std::make_unique<Parts>(checked(parameters))) {}
Pod::~Pod() = default;

const Parameters& Pod::parameters() const { return parts_->world.parameters; }
Picoseconds Pod::time() const { return parts_->time; }
Accelerator& Pod::accelerator(std::uint32_t number) { return parts_->accelerators[number]; }
const std::vector<Fault>& Pod::faults() const { return parts_->world.faults.list; }

std::uint64_t Pod::open() const {
  return parts_->world.ledger.opened - parts_->world.ledger.answered;
}

std::uint32_t Pod::free_tags(std::uint32_t accelerator) const {
  std::size_t most = 0;
  for (std::uint32_t on = 0; on < parameters().switches; ++on)
    most = std::max(most, parts_->world.ledger.open_at(parameters().port(accelerator, on)));
  return kTags - static_cast<std::uint32_t>(most);
}

void Pod::post(Message request, Completion done) {
  parts_->kernel.select();
  const auto on =
      static_cast<std::uint32_t>(request.address / kLargestTransfer % parameters().switches);
  parts_->world.ledger.open(request, on, std::move(done));
  Port& port = parts_->ports[parameters().port(request.src, on)];
  port.interface(Side::kOriginator).send(std::move(request));
}

bool Pod::run(const std::function<bool()>& is_done, Picoseconds patience) {
  constexpr Picoseconds kSlice = 1000 * kNs;
  constexpr Picoseconds kLifetime = 3'600'000'000'000 * kNs;
  parts_->kernel.select();
  parts_->last_completion = now();
  while (!is_done()) {
    const Picoseconds deadline = parts_->last_completion + patience;
    if (now() >= deadline) return false;
    if (deadline > kLifetime) throw InputError("a pod runs for at most an hour of its own time");
    if (check_for_stop) check_for_stop();
    const bool has_begun = sc_core::sc_start_of_simulation_invoked();
    const Picoseconds idle =
        has_begun ? sc_core::sc_time_to_pending_activity().value() / kFemtosecondsPerPs : 0;
    sc_core::sc_start(span_of(std::min(deadline - now(), std::max(kSlice, idle))));
    parts_->time = now();
  }
  return true;
}

bool Pod::run_until(const std::function<bool()>& is_done, Picoseconds patience) {
  struct Watch {
    ~Watch() { is_done = nullptr; }
    std::function<bool()>& is_done;
  };
  const Watch watch{parts_->is_done = is_done};
  return run(is_done, patience);
}

void Pod::run_for(Picoseconds time) {
  parts_->kernel.select();
  const Picoseconds end = now() + time;
  // A completion must not make it last longer.
  while (now() < end) {
    const std::uint64_t before = open();
    run_until([&] { return open() != before; }, end - now());
  }
}

void Pod::settle(Picoseconds patience) {
  run([] { return sc_core::sc_start_of_simulation_invoked() && !sc_core::sc_pending_activity(); },
      patience);
}

void Pod::add_fault(const Fault& fault) {
  parts_->kernel.select();
  parts_->world.faults.list.push_back(fault);
  if (fault.until) parts_->fault_timer.wake_at(*fault.until);
}

void Pod::clear_faults() {
  parts_->kernel.select();
  parts_->world.faults.list.clear();
  parts_->follow_faults();
}

void Pod::move_tap(const TapPlace& place) {
  auto tap = std::exchange(parts_->tapped().tap, nullptr);
  parts_->tap = place;
  parts_->recent.clear();
  set_tap(std::move(tap));
}

void Pod::set_tap(std::function<void(const Cycle&)> tap) { parts_->tapped().tap = std::move(tap); }

Cycle Pod::idle_cycle() const {
  return {.time_ns = time() / kNs, .number = divide_up(time(), parameters().clock)};
}

}  // namespace ibscope::sim::pod
