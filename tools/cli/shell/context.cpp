#include "shell/context.hpp"

#include <unistd.h>

#include "capture/record.hpp"
#include "command_line.hpp"
#include "ibscope/command_files.hpp"
#include "ibscope/trace/output_file.hpp"
#include "terminal.hpp"
#include "traffic/packet_stream.hpp"

namespace ibscope::cli::shell {
namespace {

std::unique_ptr<rdma::Backend> open_backend(const Options& options, rdma::Cluster& cluster) {
  if (options.backend == BackendName::kVerbs) return rdma::open_verbs(cluster);
  if (options.backend == BackendName::kDat) return rdma::open_dat(cluster);
  return std::make_unique<sim::network::Network>(cluster, options.speed, options.seed);
}

class SimulatedLink final : public Simulation {
 public:
  explicit SimulatedLink(sim::network::Network& network) : network_(network) {
    network.link().tap = [this](const sim::Packet& packet) {
      for_each_recorder([&packet](sim::Channel& recorder) { send_packet(recorder, packet); });
    };
  }
  ~SimulatedLink() override { network_.link().tap = nullptr; }

  [[nodiscard]] hw::Protocol protocol() const override { return hw::Protocol::kInfiniband; }
  void settle() override { network_.settle(); }

 private:
  sim::network::Network& network_;
};

// The analyzer's process. Once its device is open, no signal stops it: it saves all that the shell
// has sent, even if the shell dies.
int run_analyzer(capture::RecordOptions recording, sim::Channel& shell) {
  struct Listener final : capture::Observer {
    void opened(bool /*uploads*/, bool /*waits*/) override { catch_signals(); }
    void notice(const std::string& text) override { notices.push_back(text); }

    std::vector<std::string> notices;
  } listener;
  setpgid(0, 0);  // Out of the reach of the terminal's Ctrl-C
  begin_command(false);
  recording.connect = [&shell](hw::Protocol) { return &shell; };
  capture::Controls controls;
  capture::RecordResult result = capture::record(recording, listener, controls);
  if (result.late_failure) std::rethrow_exception(result.late_failure);
  std::ranges::copy(result.notices, std::back_inserter(listener.notices));
  // A script finds a missed trigger in the summary, and needs no advice about it.
  if (result.missed_trigger) listener.notices.clear();
  result.summary["path"] = result.path;
  send_json(shell, sim::MessageType::kResult,
            {{"summary", result.summary}, {"notices", listener.notices}});
  return kDone;
}

}  // namespace

Context::Context(const Options& chosen)
    : options(chosen),
      cluster(chosen.rank_timeout_ns, [this] { return must_stop(); }),
      backend(open_backend(chosen, cluster)),
      session(*backend) {
  if (options.backend != BackendName::kModel) return;
  link_ = std::make_unique<SimulatedLink>(model());
  if (options.recorder != nullptr && options.recorded == link_->protocol())
    link_->attach(*options.recorder);
}

sim::network::Network& Context::model() const {
  if (options.backend != BackendName::kModel)
    throw rdma::Failure(rdma::kNotSupported, "this needs the simulated link of --backend model");
  return static_cast<sim::network::Network&>(*backend);
}

bool Context::recorder_has_left() const {
  return options.recorder != nullptr && !has_finished_ && options.recorder->has_news();
}

bool Context::must_stop() const { return stop_requested() || exit_status || recorder_has_left(); }

void Context::replace_bus(std::unique_ptr<Simulation> bus) {
  bus_ = std::move(bus);
  if (options.recorder != nullptr) bus_->attach(*options.recorder);
}

void Context::arm(capture::RecordOptions recording) {
  sim::network::Link& link = model().link();
  if (analyzer_) throw rdma::Failure(rdma::kInvalidState, "it is armed already");
  if (trace::names_stdout(recording.output))
    throw rdma::Failure(rdma::kInvalidParameter, "output must be a file");
  if (recording.output.empty()) recording.output = scratch_.new_path(".pcapng");
  recording.protocol = tapped().protocol();
  recording.setup.link.speed = link.speed();
  recording.setup.bench.seed = options.seed;

  auto analyzer = std::make_unique<Process>(
      [&recording](sim::Channel& shell) { return run_analyzer(recording, shell); });
  sim::Channel& channel = analyzer->channel();
  channel.gives_up = [this] { return must_stop(); };
  if (!channel.receive()) {
    cluster.check_for_stop();
    throw rdma::Failure(rdma::kAbort, "the analyzer did not start");
  }
  channel.gives_up = nullptr;
  analyzer_ = std::move(analyzer);
  tapped().attach(channel);
  if (!bus_) link.owe_updates();
}

void Context::settle() {
  try {
    for (Simulation* const simulation : {link_.get(), bus_.get()}) {
      if (simulation != nullptr && !must_stop()) simulation->settle();
    }
  } catch (const rdma::Failure& failure) {
    // A trace is about to be saved, and a stop must not prevent that.
    if (failure.status != rdma::kInterrupted) throw;
  }
}

Json Context::stop_analyzer() {
  if (!analyzer_) throw rdma::Failure(rdma::kInvalidState, "it is not armed");
  const auto analyzer = std::move(analyzer_);
  tapped().detach(analyzer->channel());
  Json result = analyzer->result();
  for (const Json& notice : result["notices"]) report(notice.get<std::string>());
  trace_path = result["summary"]["path"];
  return result["summary"];
}

void Context::finish(bool has_passed) {
  if (cluster.size() > 1 && !has_passed) exit_status = kAnswerIsNo;
  if (analyzer_ || options.recorder != nullptr) settle();
  if (options.recorder != nullptr) tapped().detach(*options.recorder);
  has_finished_ = true;
  if (!analyzer_) return;
  const Json summary = stop_analyzer();
  if (!scratch_.holds(trace_path))
    report(fmt::format("{}: {} packets", printable(trace_path), summary["packets"].dump()));
}

}  // namespace ibscope::cli::shell
