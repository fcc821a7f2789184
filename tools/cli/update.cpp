#include <memory>

#include "commands.hpp"
#include "ibscope/update/install.hpp"
#include "terminal.hpp"
#include "update_files.hpp"
#include "update_status.hpp"
#include "update_target.hpp"

namespace ibscope::cli {
namespace {

using update::Controller;
using update::Image;
using update::State;

struct UpdateOptions {
  UpdateTarget target;
  std::vector<std::string> images;
  std::string folder;
  bool json = false;
  bool dry_run = false;
  bool no_restart = false;
};

int status(UpdateOptions& options) {
  Controller& controller = options.target.open();
  const State state = controller.state();
  fmt::print("{}", status_text(controller, state, options.json));
  const std::string why = update::why_unfit(state, controller.name(), options.target.flags());
  if (!why.empty()) report(why);
  return why.empty() ? kDone : kAnswerIsNo;
}

// The images that wait get their trial. Being reached by us is what confirms them.
int restart(Controller& controller, const UpdateTarget& target) {
  const State before = controller.state();
  const State after = controller.restart();
  bool waits = false;
  bool failed = false;
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const ibscope_slot* const wanted = before.find(kind, IBSCOPE_SLOT_PENDING);
    if (wanted == nullptr) continue;
    const std::uint32_t flags = after.slots[kind][wanted - before.slots[kind]].flags;
    waits |= (flags & IBSCOPE_SLOT_PENDING) != 0;
    failed |= (flags & (IBSCOPE_SLOT_PENDING | IBSCOPE_SLOT_ACTIVE)) == 0;
  }
  fmt::print("{} runs {}\n", printable(controller.name()), after.title());
  if (failed) report(trial_failure(after) + ", so the device went back to what it had");
  if (waits) {
    report(fmt::format(
        "an image waits for a partner that fits; to see which, run: ibscope update status {}",
        target.flags()));
  }
  return failed || waits ? kAnswerIsNo : kDone;
}

int restart_unless_told(Controller& controller, const UpdateOptions& options) {
  if (!options.no_restart) return restart(controller, options.target);
  fmt::print("The change comes with the next start, or with: ibscope update restart {}\n",
             options.target.flags());
  return kDone;
}

void send_with_progress(Controller& controller, const update::Choice& choice) {
  ProgressLine progress;
  const auto show = [&progress](const Image& image, std::size_t sent) {
    if (progress.due())
      progress.show(fmt::format("Sending {}: {}%", image.title(), 100 * sent / image.bytes.size()));
  };
  update::install(controller, choice.images, show, choice.waiting);
}

void print_dropped(const Controller& controller, const State& state, bool dry_run) {
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    if (const auto facts = state.waiting(kind)) {
      fmt::print("{} {} the waiting {}\n", printable(controller.name()),
                 dry_run ? "would drop" : "dropped", update::title_of(kind, *facts));
    }
  }
}

int keep_what_it_has(Controller& controller, const State& state, const update::Choice& choice,
                     const UpdateOptions& options) {
  const std::string name = printable(controller.name());
  if (!choice.needs_restart) {
    fmt::print("{} runs {}, and nothing newer fits\n", name, state.title());
    return kDone;
  }
  fmt::print("{} has the newest pair that fits, and needs only a restart\n", name);
  return options.dry_run ? kDone : restart_unless_told(controller, options);
}

int install(UpdateOptions& options) {
  if (options.images.empty() == options.folder.empty())
    throw InputError("give either images or --auto DIR");
  update::Choice choice;
  for (const std::string& path : options.images) choice.images.push_back(Image::load(path));
  Controller& controller = options.target.open(options.dry_run);
  const State state = controller.state();
  if (choice.images.empty()) choice = update::choose_images(state, options.folder);
  for (const std::string& why : choice.skipped) report("skipping " + why);
  if (choice.images.empty()) return keep_what_it_has(controller, state, choice, options);

  options.dry_run ? update::check_images(controller, choice.images, choice.waiting)
                  : send_with_progress(controller, choice);
  if (choice.waiting == update::Waiting::kIsDropped)
    print_dropped(controller, state, options.dry_run);
  for (const Image& image : choice.images) {
    fmt::print("{} {} {} from {}\n", printable(controller.name()),
               options.dry_run ? "would take" : "took", image.title(), printable(image.path));
  }
  std::fflush(stdout);
  if (options.dry_run || choice.images.front().header().kind == IBSCOPE_IMAGE_KEY) return kDone;
  return restart_unless_told(controller, options);
}

int roll_back(UpdateOptions& options) {
  Controller& controller = options.target.open(options.dry_run);
  const State state = controller.state();
  const auto undo = state.has_waiting() ? update::drop_waiting : update::roll_back;
  if (const std::string why = undo(controller, options.dry_run); !why.empty()) {
    report(fmt::format("{}: it cannot go back: {}", printable(controller.name()), why));
    return kAnswerIsNo;
  }
  if (state.has_waiting()) {
    print_dropped(controller, state, options.dry_run);
    return kDone;
  }
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const auto earlier = state.earlier(kind);
    if ((state.rollback_kinds >> kind & 1) == 0 || !earlier) continue;
    fmt::print("{} {} back to {}\n", printable(controller.name()),
               options.dry_run ? "would go" : "goes", update::title_of(kind, *earlier));
  }
  return options.dry_run ? kDone : restart_unless_told(controller, options);
}

}  // namespace

void add_update(Command& root) {
  Command parent =
      root.subcommand("update", "Make, check and install firmware and BusEngine images");
  add_update_file_commands(parent);
  const auto options = std::make_shared<UpdateOptions>();
  const auto command = [&](const char* name, const char* summary, int (*action)(UpdateOptions&)) {
    Command added = parent.subcommand(name, summary);
    options->target.add_flags(added);
    added.runs([options, action] { return action(*options); });
    return added;
  };
  const auto change = [&](const char* name, const char* summary, int (*action)(UpdateOptions&)) {
    return command(name, summary, action)
        .flag("--dry-run", "Ask the device, and change nothing", options->dry_run)
        .flag("--no-restart", "Leave the trial to the next start", options->no_restart);
  };
  command("status", "Show what an analyzer runs and holds", status)
      .flag("--json", "Print one JSON object", options->json);
  change("install", "Install a firmware, a BusEngine, both together, or a key", install)
      .repeated("IMAGE", "", "", [options](const auto& text) { options->images.push_back(text); })
      .option("--auto", "DIR", "Take the newest pair there that fits", store(options->folder));
  change("rollback", "Drop the images that wait, or else undo the last update", roll_back);
  command("restart", "Restart, which gives images that wait their trial",
          [](UpdateOptions& given) { return restart(given.target.open(), given.target); });
}

}  // namespace ibscope::cli
