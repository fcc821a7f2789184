#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/packet.hpp"
#include "capture/record_options.hpp"
#include "json.hpp"
#include "process.hpp"
#include "rdma/network/network.hpp"
#include "rdma/session.hpp"
#include "shell/simulation.hpp"
#include "temporary_folder.hpp"

namespace ibscope::cli::shell {

enum class BackendName : std::uint8_t { kModel, kVerbs, kDat };
inline constexpr std::array<std::string_view, 3> kBackendNames{"model", "verbs", "dat"};

struct Options {
  BackendName backend = BackendName::kModel;
  sim::LinkSpeed speed;
  std::uint64_t seed = 1;
  std::uint64_t rank_timeout_ns = 60'000'000'000;
  // Under `record --script`: the process that records, and the front end that it has.
  sim::Channel* recorder = nullptr;
  hw::Protocol recorded{};
};

// What the calls work on.
class Context {
  // First, since the cluster asks must_stop() while it starts.
  bool has_finished_ = false;

 public:
  explicit Context(const Options& chosen);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // Throws Failure on another backend.
  [[nodiscard]] sim::network::Network& model() const;
  [[nodiscard]] bool recorder_has_left() const;
  [[nodiscard]] bool must_stop() const;

  // A front end's own simulation, which the analyzer taps in place of the link. Null if the script
  // has opened none.
  [[nodiscard]] Simulation* bus() const { return bus_.get(); }
  void replace_bus(std::unique_ptr<Simulation> bus);

  // Without an output, the trace goes to a file that lasts as long as the shell.
  void arm(capture::RecordOptions recording);
  [[nodiscard]] bool is_armed() const { return analyzer_ != nullptr; }
  // Lets the traffic that is under way end, as long as the script need not stop.
  void settle();
  // Saves the trace. Gives the summary of `record --json`, with the trace's "path".
  Json stop_analyzer();
  // Settles, and ends all recording.
  void finish(bool has_passed);

  const Options options;
  std::optional<int> exit_status;  // That the script has asked for
  std::string trace_path;          // The latest
  rdma::Cluster cluster;
  const std::unique_ptr<rdma::Backend> backend;
  rdma::Session session;

 private:
  [[nodiscard]] Simulation& tapped() const { return bus_ ? *bus_ : *link_; }

  std::unique_ptr<Simulation> link_;  // Null on a real backend
  std::unique_ptr<Simulation> bus_;
  TemporaryFolder scratch_;
  std::unique_ptr<Process> analyzer_;
};

}  // namespace ibscope::cli::shell
