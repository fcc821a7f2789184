#include "view/recorder.hpp"

#include "capture/descriptions.hpp"
#include "capture/devices.hpp"
#include "command_line.hpp"
#include "trigger_check.hpp"
#include "view/own_fields.hpp"

namespace ibscope::cli {
namespace {

constexpr std::size_t kLongestMessages = 10'000;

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
  routes["recording"] = {false, state};
  routes["record"] = {true, [this, state](const Request& request) {
                        request.text("action") == "start" ? start(request)
                                                          : control(request.text("action"));
                        return state(request);
                      }};
}

// The viewer runs in its folder, so with this path messages name a file as the page does.
std::string Recorder::relative_path(const std::string& name) const {
  return "./" + folder_.resolve(name).lexically_relative(folder_.root()).string();
}

Recorder::Flags Recorder::flags_of(const Request& request) const {
  const std::string device = request.text("device");
  if (std::ranges::count(capture::find_devices(), device, &capture::DeviceEntry::name) == 0)
    throw InputError(fmt::format("there is no device {}", in_quotes(device)));
  folder_.require_new_recording(request.text("output"));

  Flags flags{{"device", device}};
  const auto pass_on = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (!trim(request.text(name)).empty()) flags[name] = request.text(name);
    }
  };
  pass_on({"when", "drop", "mode", "buffer", "position", "count", "duration", "upload", "codes"});
  if (!capture::is_simulated(device)) return flags;
  // A run that waits for a pipe could not be stopped.
  if (request.text("replay").empty() || is_fifo(folder_.resolve(request.text("replay"))))
    throw InputError("choose the file that the simulated link carries");
  flags["replay"] = relative_path(request.text("replay"));
  pass_on({"protocol", "timing", "rate", "width", "prefix"});
  if (const std::string probe = probe_in(request, folder_); !probe.empty()) flags["probe"] = probe;
  return flags;
}

void Recorder::start(const Request& request) {
  const Flags flags = flags_of(request);
  const std::string output = relative_path(request.text("output"));
  const std::scoped_lock lock(mutex_);
  if (state_["running"]) throw InputError("a recording is on; stop it first");
  state_ = {{"running", true},
            {"output", request.text("output")},
            {"progress", Json()},
            {"summary", Json()},
            {"messages", ""}};
  controls_.press_button = controls_.abort_upload = false;
  thread_ = std::jthread([this, flags, output](std::stop_token stop) {
    controls_.stop = std::move(stop);
    try {
      record(flags, output);
    } catch (const std::exception& error) {
      notice(error.what());
    }
    const std::scoped_lock at_end(mutex_);
    state_["running"] = false;
  });
}

void Recorder::record(const Flags& flags, const std::string& output) {
  capture::RecordOptions options;
  options.output = output;
  for (const auto& [name, text] : flags) options.set(name, text);
  const capture::RecordResult result = capture::record(options, *this, controls_);
  for (const std::string& text : result.notices) notice(text);
  {
    const std::scoped_lock lock(mutex_);
    state_["summary"] = result.summary;
    if (result.path != options.output)
      state_["output"] = std::filesystem::path(result.path).lexically_normal().string();
  }
  if (result.late_failure) std::rethrow_exception(result.late_failure);
  if (result.missed_trigger) notice(std::string(capture::RecordResult::kMissedTrigger));
}

void Recorder::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  state_["messages"] = fmt::format("{}ibscope: {}\n", state_["messages"].get<std::string>(), text)
                           .substr(0, kLongestMessages);
}

void Recorder::progress(const capture::Progress& progress) {
  const std::scoped_lock lock(mutex_);
  state_["progress"] = progress.json();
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
