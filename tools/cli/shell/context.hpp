#pragma once

#include <memory>
#include <optional>
#include <string>

#include "analysis/packet.hpp"
#include "child.hpp"
#include "json.hpp"
#include "rdma/network/network.hpp"
#include "rdma/session.hpp"
#include "traffic/packet_stream.hpp"
#include "ualink/pod/pod.hpp"

namespace ibscope::cli::shell {

enum class BackendName : std::uint8_t { kModel, kVerbs, kDat };
inline constexpr std::array<std::string_view, 3> kBackendNames{"model", "verbs", "dat"};

struct Options {
  BackendName backend = BackendName::kModel;
  sim::LinkSpeed speed;
  std::uint64_t seed = 1;
  std::uint64_t rank_timeout_ns = 60'000'000'000;
  bool to_recorder = false;  // The parent process records the link
  bool records_pod = false;  // Or the pod, instead
};

// What the calls work on.
class Context {
  // First, since the cluster asks must_stop() while it starts.
  std::optional<sim::PacketSender> recorder_;

 public:
  explicit Context(const Options& chosen);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Throws Failure on another backend.
  [[nodiscard]] sim::network::Network& model() const;
  [[nodiscard]] bool recorder_has_left() const { return recorder_ && recorder_->reader_has_left(); }
  [[nodiscard]] bool must_stop() const;

  // Throws Failure if none is open.
  [[nodiscard]] sim::pod::Pod& pod() const;
  // These two throw Failure if it would disturb a recording.
  void open_pod(const sim::pod::Parameters& parameters, const sim::pod::TapPlace& tap);
  void move_tap(const sim::pod::TapPlace& tap);

  // Without an output, the trace goes to a file that lasts as long as the shell.
  void arm(std::vector<std::string> flags, const std::string& output);
  // Gives the summary of `record --json`.
  Json stop_analyzer();
  // Lets the link fall quiet, and ends all recording.
  void finish(bool has_passed);

  const Options options;
  std::optional<int> exit_status;  // That the script has asked for
  std::string trace_path;          // The latest
  rdma::Cluster cluster;
  const std::unique_ptr<rdma::Backend> backend;
  rdma::Session session;

 private:
  std::string scratch_path();
  [[nodiscard]] bool is_pod_recorded() const { return options.records_pod || analyzer_taps_pod_; }
  void tap_pod();
  void end_pod_stream(sim::PacketSender& sender);

  std::unique_ptr<sim::pod::Pod> pod_;
  bool analyzer_taps_pod_ = false;
  std::unique_ptr<Child> analyzer_;
  std::optional<sim::PacketSender> to_analyzer_;
  std::string armed_path_;
  std::string scratch_folder_;
  unsigned scratch_files_ = 0;
};

// Runs this program, and returns the JSON objects that it prints. Status 1 is no failure.
Json objects_from(const std::vector<std::string>& arguments);

}  // namespace ibscope::cli::shell
