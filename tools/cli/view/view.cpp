#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstdio>
#include <memory>

#include "commands.hpp"
#include "link_flags.hpp"
#include "terminal.hpp"
#include "traces/describe.hpp"
#include "traces/selection.hpp"
#include "view/pod_runner.hpp"
#include "view/recorder.hpp"
#include "view/server.hpp"
#include "view/stored_options.hpp"
#include "view/temporary_file.hpp"
#include "view/trace_routes.hpp"

namespace ibscope::cli {
namespace {

namespace fs = std::filesystem;

struct ViewOptions {
  std::string path;
  std::string folder;
  std::uint16_t port = 0;
  bool no_browser = false;
};

// Each thread would reserve 64 MiB for a heap of its own, and leave none for stacks and indexes.
void spare_address_space() {
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, 1);
}

Json start_facts(const Folder& folder, const std::string& file) {
  Json fields = Json::array();
  for (const protocol::Field& field : protocol::all_fields())
    fields.push_back(
        {{"name", field.name}, {"type", type_of(field.format)}, {"bits", field.operand.bits}});
  Json opcodes = Json::array();
  for (const protocol::OpcodeInfo& opcode : protocol::kOpcodes) {
    if (!opcode.name.empty()) opcodes.push_back(opcode.name);
  }
  for (const upli::CommandInfo& command : upli::kCommands) opcodes.push_back(command.name);
  Json settings = Json::object();
  std::string fault;
  try {
    settings = load_options();
  } catch (const std::exception& error) {
    fault = fmt::format("{}; the viewer starts with its usual options", error.what());
    report(fault);
  }
  return {{"version", IBSCOPE_VERSION},
          {"folder", folder.root().string()},
          {"file", file},
          {"fields", fields},
          {"opcodes", opcodes},
          {"settings", settings},
          {"settings_fault", fault}};
}

Json check_expression(const Request& request) {
  const auto expression = trigger::Expression::parse(request.text("text"), request.text("origin"));
  if (request.text("level") == "packet") refuse_row_fields(expression.root);
  return Json::object();
}

// Other users can read a command line, so the browser gets the token from a file that they cannot.
class BrowserLink {
 public:
  explicit BrowserLink(const std::string& url)
      : file_(
            ".html",
            fmt::format(R"(<!doctype html><meta http-equiv="refresh" content="0;url={}">)", url)) {
    std::string program = "xdg-open";
    const std::array<char*, 3> arguments{program.data(), file_.path.data(), nullptr};
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (pid_t id = 0; !file_.is_written || posix_spawnp(&id, program.c_str(), &actions, nullptr,
                                                        arguments.data(), environ) != 0)
      report("no browser could be started; open the URL in one");
    posix_spawn_file_actions_destroy(&actions);
  }

 private:
  TemporaryFile file_;
};

int view(const ViewOptions& options) {
  spare_address_space();
  std::error_code error;
  const fs::path path = fs::canonical(options.path.empty() ? "." : options.path, error);
  if (error) throw InputError(fmt::format("{}: {}", printable(options.path), error.message()));
  const fs::path root = !options.folder.empty() ? fs::path(options.folder)
                        : is_directory(path)    ? path
                                                : path.parent_path();
  if (!is_directory(root, error))
    throw InputError(fmt::format("--folder: {} is no folder", in_quotes(options.folder)));
  const Folder folder(root);
  const std::string file =
      is_directory(path) ? "" : path.lexically_relative(folder.root()).string();

  Routes routes;
  routes["start"] = {false, [&](const Request&) { return start_facts(folder, file); }};
  routes["files"] = {
      false, [&folder](const Request& request) { return folder.list(request.text("folder")); }};
  routes["check"] = {false, check_expression};
  routes["settings"] = {true, [](const Request& request) {
                          save_options(analysis::parse_object(request.text("before")),
                                       analysis::parse_object(request.text("settings")));
                          return Json::object();
                        }};
  add_trace_routes(routes, folder, file);
  Recorder recorder(folder);
  recorder.add_routes(routes);
  PodRunner pod(folder);
  pod.add_routes(routes);

  catch_signals();
  std::optional<BrowserLink> link;
  serve(options.port, routes, [&](const std::string& url) {
    std::puts(url.c_str());
    report("the viewer runs until Ctrl-C");
    if (!options.no_browser) link.emplace(url);
  });
  return kDone;
}

}  // namespace

void add_view(Command& root) {
  const auto options = std::make_shared<ViewOptions>();
  root.subcommand("view", "Record, read and measure in a browser")
      .option("FILE", "", "The trace to open, or a folder (default: this one)",
              store(options->path))
      .option("--folder", "DIR",
              "The page may open and record files under it (default: that of FILE)",
              store(options->folder))
      .option("--port", "N", "The port on 127.0.0.1 (default 0: any free one)",
              [&port = options->port](const auto& text) {
                port = static_cast<std::uint16_t>(parse_between(text, 0, UINT16_MAX));
              })
      .flag("--no-browser", "Only print the URL", options->no_browser)
      .runs([options] { return view(*options); });
}

}  // namespace ibscope::cli
