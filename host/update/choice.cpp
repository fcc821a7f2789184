#include <fmt/format.h>
#include <ibscope/soc.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/update/install.hpp"

namespace ibscope::update {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 2000;

enum class Place : std::uint8_t { kActive, kActiveBesideWaiting, kWaiting, kFile };

struct Candidate {
  Facts facts;
  Place place;
  std::string path;
};
using Candidates = std::array<std::vector<Candidate>, IBSCOPE_SLOTTED_KINDS>;

// One that only lost its power, or found no host, deserves another.
bool has_failed_its_trial(const State& state, const ibscope_image_header& header) {
  const auto holds_it = [&header](const ibscope_slot& slot) {
    return slot.flags == IBSCOPE_SLOT_FILLED &&
           std::ranges::equal(bytes_of(slot.facts), bytes_of(header.facts));
  };
  return state.history == IBSCOPE_HISTORY_TRIAL_FAILED &&
         (state.trial_end() == SOC_RESTART_CAUSE_WATCHDOG ||
          state.trial_end() == SOC_RESTART_CAUSE_REQUEST) &&
         std::ranges::any_of(state.slots[header.kind], holds_it);
}

// The device has the last word, but asking it about every file would be slow.
std::string objection(const State& state, const Image& image) {
  const ibscope_image_header header = image.header();
  const auto reason = [&](ibscope_outcome outcome) { return reason_for(outcome, state, &header); };
  if (!image.is_signed()) return reason(IBSCOPE_OUTCOME_UNSIGNED);
  if (state.has_key == 0) return reason(IBSCOPE_OUTCOME_NO_KEY);
  if (!std::ranges::equal(header.signer, state.key)) return reason(IBSCOPE_OUTCOME_OTHER_KEY);
  if (header.board != state.board) return reason(IBSCOPE_OUTCOME_OTHER_BOARD);
  if (header.facts.security_counter < state.security_counters[header.kind])
    return reason(IBSCOPE_OUTCOME_BELOW_COUNTER);
  if (has_failed_its_trial(state, header))
    return "it was in the last trial, which failed; name it to try it again";
  if (header.facts.provides >= kInterfaces[header.kind]) return {};
  return fmt::format("it has interface {}, and ibscope {} needs {}", header.facts.provides,
                     IBSCOPE_VERSION, kInterfaces[header.kind]);
}

Candidates candidates_of(const State& state, const std::string& folder, const Objection& more,
                         Choice& choice) {
  Candidates candidates;
  for (unsigned kind = 0; kind < candidates.size(); ++kind) {
    const auto add = [&](const std::optional<Facts>& facts, Place place) {
      if (facts && facts->provides >= kInterfaces[kind])
        candidates[kind].push_back({*facts, place});
    };
    const bool is_broken =
        kind == IBSCOPE_IMAGE_BUSENGINE && (state.failed_tests & ~IBSCOPE_TEST_BOARD_RAM) != 0;
    add(state.waiting(kind), Place::kWaiting);
    if (!is_broken)
      add(state.active(kind), state.waiting(kind) ? Place::kActiveBesideWaiting : Place::kActive);
  }
  for (const std::string& path : image_files(folder)) {
    try {
      const Image image = Image::load(path);
      if (image.header().kind == IBSCOPE_IMAGE_KEY) continue;
      std::string why = objection(state, image);
      if (why.empty() && more) why = more(image);
      if (!why.empty()) throw InputError(fmt::format("{}: {}", printable(path), why));
      candidates[image.header().kind].push_back({image.header().facts, Place::kFile, path});
    } catch (const InputError& error) {
      choice.skipped.emplace_back(error.what());
    }
  }
  // Among equals, those on the device stay first.
  for (auto& list : candidates)
    std::ranges::stable_sort(list, std::greater{}, [](auto& one) { return one.facts.version; });
  return candidates;
}

// Otherwise the device's own images would make a folder of refused ones look like a success.
void require_a_usable_file(const Candidates& candidates, const std::string& folder,
                           Choice& choice) {
  bool has_one = false;
  for (unsigned kind = 0; kind < candidates.size(); ++kind) {
    for (const Candidate& one : candidates[kind]) {
      if (one.place != Place::kFile) continue;
      const auto fits = [&](const Candidate& partner) {
        return (kind == IBSCOPE_IMAGE_FIRMWARE
                    ? ibscope_images_fit(&one.facts, &partner.facts)
                    : ibscope_images_fit(&partner.facts, &one.facts)) != 0;
      };
      if (std::ranges::any_of(candidates[kind ^ 1], fits)) {
        has_one = true;
      } else {
        choice.skipped.push_back(fmt::format("{}: no {} on the device or in the folder fits it",
                                             printable(one.path), kKindTitles[kind ^ 1]));
      }
    }
  }
  if (has_one || choice.skipped.empty()) return;
  throw InputError(fmt::format("{}: every image there was refused\n  {}", printable(folder),
                               fmt::join(choice.skipped, "\n  ")));
}

}  // namespace

std::vector<std::string> image_files(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  std::size_t files = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (++files > kMostFiles)
      throw InputError(fmt::format("{}: the limit is {} files", printable(folder), kMostFiles));
    std::array<char, 4> start{};
    if (std::error_code gone; !entry.is_regular_file(gone)) continue;
    std::ifstream file(entry.path());
    if (!file || (file.read(start.data(), start.size()) && starts_as_image(bytes_of(start))))
      paths.push_back(entry.path());
  }
  if (error) throw InputError(fmt::format("{}: {}", printable(folder), error.message()));
  std::ranges::sort(paths);
  return paths;
}

Choice choose_images(const State& state, const std::string& folder, const Objection& more) {
  Choice choice;
  const Candidates candidates = candidates_of(state, folder, more, choice);
  const auto& [firmwares, busengines] = candidates;
  for (const Candidate& firmware : firmwares) {
    for (const Candidate& busengine : busengines) {
      if (ibscope_images_fit(&firmware.facts, &busengine.facts) == 0) continue;
      const auto uses = [&](Place place) {
        return firmware.place == place || busengine.place == place;
      };
      // The device drops all that waits, or nothing.
      if (uses(Place::kWaiting) && uses(Place::kActiveBesideWaiting)) continue;
      for (const Candidate* one : {&firmware, &busengine}) {
        if (one->place == Place::kFile) choice.images.push_back(Image::load(one->path));
      }
      if (uses(Place::kActiveBesideWaiting) && uses(Place::kFile))
        choice.waiting = Waiting::kIsDropped;
      choice.needs_restart = uses(Place::kWaiting) || state.in_recovery != 0;
      require_a_usable_file(candidates, folder, choice);
      return choice;
    }
  }
  std::string message =
      fmt::format("{}: it has {}", printable(folder),
                  firmwares.empty()    ? "no firmware that this device and this ibscope can use"
                  : busengines.empty() ? "no BusEngine that this device and this ibscope can use"
                                       : "no firmware and BusEngine that fit each other");
  for (const std::string& why : choice.skipped) message += "\n  " + why;
  throw InputError(message);
}

}  // namespace ibscope::update
