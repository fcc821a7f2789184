#include "view/recorder.hpp"

#include "capture/descriptions.hpp"
#include "capture/devices.hpp"
#include "command_line.hpp"
#include "trigger_check.hpp"
#include "view/own_fields.hpp"
#include "view/run_options.hpp"

namespace ibscope::cli {
namespace {

constexpr std::size_t kLongestMessages = 10'000;
constexpr std::size_t kMostSamples = 300;

Json check_trigger_text(const Request& request, const Folder& folder) {
  const protocol::Description* const description = description_to_record(request, folder);
  const auto program = trigger::Program::parse(request.text("text"), "trigger", description);
  return trigger_json(program, trigger::compile(program, capture::capacity_for(description)));
}

}  // namespace

void Recorder::add_routes(Routes& routes) {
  const auto state = [this](const Request&) {
    const std::scoped_lock lock(mutex_);
    return state_;
  };
  routes["devices"] = {
      false, [](const Request&) { return capture::devices_json(capture::list_devices()); }};
  routes["trigger"] = {
      true, [this](const Request& request) { return check_trigger_text(request, folder_); }};
  routes["saveform"] = {true, [this](const Request& form) {
                          save_form(form, folder_);
                          return Json::object();
                        }};
  routes["loadform"] = {false,
                        [this](const Request& request) { return load_form(request, folder_); }};
  routes["recording"] = {false, state};
  routes["record"] = {true, [this, state](const Request& request) {
                        request.text("action") == "start" ? start(request)
                                                          : control(request.text("action"));
                        return state(request);
                      }};
}

capture::RecordOptions Recorder::options_to_start(const Request& form) const {
  using capture::BadOption;
  const std::string device = form.text("device");
  if (std::ranges::count(capture::find_devices(), device, &capture::DeviceEntry::name) == 0)
    throw BadOption("device", fmt::format("there is no device {}", in_quotes(device)));
  capture::RecordOptions options = options_of_form(form, folder_);
  try {
    folder_.require_new_recording(form.text("output"));
  } catch (const InputError& error) {
    throw BadOption("output", error.what());
  }
  options.output = relative_path(folder_, form.text("output"));
  // A run that waits for a pipe could not be stopped.
  if (std::error_code absent; capture::is_simulated(device) &&
                              !std::filesystem::is_regular_file(options.setup.replay, absent))
    throw BadOption("replay", "choose a file of the viewer's folder");
  return options;
}

void Recorder::start(const Request& request) {
  const capture::RecordOptions options = options_to_start(request);
  const std::scoped_lock lock(mutex_);
  if (state_["running"]) throw InputError("a recording is on; stop it first");
  state_ = {{"number", state_["number"].get<int>() + 1},
            {"running", true},
            {"form", request.values},
            {"output", request.text("output")},
            {"progress", Json()},
            {"written_before_trigger", 0},
            {"samples", Json::array()},
            {"summary", Json()},
            {"missed_trigger", false},
            {"messages", ""}};
  controls_.press_button = controls_.abort_upload = false;
  thread_ = std::jthread([this, options](std::stop_token stop) {
    controls_.stop = std::move(stop);
    try {
      record(options);
    } catch (const std::exception& error) {
      notice(error.what());
    }
    const std::scoped_lock at_end(mutex_);
    state_["running"] = false;
  });
}

void Recorder::record(const capture::RecordOptions& options) {
  const capture::RecordResult result = capture::record(options, *this, controls_);
  for (const std::string& text : result.notices) notice(text);
  {
    const std::scoped_lock lock(mutex_);
    add_sample(result.status);
    state_["summary"] = result.summary;
    state_["missed_trigger"] = result.missed_trigger;
    if (result.path != options.output)
      state_["output"] = std::filesystem::path(result.path).lexically_normal().string();
  }
  if (result.late_failure) std::rethrow_exception(result.late_failure);
}

void Recorder::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  state_["messages"] =
      (state_["messages"].get<std::string>() + text + '\n').substr(0, kLongestMessages);
}

void Recorder::progress(const capture::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  state_["progress"] = progress.json();
  if (progress.status.triggers == 0)
    state_["written_before_trigger"] = progress.status.written_bytes;
  add_sample(progress.status);
}

// The page draws the rates between these.
void Recorder::add_sample(const device::Status& status) {
  Json& samples = state_["samples"];
  if (!samples.empty() && samples.back()["elapsed_ns"] >= status.elapsed_ns) return;
  if (samples.size() == kMostSamples) samples.erase(0);
  const auto& [first, second] = status.directions;
  samples.push_back({{"elapsed_ns", status.elapsed_ns},
                     {"bytes", {first.bytes, second.bytes}},
                     {"packets", first.data_packets + second.data_packets},
                     {"errors", first.errors + second.errors}});
}

void Recorder::control(const std::string& action) {
  enum Action : std::uint8_t { kStop, kTrigger, kCut };
  const std::size_t chosen =
      parse_choice(action, std::array<std::string_view, 3>{"stop", "trigger", "cut"});
  const std::scoped_lock lock(mutex_);
  if (!state_["running"] || (chosen != kStop && state_["progress"].is_null()))
    throw InputError("no recording is armed");
  if (chosen == kStop) thread_.request_stop();
  if (chosen == kTrigger) controls_.press_button = true;
  if (chosen == kCut) controls_.abort_upload = true;
}

}  // namespace ibscope::cli
