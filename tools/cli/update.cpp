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
  const std::string why = update::why_unfit(state, controller.name());
  if (!why.empty()) report(why);
  return why.empty() ? kDone : kAnswerIsNo;
}

// The images that wait get their trial. Being reached by us is what confirms them.
int restart(Controller& controller) {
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
  if (waits) report("an image waits for a partner that fits; 'ibscope update status' shows which");
  return failed || waits ? kAnswerIsNo : kDone;
}

int restart_unless_told(Controller& controller, const UpdateOptions& options) {
  if (!options.no_restart) return restart(controller);
  fmt::print("The trial comes with the next start, or with 'ibscope update restart'\n");
  return kDone;
}

void send_with_progress(Controller& controller, const std::vector<Image>& images) {
  ProgressLine progress;
  update::install(controller, images, [&progress](const Image& image, std::size_t sent) {
    if (progress.due())
      progress.show(fmt::format("Sending {}: {}%", image.title(), 100 * sent / image.bytes.size()));
  });
}

int install(UpdateOptions& options) {
  if (options.images.empty() == options.folder.empty())
    throw InputError("give either images or --auto DIR");
  std::vector<Image> images(options.images.size());
  std::ranges::transform(options.images, images.begin(), Image::load);
  Controller& controller = options.target.open();
  const std::string name = printable(controller.name());
  if (images.empty()) {
    const State state = controller.state();
    update::Choice choice = update::choose_images(state, options.folder);
    for (const std::string& why : choice.skipped) report("skipping " + why);
    images = std::move(choice.images);
    if (images.empty()) {
      fmt::print("{} runs {}, and nothing newer fits\n", name, state.title());
      return kDone;
    }
  }

  options.dry_run ? update::check_images(controller, images)
                  : send_with_progress(controller, images);
  for (const Image& image : images) {
    fmt::print("{} {} {} from {}\n", name, options.dry_run ? "would take" : "took", image.title(),
               printable(image.path));
  }
  std::fflush(stdout);
  if (options.dry_run || images.front().header().kind == IBSCOPE_IMAGE_KEY) return kDone;
  return restart_unless_told(controller, options);
}

int roll_back(UpdateOptions& options) {
  Controller& controller = options.target.open();
  const State state = controller.state();
  if (const std::string why = update::roll_back(controller, options.dry_run); !why.empty()) {
    report(fmt::format("{}: it cannot go back: {}", printable(controller.name()), why));
    return kAnswerIsNo;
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
  change("rollback", "Undo the last update", roll_back);
  command("restart", "Restart, which gives images that wait their trial",
          [](UpdateOptions& given) { return restart(given.target.open()); });
}

}  // namespace ibscope::cli
