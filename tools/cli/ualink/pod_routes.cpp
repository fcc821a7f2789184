#include "ualink/pod_routes.hpp"

#include <memory>
#include <mutex>

#include "ibscope/trace/annotate.hpp"
#include "shell/call.hpp"
#include "shell/lua_values.hpp"
#include "temporary_folder.hpp"
#include "ualink/joined_trace.hpp"
#include "ualink/live_pod.hpp"

namespace ibscope::cli {
namespace {

constexpr std::size_t kMostPodSteps = 100;
constexpr std::uint64_t kLargestPageLoad = 1000;
constexpr std::uint64_t kMostPodFrames = 200'000;

// A form has only texts. One that is a number or a flag stands for that.
Json value_of(std::string_view text) {
  const Json value = Json::parse(text, nullptr, false);
  return value.is_boolean() || value.is_number() ? value : Json(text);
}

LivePod::Step step_of(const Request& request) {
  const shell::Call* const call = shell::find_call(request.text("call"));
  if (call == nullptr || !call->name.starts_with("pod_"))
    throw InputError(fmt::format("{} is no call of the pod", in_quotes(request.text("call"))));
  if (call->name == "pod_load" && request.number("count") > kLargestPageLoad)
    throw InputError(
        fmt::format("count: the limit here is {}; a script has none", kLargestPageLoad));
  LivePod::Step step{std::string(call->name), Json::object()};
  for (const shell::Parameter& parameter : call->parameters) {
    const std::string name(parameter.name);
    const std::string text = request.text(name);
    if (name == "data" && !text.empty()) step.values[name] = text;
    if (name != "data" && !trim(text).empty()) step.values[name] = value_of(trim(text));
  }
  return step;
}

// As a script would have it.
std::string step_text(const LivePod::Step& step) {
  std::vector<std::string> members;
  for (const auto& member : step.values.items())
    members.push_back(fmt::format("{} = {}", member.key(), shell::lua_text(member.value())));
  return fmt::format("{}{{{}}}", step.call, fmt::join(members, ", "));
}

// Data that was read need not be text.
Json with_data_in_hex(Json result) {
  if (result.contains("data"))
    result["data"] = to_hex(bytes_of_text(result["data"].get<std::string>()));
  if (result.contains("old")) result["old"] = dump(result["old"]);
  return result;
}

class PodRoutes {
 public:
  explicit PodRoutes(const Folder& folder) : folder_(folder) {}

  Json state() {
    const std::scoped_lock lock(mutex_);
    return {{"output", run_.output},   {"steps", run_.steps},   {"call", run_.call},
            {"result", run_.result},   {"notice", run_.notice}, {"faults", run_.faults},
            {"free_name", free_name()}};
  }

  // A step that fails changes neither the pod nor the file.
  void take_step(const Request& request) {
    const std::scoped_lock lock(mutex_);
    const LivePod::Step step = step_of(request);
    const bool is_first = step.call == "pod_open";
    Run run = is_first ? Run{.output = request.text("output")} : run_;
    if (is_first) folder_.require_new_recording(run.output);
    if (!is_first && run.steps.empty()) throw InputError("start a pod first");
    if (!is_first && !request.text("shown").empty() && request.text("shown") != run.output)
      throw InputError("the pod of this trace has ended");
    if (run.steps.size() == kMostPodSteps)
      throw InputError(fmt::format("the limit is {} steps; start a new pod", kMostPodSteps));

    const LivePod::Trial trial =
        pod_.try_step(step, kMostPodFrames - run.frames,
                      {run.scratch->new_path(".pcapng"), run.scratch->new_path(".pcapng")});
    run.steps.push_back(step_text(step));
    run.call = step.call;
    run.result = with_data_in_hex(trial.result);
    run.notice = trial.timeout;
    run.faults = trial.faults;
    if (save(run, trial.traces) == kMostPodFrames) {
      run.notice +=
          fmt::format("{}the recording ends at the page's limit of {} frames; a script has none",
                      run.notice.empty() ? "" : "; ", kMostPodFrames);
    }
    pod_.keep_step(step);
    run_ = std::move(run);
  }

 private:
  // What there is of one pod.
  struct Run {
    std::string output;
    std::vector<std::string> steps;
    // These four are of the last step.
    std::string call;
    Json result;
    std::string notice;
    Json faults = Json::array();
    std::vector<std::string> traces;  // One for each step, until there is no more room
    std::uint64_t frames = 0;         // In those
    std::uint32_t checksum = 0;       // Of the frames that the output was last given
    std::shared_ptr<TemporaryFolder> scratch = std::make_shared<TemporaryFolder>();
  };

  // Writes the output from the steps' traces and a trial's. Gives its number of frames.
  std::uint64_t save(Run& run, const std::vector<std::string>& of_trial) const {
    std::vector<std::string> parts = run.traces;
    parts.insert(parts.end(), of_trial.begin(), of_trial.end());
    // A file that is there may have the user's markers and comment, which renew() keeps.
    const std::string path = folder_.resolve(run.output);
    const bool renews = !run.traces.empty() && std::filesystem::exists(path);
    const std::string fresh = renews ? run.scratch->new_path(".pcapng") : path;
    const std::vector<std::uint64_t> frames = join_traces(parts, fresh);
    if (renews) trace::renew(path, run.checksum, fresh);
    run.checksum = trace::frames_checksum(fresh);
    if (renews) std::filesystem::remove(fresh);
    if (!of_trial.empty()) {
      run.frames = frames[run.traces.size()];
      run.traces.push_back(of_trial.front());
    }
    return frames.back();
  }

  [[nodiscard]] std::string free_name() const {
    std::string name = "pod.pcapng";
    std::error_code absent;
    for (int number = 2; exists(folder_.root() / name, absent); ++number)
      name = fmt::format("pod-{}.pcapng", number);
    return name;
  }

  const Folder& folder_;
  std::mutex mutex_;
  Run run_;
  LivePod pod_;
};

}  // namespace

void add_pod_routes(Routes& routes, const Folder& folder) {
  const auto pod = std::make_shared<PodRoutes>(folder);
  routes["pod"] = {false, [pod](const Request&) { return pod->state(); }};
  routes["podstep"] = {true, [pod](const Request& request) {
                         pod->take_step(request);
                         return pod->state();
                       }};
}

}  // namespace ibscope::cli
