#include "view/pod_runner.hpp"

#include "child.hpp"
#include "command_line.hpp"
#include "ibscope/trace/annotate.hpp"
#include "shell/call.hpp"
#include "view/temporary_file.hpp"

namespace ibscope::cli {
namespace {

constexpr std::size_t kMostPodSteps = 100;
constexpr std::uint64_t kLargestPageLoad = 1000;
constexpr std::uint64_t kMostPodFrames = 200'000;
constexpr std::string_view kResultMark = "result: ";
constexpr std::string_view kPrintsResult = R"(
local function hex(byte) return ("%02x"):format(byte:byte()) end
if not ok then result = result:gsub("^.-:%d+: ", "") end
if type(result) == "table" then
  local parts = {}
  for key, value in pairs(result) do
    if key == "data" then value = value:gsub(".", hex) end
    if math.type(value) == "float" then value = ("%g"):format(value) end
    if type(value) ~= "table" then parts[#parts + 1] = key .. " " .. value end
  end
  table.sort(parts)
  result = table.concat(parts, ", ")
end
print("result: ", ok, result)
)";

// A number, or a string in which only letters, digits and spaces stand for themselves.
std::string lua_literal(const std::string& text, bool is_text) {
  const auto is_digit = [](char one) { return one >= '0' && one <= '9'; };
  if (!is_text && (text == "true" || text == "false")) return text;
  if (!is_text && is_digit(text.front()) && text.size() < 16 && std::ranges::count(text, '.') < 2 &&
      std::ranges::all_of(text, [&](char one) { return is_digit(one) || one == '.'; }))
    return text;
  std::string literal = "\"";
  for (const char one : text) {
    const auto byte = static_cast<unsigned char>(one);
    literal += std::isalnum(byte) != 0 || one == ' ' || one == '_' ? std::string(1, one)
                                                                   : fmt::format("\\{:03}", byte);
  }
  return literal + '"';
}

std::string lua_call(const Request& request) {
  const shell::Call* const call = shell::find_call(request.text("call"));
  if (call == nullptr || !call->name.starts_with("pod_"))
    throw InputError(fmt::format("{} is no call of the pod", in_quotes(request.text("call"))));
  if (call->name == "pod_load" && request.number("count") > kLargestPageLoad)
    throw InputError(
        fmt::format("count: the limit here is {}; a script has none", kLargestPageLoad));
  std::vector<std::string> members;
  for (const shell::Parameter& parameter : call->parameters) {
    const bool is_data = parameter.name == "data";
    const std::string given = request.text(std::string(parameter.name));
    const std::string value = is_data ? given : std::string(trim(given));
    if (!value.empty())
      members.push_back(fmt::format("{} = {}", parameter.name, lua_literal(value, is_data)));
  }
  return fmt::format("{}{{{}}}", call->name, fmt::join(members, ", "));
}

// Throws InputError if the last step was refused.
std::string result_in(const std::string& printed) {
  const std::size_t mark = printed.find(kResultMark);
  if (mark == std::string::npos) throw InputError(printed);
  const std::size_t start = mark + kResultMark.size() + 1;
  const std::string line = printed.substr(start, printed.find('\n', start) - start);
  std::string text = line.substr(line.find('\t') + 1);
  if (line.starts_with("false") && text.find(rdma::kTimeoutExpired) == std::string::npos)
    throw InputError(text);
  return text == "nil" ? "" : text;
}

}  // namespace

void PodRunner::add_routes(Routes& routes) {
  routes["pod"] = {false, [this](const Request&) {
                     const std::scoped_lock lock(mutex_);
                     return state();
                   }};
  routes["podstep"] = {true, [this](const Request& request) { return take_step(request); }};
}

Json PodRunner::state() const {
  return {{"output", output_}, {"steps", steps_}, {"result", result_}, {"free_name", free_name()}};
}

std::string PodRunner::free_name() const {
  std::string name = "pod.pcapng";
  std::error_code absent;
  for (int number = 2; exists(folder_.root() / name, absent); ++number)
    name = fmt::format("pod-{}.pcapng", number);
  return name;
}

Json PodRunner::take_step(const Request& request) {
  const std::scoped_lock lock(mutex_);
  const std::string step = lua_call(request);
  const bool is_first = step.starts_with("pod_open");
  const std::string output = is_first ? request.text("output") : output_;
  if (!is_first && steps_.empty()) throw InputError("start a pod first");
  if (is_first) folder_.require_new_recording(output);
  std::vector<std::string> steps = is_first ? std::vector<std::string>() : steps_;
  if (steps.size() == kMostPodSteps)
    throw InputError(fmt::format("the limit is {} steps; start a new pod", kMostPodSteps));
  steps.push_back(step);
  result_ = record(steps, output);
  steps_ = std::move(steps);
  output_ = output;
  return state();
}

std::string PodRunner::record(const std::vector<std::string>& steps, const std::string& output) {
  // A step that runs out of time has still happened.
  std::string script = "local ok, result\n";
  for (const std::string& step : steps)
    script += fmt::format("ok, result = pcall(function() return {} end)\n", step);
  script += kPrintsResult;
  const TemporaryFile file(".lua", script);
  if (!file.is_written) throw IoError(fmt::format("{}: cannot write it", printable(file.path)));
  // Without the analyzer first, so that a step that is refused changes no file.
  std::string result = result_in(Child::run({"shell", file.path}, folder_.root()));
#ifdef IBSCOPE_SIM
  const char* const device = "--device=sim";
#else
  const char* const device = "--device=model";
#endif
  // A later step is recorded apart, so that the file keeps what the user has noted in it.
  const std::string path = folder_.resolve(output);
  std::optional<TemporaryFile> fresh;
  if (steps.size() > 1 && std::filesystem::exists(path)) fresh.emplace(".pcapng", "");
  const std::string recorded = fresh ? fresh->path : path;
  std::vector<std::string> arguments{"record",
                                     "--protocol=ualink",
                                     device,
                                     fmt::format("--count={}", kMostPodFrames),
                                     "--json",
                                     "--script=" + file.path,
                                     "--output=" + recorded};
  if (!fresh) arguments.emplace(arguments.begin(), kReplaceNothing);
  const std::string summary = Child::run(std::move(arguments), folder_.root());
  if (fresh) trace::renew(path, checksum_, recorded);
  checksum_ = trace::frames_checksum(recorded);
  if (summary.find(R"("stop_reason":"count")") != std::string::npos)
    result +=
        fmt::format("{}the recording ends at the page's limit of {} frames; a script has none",
                    result.empty() ? "" : "; ", kMostPodFrames);
  return result;
}

}  // namespace ibscope::cli
