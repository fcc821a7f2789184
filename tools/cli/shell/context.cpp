#include "shell/context.hpp"

#include <filesystem>

#include "ibscope/trace/output_file.hpp"
#include "link_flags.hpp"
#include "terminal.hpp"
#include "ualink/cycle_stream.hpp"

namespace ibscope::cli::shell {
namespace {

std::unique_ptr<rdma::Backend> open_backend(const Options& options, rdma::Cluster& cluster) {
  if (options.backend == BackendName::kVerbs) return rdma::open_verbs(cluster);
  if (options.backend == BackendName::kDat) return rdma::open_dat(cluster);
  return std::make_unique<sim::network::Network>(cluster, options.speed, options.seed);
}

Json objects_until_end(Child& child) {
  constexpr std::size_t kMostObjects = 100'000;
  constexpr std::string_view kSignature = "ibscope: ";
  Json objects = Json::array();
  std::string messages;
  child.read_lines([&](const std::string& line) {
    if (objects.size() == kMostObjects) {
      throw rdma::Failure(
          rdma::kNoResources,
          fmt::format("there are over {} rows; narrow them with 'where'", kMostObjects));
    }
    if (line.starts_with('{')) return objects.push_back(Json::parse(line));
    messages += (messages.empty() ? "" : "\n") +
                line.substr(line.starts_with(kSignature) ? kSignature.size() : 0);
  });
  const int status = child.wait();
  if (status > kAnswerIsNo && messages.empty())
    messages = fmt::format("its process ended with status {}", status);
  if (status > kAnswerIsNo)
    throw rdma::Failure(status == kBadInput ? rdma::kInvalidParameter : rdma::kAbort, messages);
  if (status == kDone && !messages.empty()) report(messages);
  return objects;
}

}  // namespace

Json objects_from(const std::vector<std::string>& arguments) {
  Child child(arguments, ".");
  return objects_until_end(child);
}

Context::Context(const Options& chosen)
    : options(chosen),
      cluster(chosen.rank_timeout_ns, [this] { return must_stop(); }),
      backend(open_backend(chosen, cluster)),
      session(*backend) {
  if (options.backend != BackendName::kModel) return;
  if (options.to_recorder) recorder_.emplace(Descriptor(Child::kSocket));
  if (recorder_ && options.records_pod) sim::send_cycle(*recorder_, {});
  model().link().tap = [this](const sim::Packet& packet) {
    if (recorder_ && !options.records_pod) recorder_->send(packet);
    if (to_analyzer_ && !analyzer_taps_pod_) to_analyzer_->send(packet);
  };
}

Context::~Context() {
  analyzer_.reset();
  std::error_code ignored;
  if (!scratch_folder_.empty()) std::filesystem::remove_all(scratch_folder_, ignored);
}

sim::network::Network& Context::model() const {
  if (options.backend != BackendName::kModel)
    throw rdma::Failure(rdma::kNotSupported, "this needs the simulated link of --backend model");
  return static_cast<sim::network::Network&>(*backend);
}

sim::pod::Pod& Context::pod() const {
  if (!pod_) throw rdma::Failure(rdma::kInvalidState, "there is no pod before pod_open()");
  return *pod_;
}

void Context::open_pod(const sim::pod::Parameters& parameters, const sim::pod::TapPlace& tap) {
  if (options.backend != BackendName::kModel)
    throw rdma::Failure(rdma::kNotSupported, "the pod is a model, and needs --backend model");
  if (recorder_ && !options.records_pod)
    throw rdma::Failure(rdma::kInvalidState, "to record a pod, give --protocol ualink");
  if (analyzer_) throw rdma::Failure(rdma::kInvalidState, "the analyzer is armed; open it first");
  if (pod_ && is_pod_recorded())
    throw rdma::Failure(rdma::kInvalidState, "a recording can have only one pod");
  pod_ = std::make_unique<sim::pod::Pod>(parameters);
  pod_->check_for_stop = [this] { cluster.check_for_stop(); };
  pod_->move_tap(tap);
  if (is_pod_recorded()) tap_pod();
}

void Context::move_tap(const sim::pod::TapPlace& tap) {
  if (is_pod_recorded() && pod().time() != 0)
    throw rdma::Failure(rdma::kInvalidState, "a recording can have only one port");
  pod().move_tap(tap);
}

void Context::tap_pod() {
  pod_->set_tap([this](const sim::Cycle& cycle) {
    const auto send = [&](std::optional<sim::PacketSender>& sender) {
      if (!sender || sender->reader_has_left()) return;
      sim::send_cycle(*sender, cycle);
      if (sender->is_asked_to_end()) sim::send_report(*sender, dump(pod_->report()));
    };
    if (options.records_pod) send(recorder_);
    if (analyzer_taps_pod_) send(to_analyzer_);
  });
}

void Context::end_pod_stream(sim::PacketSender& sender) {
  constexpr sim::pod::Picoseconds kPatience = 100'000 * sim::pod::kNs;
  if (!pod_ || sender.reader_has_left()) return;
  const auto check = std::exchange(pod_->check_for_stop, nullptr);
  if (!must_stop()) pod_->settle(kPatience);
  pod_->check_for_stop = check;
  sim::send_cycle(sender, pod_->idle_cycle());
  sim::send_report(sender, dump(pod_->report()));
}

bool Context::must_stop() const { return stop_requested() || exit_status || recorder_has_left(); }

std::string Context::scratch_path() {
  if (scratch_folder_.empty()) {
    std::string name = std::filesystem::temp_directory_path() / "ibscope-shell-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) rdma::fail_with_errno(printable(name));
    scratch_folder_ = name;
  }
  return fmt::format("{}/{}.pcapng", scratch_folder_, ++scratch_files_);
}

void Context::arm(std::vector<std::string> flags, const std::string& output) {
  sim::network::Link& link = model().link();
  if (analyzer_) throw rdma::Failure(rdma::kInvalidState, "it is armed already");
  if (trace::names_stdout(output))
    throw rdma::Failure(rdma::kInvalidParameter, "output must be a file");
  armed_path_ = output.empty() ? scratch_path() : output;
  flags.insert(flags.begin(), {"record", "--from-shell", "--json", "--output=" + armed_path_,
                               fmt::format("--seed={}", options.seed)});
  std::ranges::copy(speed_flags(link.speed()), std::back_inserter(flags));
  if (pod_) flags.emplace_back("--protocol=ualink");
  auto child = std::make_unique<Child>(flags, ".",
                                       Child::Options{.has_socket = true, .has_own_group = true});
  sim::PacketSender sender(std::move(child->socket));
  if (!sender.await_reader()) {
    cluster.check_for_stop();
    objects_until_end(*child);
    throw rdma::Failure(rdma::kAbort, "the analyzer did not start");
  }
  analyzer_ = std::move(child);
  to_analyzer_ = std::move(sender);
  analyzer_taps_pod_ = pod_ != nullptr;
  if (!pod_) return link.owe_updates();
  sim::send_cycle(*to_analyzer_, pod_->idle_cycle());
  tap_pod();
}

Json Context::stop_analyzer() {
  if (!analyzer_) throw rdma::Failure(rdma::kInvalidState, "it is not armed");
  if (!must_stop()) model().settle();
  if (to_analyzer_ && analyzer_taps_pod_) end_pod_stream(*to_analyzer_);
  analyzer_taps_pod_ = false;
  if (pod_ && !is_pod_recorded()) pod_->set_tap(nullptr);
  if (to_analyzer_) to_analyzer_->flush();
  to_analyzer_.reset();
  const auto child = std::move(analyzer_);
  Json summary = objects_until_end(*child).at(0);
  summary["path"] = trace_path = armed_path_;
  return summary;
}

void Context::finish(bool has_passed) {
  if (cluster.size() > 1 && !has_passed) exit_status = kAnswerIsNo;
  if (analyzer_) {
    const Json summary = stop_analyzer();
    if (scratch_folder_.empty() || !trace_path.starts_with(scratch_folder_))
      report(fmt::format("{}: {} packets", printable(trace_path), summary["packets"].dump()));
  }
  if (recorder_) {
    if (!must_stop()) model().settle();
    if (options.records_pod && !pod_) report("the script opened no pod; pod_open() does");
    if (options.records_pod) end_pod_stream(*recorder_);
    recorder_->flush();
  }
}

}  // namespace ibscope::cli::shell
