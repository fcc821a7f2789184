#include <filesystem>
#include <memory>

#include "commands.hpp"
#include "update/files.hpp"
#include "update/fleet.hpp"
#include "update/signing.hpp"
#include "update/status.hpp"
#include "updates/release.hpp"

namespace ibscope::cli {
namespace {

struct UpdateOptions {
  TargetFlags chosen;
  std::vector<std::string> paths;
  ChangeOptions change;
  FleetOptions fleet;
};

int update_status(UpdateOptions& options) {
  std::vector<UpdateTarget> targets = options.chosen.targets();
  const int status = options.chosen.name_a_fleet()
                         ? print_fleet_status(targets, options.fleet.json)
                         : print_status(targets.front(), options.fleet.json);
  options.chosen.save_bitstream(targets);
  return status;
}

int change_one(UpdateTarget& target, Change change, ChangeOptions options) {
  options.say = [](const std::string& line) {
    fmt::print("{}\n", line);
    std::fflush(stdout);
  };
  options.warn = report;
  const std::string problem = change(target, options).problem;
  if (!problem.empty()) report(problem);
  return problem.empty() ? kDone : kAnswerIsNo;
}

int make_change(const UpdateOptions& options, Change change) {
  std::vector<UpdateTarget> targets = options.chosen.targets(options.change.dry_run);
  if (!options.chosen.name_a_fleet()) targets.front().controller();
  const int status = options.chosen.name_a_fleet() || options.fleet.json
                         ? change_fleet(targets, change, options.change, options.fleet)
                         : change_one(targets.front(), change, options.change);
  options.chosen.save_bitstream(targets);
  return status;
}

// All that is wrong with the files is found before any analyzer is opened.
int update_install(UpdateOptions& options) {
  std::string& folder = options.change.folder;
  if (options.paths.empty() == folder.empty()) throw InputError("give either images or a folder");
  for (const std::string& path : options.paths) {
    if (std::error_code unknown; !std::filesystem::is_directory(path, unknown)) continue;
    if (options.paths.size() > 1)
      throw InputError(printable(path) +
                       ": give a folder alone; each further board needs its own flag");
    folder = path;
  }
  if (!folder.empty()) options.paths.clear();
  if (!folder.empty() && updates::Release::is_in(folder)) updates::Release::load(folder);
  for (const std::string& path : options.paths)
    updates::require_loadable(options.change.images.emplace_back(update::Image::load(path)));
  return make_change(options, install_on);
}

}  // namespace

void add_update(Command& root) {
  Command parent =
      root.subcommand("update", "Make, check and install firmware and BusEngine images");
  add_update_file_commands(parent);
  add_signing_commands(parent);
  const auto options = std::make_shared<UpdateOptions>();
  using Action = int (*)(UpdateOptions&);
  const auto command = [&](const char* name, const char* summary, Action action) {
    Command added = parent.subcommand(name, summary);
    options->chosen.add_to(added);
    added.runs([options, action] { return action(*options); });
    return added.flag("--json", "Print one JSON object", options->fleet.json);
  };
  const auto change = [&](const char* name, const char* summary, Action action) {
    return command(name, summary, action)
        .flag("--keep-going", "Go on with the other analyzers after one has failed",
              options->fleet.keep_going);
  };
  const auto change_of_images = [&](const char* name, const char* summary, Action action) {
    return change(name, summary, action)
        .flag("--dry-run", "Ask the device, and change nothing", options->change.dry_run)
        .flag("--no-restart", "Leave the trial to the next start", options->change.no_restart);
  };
  command("status", "Show what an analyzer runs and holds", update_status);
  change_of_images("install", "Install a release, a firmware, a BusEngine, both together, or a key",
                   update_install)
      .repeated("IMAGE", "", "Or a folder, as with --auto",
                [options](const auto& text) { options->paths.push_back(text); })
      .option("--auto", "DIR", "Take the newest pair there that fits",
              store(options->change.folder));
  change_of_images("rollback", "Drop the images that wait, or else undo the last update",
                   [](UpdateOptions& given) { return make_change(given, roll_back_on); });
  change("restart", "Restart, which gives images that wait their trial",
         [](UpdateOptions& given) { return make_change(given, restart_on); });
}

}  // namespace ibscope::cli
