#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "analysis/link_rates.hpp"
#include "commands.hpp"
#include "front_end_hooks.hpp"
#include "ibscope/command_files.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/output_file.hpp"
#include "link_flags.hpp"
#include "temporary_folder.hpp"
#include "terminal.hpp"
#include "traces/describe.hpp"
#include "view/recorder.hpp"
#include "view/server.hpp"
#include "view/stored_options.hpp"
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

// What the page needs to show a front end that has no module in it.
Json front_end_json(const protocol::FrontEnd& front_end) {
  std::vector<std::string> headers;
  for (const protocol::Field& field : front_end.fields) {
    const std::string header(split(field.name, '.').front());
    if (std::ranges::count(headers, header) == 0) headers.push_back(header);
  }
  return {{"name", front_end.name}, {"headers", headers}, {"opcode_field", front_end.opcode_field}};
}

Json start_facts(const Folder& folder, const std::string& file) {
  Json fields = Json::array();
  for (const protocol::Field& field : protocol::all_fields())
    fields.push_back(
        {{"name", field.name}, {"type", type_of(field.format)}, {"bits", field.operand.bits}});
  Json opcodes = Json::array();
  Json described = Json::array();
  for (const protocol::FrontEnd* const front_end : protocol::front_ends()) {
    for (const protocol::Opcode& opcode : front_end->opcodes) opcodes.push_back(opcode.name);
    described.push_back(front_end_json(*front_end));
  }
  Json rates = Json::array();
  for (const analysis::NamedRate& rate : analysis::named_rates()) rates.push_back(rate.name);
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
          {"front_ends", described},
          {"rates", rates},
          {"settings", settings},
          {"settings_fault", fault}};
}

// Other users can read a command line, so the browser gets the token from a file that they cannot.
void open_browser(const std::string& url, TemporaryFolder& scratch) {
  std::string path = scratch.new_path(".html");
  trace::OutputFile link(path, trace::FileKind::kText);
  link.write(fmt::format(R"(<!doctype html><meta http-equiv="refresh" content="0;url={}">)", url));
  link.commit();

  std::string program = "xdg-open";
  const std::array<char*, 3> arguments{program.data(), path.data(), nullptr};
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  pid_t id = 0;
  const int cause =
      posix_spawnp(&id, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0) throw IoError(std::strerror(cause));
}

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

  fs::current_path(folder.root());
  begin_command(/*replaces_nothing=*/true);

  Routes routes;
  for (const FrontEnd* const front_end : front_ends()) {
    if (front_end->add_routes != nullptr) front_end->add_routes(routes, folder);
  }
  routes["start"] = {false, [&](const Request&) { return start_facts(folder, file); }};
  routes["files"] = {
      false, [&folder](const Request& request) { return folder.list(request.text("folder")); }};
  routes["settings"] = {true, [](const Request& request) {
                          save_options(analysis::parse_object(request.text("before")),
                                       analysis::parse_object(request.text("settings")));
                          return Json::object();
                        }};
  add_trace_routes(routes, folder, file);
  Recorder recorder(folder);
  recorder.add_routes(routes);

  catch_signals();
  TemporaryFolder scratch;
  serve(options.port, routes, [&](const std::string& url) {
    std::puts(url.c_str());
    report("the viewer runs until Ctrl-C");
    try {
      if (!options.no_browser) open_browser(url, scratch);
    } catch (const std::runtime_error&) {
      report("no browser could be started; open the URL in one");
    }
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
