#include "ualink/pod_simulation.hpp"

#include "ualink/cycle_stream.hpp"

namespace ibscope::cli::shell {
namespace {

class PodSimulation final : public Simulation {
 public:
  explicit PodSimulation(const sim::pod::Parameters& parameters) : pod(parameters) {}

  [[nodiscard]] hw::Protocol protocol() const override { return hw::Protocol::kUalink; }
  void settle() override { pod.settle(100'000 * sim::pod::kNs); }

  sim::pod::Pod pod;

 private:
  void begin_stream(sim::Channel& recorder) override {
    send_cycle(recorder, pod.idle_cycle());
    pod.set_tap([this](const sim::Cycle& cycle) {
      for_each_recorder([&cycle](sim::Channel& each) { send_cycle(each, cycle); });
    });
  }

  void end_stream(sim::Channel& recorder) override {
    send_cycle(recorder, pod.idle_cycle());
    recorder.send(sim::MessageType::kEnd, bytes_of_text(dump(pod.report())));
  }
};

bool is_recorded(const Context& context) {
  return context.is_armed() || context.options.recorder != nullptr;
}

}  // namespace

void open_pod(Context& context, const sim::pod::Parameters& parameters,
              const sim::pod::TapPlace& tap) {
  if (context.options.backend != BackendName::kModel)
    throw rdma::Failure(rdma::kNotSupported, "the pod is a model, and needs --backend model");
  if (context.options.recorder != nullptr && context.options.recorded != hw::Protocol::kUalink)
    throw rdma::Failure(rdma::kInvalidState, "to record a pod, give --protocol ualink");
  if (context.is_armed())
    throw rdma::Failure(rdma::kInvalidState, "the analyzer is armed; open it first");
  if (context.bus() != nullptr && is_recorded(context))
    throw rdma::Failure(rdma::kInvalidState, "a recording can have only one pod");
  auto simulation = std::make_unique<PodSimulation>(parameters);
  simulation->pod.check_for_stop = [&context] { context.cluster.check_for_stop(); };
  simulation->pod.move_tap(tap);
  context.replace_bus(std::move(simulation));
}

sim::pod::Pod& pod_of(const Context& context) {
  auto* const simulation = dynamic_cast<PodSimulation*>(context.bus());
  if (simulation == nullptr)
    throw rdma::Failure(rdma::kInvalidState, "there is no pod before pod_open()");
  // A tap slows the pod down. A recording may end inside the tap, so it is taken off only here.
  if (!simulation->has_recorders()) simulation->pod.set_tap(nullptr);
  return simulation->pod;
}

void move_tap(const Context& context, const sim::pod::TapPlace& tap) {
  if (is_recorded(context) && pod_of(context).time() != 0)
    throw rdma::Failure(rdma::kInvalidState, "a recording can have only one port");
  pod_of(context).move_tap(tap);
}

}  // namespace ibscope::cli::shell
