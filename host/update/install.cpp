#include "ibscope/update/install.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::update {
namespace {

std::string counter_reason(const State& state, const ibscope_image_header* header) {
  if (header == nullptr) return "its security counter is below the device's";
  return fmt::format("its security counter is {}, below the device's {}",
                     header->facts.security_counter, state.security_counters[header->kind % 2]);
}

void expect_taken(Controller& controller, const Image& image, ibscope_outcome outcome) {
  if (outcome == IBSCOPE_OUTCOME_OK) return;
  const ibscope_image_header header = image.header();
  const std::string message =
      fmt::format("{}: {} refuses {}: {}", printable(image.path), printable(controller.name()),
                  image.title(), reason_for(outcome, controller.state(), &header));
  if (outcome == IBSCOPE_OUTCOME_FLASH_FAILED || outcome == IBSCOPE_OUTCOME_BAD_REQUEST)
    throw IoError(message);
  throw InputError(message);
}

// Empty if they fit.
std::string misfit(const std::array<Facts, IBSCOPE_SLOTTED_KINDS>& pair) {
  for (unsigned kind = 0; kind < pair.size(); ++kind) {
    const unsigned other = kind ^ 1;
    if (pair[kind].needs <= pair[other].provides) continue;
    return fmt::format("{} needs {} interface {}, and {} has {}", title_of(kind, pair[kind]),
                       kKindTitles[other], pair[kind].needs, title_of(other, pair[other]),
                       pair[other].provides);
  }
  return {};
}

void check_pair(const State& state, std::span<const Image> images, Waiting waiting) {
  std::array pair{state.next(0), state.next(1)};
  if (waiting == Waiting::kIsDropped) pair = {state.active(0), state.active(1)};
  for (const Image& image : images) pair.at(image.header().kind) = image.header().facts;
  const auto& [firmware, busengine] = pair;
  const std::string fault = firmware && busengine ? misfit({*firmware, *busengine}) : "";
  if (fault.empty()) return;
  const bool partner_waits = images.size() == 1 && state.waiting(images.front().header().kind ^ 1U);
  throw InputError(fmt::format("{}: {}; give install a pair that fits, {}or use --auto DIR",
                               printable(images.front().path), fault,
                               partner_waits ? "drop the one that waits with rollback, " : ""));
}

std::string rollback_reason(ibscope_outcome outcome, const State& state) {
  if (outcome == IBSCOPE_OUTCOME_NO_EARLIER_IMAGE) {
    return state.rollback_kinds == 0 ? "there is no update to undo"
                                     : "the images of before the last update are no longer there";
  }
  std::array<Facts, IBSCOPE_SLOTTED_KINDS> pair{};
  for (unsigned kind = 0; kind < pair.size(); ++kind) {
    const bool goes_back = (state.rollback_kinds >> kind & 1) != 0;
    pair[kind] = (goes_back ? state.earlier(kind) : state.running(kind)).value_or(Facts{});
    if (outcome == IBSCOPE_OUTCOME_BELOW_COUNTER && goes_back &&
        pair[kind].security_counter < state.security_counters[kind]) {
      return fmt::format(
          "{} has security counter {}, and a confirmed image has raised the device's to {} to shut "
          "it out",
          title_of(kind, pair[kind]), pair[kind].security_counter, state.security_counters[kind]);
    }
  }
  if (outcome == IBSCOPE_OUTCOME_OTHER_KEY)
    return "the earlier images are signed by a key that has since been replaced";
  return outcome == IBSCOPE_OUTCOME_DOES_NOT_FIT && !misfit(pair).empty()
             ? misfit(pair)
             : reason_for(outcome, state);
}

}  // namespace

