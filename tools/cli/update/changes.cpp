#include "update/changes.hpp"

#include "board/engine_image.hpp"
#include "front_end.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/update/install.hpp"
#include "terminal.hpp"
#include "update/status.hpp"

namespace ibscope::cli {
namespace {

using update::Image;
using update::State;

ChangeResult restart_unless_told(UpdateTarget& target, const ChangeOptions& options) {
  if (options.dry_run) return {true};
  if (!options.no_restart) return restart_on(target, options);
  options.say("The change comes with the next start, or with: ibscope update restart " +
              target.flags());
  return {true};
}

void send_with_progress(UpdateTarget& target, const update::Choice& choice) {
  ProgressLine progress;
  const auto show = [&](const Image& image, std::size_t sent) {
    if (!progress.due()) return;
    progress.show(fmt::format("Sending {} to {}: {}%", image.title(), printable(target.name()),
                              100 * sent / image.bytes.size()));
  };
  update::install(target.controller(), choice.images, show, choice.waiting);
}

void say_dropped(const UpdateTarget& target, const State& state, const ChangeOptions& options) {
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    if (const auto facts = state.waiting(kind)) {
      options.say(fmt::format("{} {} the waiting {}", printable(target.name()),
                              options.dry_run ? "would drop" : "dropped",
                              update::title_of(kind, *facts)));
    }
  }
}

// A folder may have a BusEngine for each protocol, and an analyzer is to go on tapping its own.
update::Choice choose_from(const std::string& folder, const AnalyzerStatus& status) {
  std::vector<hw::Protocol> possible;
  for (const sim::FrontEnd* const one : sim::front_ends()) possible.push_back(one->protocol);
  const auto objection = [&](const Image& image) -> std::string {
    if (image.header().kind != IBSCOPE_IMAGE_BUSENGINE) return {};
    const auto engine = sim::EngineImage::if_known(image.payload());
    std::erase_if(possible, [&engine](hw::Protocol one) { return !engine.may_tap(one); });
    if (!status.capacity || engine.may_tap(status.capacity->protocol)) return {};
    return fmt::format("it is not for {}, which the analyzer taps; to change that, name the image",
                       protocol::front_end(status.capacity->protocol).title);
  };
  update::Choice choice = update::choose_images(status.state, folder, objection);
  const auto is_engine = [](const Image& one) {
    return one.header().kind == IBSCOPE_IMAGE_BUSENGINE;
  };
  if (!status.capacity && possible.empty() && std::ranges::any_of(choice.images, is_engine)) {
    throw InputError(
        fmt::format("{}: it has BusEngines for several protocols, and {} cannot say which it taps; "
                    "name the images",
                    printable(folder), printable(status.name)));
  }
  return choice;
}

}  // namespace

// The images that wait get their trial. Being reached by us is what confirms them.
ChangeResult restart_on(UpdateTarget& target, const ChangeOptions& options) {
  if (options.dry_run) return {true};
  const State before = target.controller().state();
  const State after = target.controller().restart();
  bool waits = false;
  bool failed = false;
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const ibscope_slot* const wanted = before.find(kind, IBSCOPE_SLOT_PENDING);
    if (wanted == nullptr) continue;
    const std::uint32_t flags = after.slots[kind][wanted - before.slots[kind]].flags;
    waits |= (flags & IBSCOPE_SLOT_PENDING) != 0;
    failed |= (flags & (IBSCOPE_SLOT_PENDING | IBSCOPE_SLOT_ACTIVE)) == 0;
  }
  const std::string name = printable(target.name());
  options.say(fmt::format("{} runs {}", name, after.title()));
  if (failed)
    return {true,
            fmt::format("{}: {}, so it went back to what it had", name, after.trial_failure())};
  if (!waits) return {true};
  return {true,
          fmt::format("{}: an image waits for a partner that fits; to see which, run: ibscope "
                      "update status {}",
                      name, target.flags())};
}

ChangeResult install_on(UpdateTarget& target, const ChangeOptions& options) {
  const State state = target.controller().state();
  const std::string name = printable(target.name());
  if (options.images.size() == 1 && options.images.front().header().kind == IBSCOPE_IMAGE_KEY &&
      state.has_key != 0 && std::ranges::equal(options.images.front().payload(), state.key)) {
    options.say(fmt::format("{} has {} already", name, options.images.front().title()));
    return {};
  }
  const update::Choice choice =
      options.folder.empty() ? update::Choice{options.images}
                             : choose_from(options.folder, AnalyzerStatus::of(target.controller()));
  for (const std::string& why : choice.skipped) options.warn("skipping " + why);
  if (choice.images.empty() && !choice.needs_restart) {
    options.say(fmt::format("{} runs {}, and nothing newer fits", name, state.title()));
    return {};
  }
  if (choice.images.empty()) {
    options.say(name + " has the newest pair that fits, and needs only a restart");
    return restart_unless_told(target, options);
  }

  options.dry_run ? update::check_images(target.controller(), choice.images, choice.waiting)
                  : send_with_progress(target, choice);
  if (choice.waiting == update::Waiting::kIsDropped) say_dropped(target, state, options);
  for (const Image& image : choice.images) {
    options.say(fmt::format("{} {} {} from {}", name, options.dry_run ? "would take" : "took",
                            image.title(), printable(image.path)));
  }
  if (choice.images.front().header().kind == IBSCOPE_IMAGE_KEY) return {true};
  return restart_unless_told(target, options);
}

ChangeResult roll_back_on(UpdateTarget& target, const ChangeOptions& options) {
  const State state = target.controller().state();
  const std::string name = printable(target.name());
  const auto undo = state.has_waiting() ? update::drop_waiting : update::roll_back;
  if (const std::string why = undo(target.controller(), options.dry_run); !why.empty())
    return {false, fmt::format("{}: it cannot go back: {}", name, why)};
  if (state.has_waiting()) {
    say_dropped(target, state, options);
    return {true};
  }
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const auto earlier = state.earlier(kind);
    if ((state.rollback_kinds >> kind & 1) == 0 || !earlier) continue;
    options.say(fmt::format("{} {} back to {}", name, options.dry_run ? "would go" : "goes",
                            update::title_of(kind, *earlier)));
  }
  return restart_unless_told(target, options);
}

}  // namespace ibscope::cli
