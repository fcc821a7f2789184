#include "view/recorder.hpp"

#include <csignal>

#include "capture/devices.hpp"
#include "command_line.hpp"
#include "ibscope/trace/output_file.hpp"
#include "trigger_check.hpp"

namespace ibscope::cli {
namespace {

constexpr std::size_t kLongestMessages = 10'000;

Json check_trigger_text(const Request& request) {
  const trigger::Program program = trigger::Program::parse(request.text("text"));
  return trigger_json(program, trigger::compile(program, {}));
}

}  // namespace

Recorder::~Recorder() {
  const std::scoped_lock lock(mutex_);
  if (child_) child_->signal(SIGTERM);
}

void Recorder::add_routes(Routes& routes) {
  const auto state = [this](const Request&) {
    const std::scoped_lock lock(mutex_);
    return state_;
  };
  routes["devices"] = {false, [this](const Request&) { return devices(); }};
  routes["trigger"] = {true, check_trigger_text};
  routes["recording"] = {false, state};
  routes["record"] = {true, [this, state](const Request& request) {
                        request.text("action") == "start" ? start(request)
                                                          : control(request.text("action"));
                        return state(request);
                      }};
}

Json Recorder::devices() const {
  return analysis::parse_object(Child::run({"devices", "--json"}, folder_.root()));
}

std::vector<std::string> Recorder::arguments_for(const Request& request) const {
  const std::string device = request.text("device");
  const Json known = devices()["devices"];
  if (std::ranges::none_of(known, [&device](const Json& one) { return one["name"] == device; }))
    throw InputError(fmt::format("there is no device {}", in_quotes(device)));
  const auto from_folder = [this](const std::string& name) {
    return "./" + folder_.resolve(name).lexically_relative(folder_.root()).string();
  };
  const std::string output = request.text("output");
  folder_.require_new_recording(output);

  std::vector<std::string> arguments{kReplaceNothing,
                                     "record",
                                     "--json",
                                     "--progress",
                                     "--device=" + device,
                                     "--output=" + from_folder(output)};
  const auto pass_on = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (!trim(request.text(name)).empty())
        arguments.push_back(fmt::format("--{}={}", name, request.text(name)));
    }
  };
  pass_on({"when", "drop", "mode", "buffer", "position", "count", "duration", "upload"});
  if (request.text("codes") == "true") arguments.emplace_back("--codes");
  if (!capture::is_simulated(device)) return arguments;
  if (request.text("replay").empty())
    throw InputError("choose the file that the simulated link carries");
  arguments.push_back("--replay=" + from_folder(request.text("replay")));
  pass_on({"timing", "rate", "width"});
  return arguments;
}

void Recorder::start(const Request& request) {
  std::vector<std::string> arguments = arguments_for(request);
  const std::scoped_lock lock(mutex_);
  if (child_) throw InputError("a recording is on; stop it first");
  Child& child = child_.emplace(std::move(arguments), folder_.root());
  state_ = {{"running", true},
            {"output", request.text("output")},
            {"progress", Json()},
            {"summary", Json()},
            {"messages", ""}};
  follower_ = std::jthread([this, &child] { follow(child); });
}

void Recorder::follow(Child& child) {
  child.read_lines([this](const std::string& line) {
    const Json object = analysis::parse_object(line);
    const std::scoped_lock lock(mutex_);
    if (object.is_null()) {
      constexpr std::string_view kKeptIn = trace::NameTaken::kKeptIn;
      if (const std::size_t at = line.find(kKeptIn); at != std::string::npos)
        state_["output"] =
            std::filesystem::path(line.substr(at + kKeptIn.size())).lexically_normal().string();
      state_["messages"] =
          (state_["messages"].get<std::string>() + line + '\n').substr(0, kLongestMessages);
    } else {
      state_[object.contains("stop_reason") ? "summary" : "progress"] = object;
    }
  });
  const std::scoped_lock lock(mutex_);
  const int status = child.wait();
  if (status > kAnswerIsNo && state_["messages"].get<std::string>().empty())
    state_["messages"] = fmt::format("The recording ended with status {}.", status);
  state_["running"] = false;
  child_.reset();
}

void Recorder::control(const std::string& action) {
  constexpr std::array kSignals{SIGTERM, SIGUSR1, SIGUSR2};
  const int number =
      kSignals[parse_choice(action, std::array<std::string_view, 3>{"stop", "trigger", "cut"})];
  const std::scoped_lock lock(mutex_);
  // Before its first line it does not catch them.
  if (!child_ || (number != SIGTERM && state_["progress"].is_null()))
    throw InputError("no recording is armed");
  child_->signal(number);
}

}  // namespace ibscope::cli