std::string reason_for(ibscope_outcome outcome, const State& state,
                       const ibscope_image_header* header) {
  switch (outcome) {
    case IBSCOPE_OUTCOME_NOT_AN_IMAGE:
      return "it is no update image";
    case IBSCOPE_OUTCOME_NEWER_FORMAT:
      return "it is of a format or kind that the firmware does not know";
    case IBSCOPE_OUTCOME_CUT_OFF:
      return "it is cut off";
    case IBSCOPE_OUTCOME_TOO_LONG:
      return "it is longer than its header says, or than its slot";
    case IBSCOPE_OUTCOME_ALTERED:
      return "it was altered after it was signed";
    case IBSCOPE_OUTCOME_UNSIGNED:
      return "it is unsigned";
    case IBSCOPE_OUTCOME_OTHER_KEY:
      return fmt::format("it is signed by another key{} than the owner's ({})",
                         header != nullptr ? " (" + key_name(header->signer) + ")" : "",
                         key_name(state.key));
    case IBSCOPE_OUTCOME_OTHER_BOARD:
      return fmt::format("it is for another board{}, and this is board {}",
                         header != nullptr ? fmt::format(" ({})", header->board) : "", state.board);
    case IBSCOPE_OUTCOME_BELOW_COUNTER:
      return counter_reason(state, header);
    case IBSCOPE_OUTCOME_NO_KEY:
      return "the device has no owner's key yet; install one first ('ibscope update pack key')";
    case IBSCOPE_OUTCOME_NEEDS_BUTTON:
      return "a device takes its first key only while its button is held";
    case IBSCOPE_OUTCOME_ON_TRIAL:
      return "the images that run are still on trial";
    case IBSCOPE_OUTCOME_NO_EARLIER_IMAGE:
      return "there is no earlier image";
    case IBSCOPE_OUTCOME_DOES_NOT_FIT:
      return "firmware and BusEngine would not fit each other";
    case IBSCOPE_OUTCOME_FLASH_FAILED:
      return "the flash does not keep what is written";
    case IBSCOPE_OUTCOME_NO_MEMORY:
      return "the board has too little memory";
    default:
      return "the request was out of turn or malformed";
  }
}

void check_images(Controller& controller, std::span<const Image> images, Waiting waiting) {
  unsigned kinds = 0;
  for (const Image& image : images) {
    const unsigned kind = image.header().kind;
    if (kind == IBSCOPE_IMAGE_KEY && images.size() > 1)
      throw InputError(printable(image.path) + ": a key is installed by itself, before the images");
    if ((kinds >> kind & 1) != 0) {
      throw InputError(
          fmt::format("{}: this is a second {} image", printable(image.path), kKindTitles[kind]));
    }
    kinds |= 1U << kind;
  }
  for (const Image& image : images) {
    const ibscope_image_header header = image.header();
    expect_taken(controller, image,
                 controller.send(IBSCOPE_COMMAND_CHECK_IMAGE, 0, bytes_of(header)));
  }
  if (kinds != 0 && kinds != 1U << IBSCOPE_IMAGE_KEY)
    check_pair(controller.state(), images, waiting);
}

void install(Controller& controller, std::span<const Image> images, const Progress& progress,
             Waiting waiting) {
  check_images(controller, images, waiting);
  if (waiting == Waiting::kIsDropped) {
    if (const std::string why = drop_waiting(controller, false); !why.empty())
      throw IoError(fmt::format("{}: {}", printable(controller.name()), why));
  }
  std::uint32_t kinds = 0;
  for (const Image& image : images) {
    for (std::uint32_t at = 0; at < image.bytes.size(); at += IBSCOPE_MOST_COMMAND_BYTES) {
      const Bytes rest = Bytes(image.bytes).subspan(at);
      const Bytes piece =
          rest.first(std::min<std::size_t>(rest.size(), IBSCOPE_MOST_COMMAND_BYTES));
      if (progress) progress(image, at);
      expect_taken(controller, image, controller.send(IBSCOPE_COMMAND_IMAGE_DATA, at, piece));
    }
    kinds |= 1U << image.header().kind;
  }
  if (kinds != 0)
    expect_taken(controller, images.back(), controller.send(IBSCOPE_COMMAND_COMMIT, kinds, {}));
}

std::string roll_back(Controller& controller, bool only_check) {
  const ibscope_outcome outcome = controller.send(IBSCOPE_COMMAND_ROLL_BACK, only_check, {});
  return outcome == IBSCOPE_OUTCOME_OK ? "" : rollback_reason(outcome, controller.state());
}

std::string drop_waiting(Controller& controller, bool only_check) {
  const ibscope_outcome outcome = controller.send(IBSCOPE_COMMAND_DROP_WAITING, only_check, {});
  return outcome == IBSCOPE_OUTCOME_OK ? "" : reason_for(outcome, controller.state());
}

}  // namespace ibscope::update
