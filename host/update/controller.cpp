#include "ibscope/update/controller.hpp"

#include <fmt/format.h>
#include <ibscope/soc.h>

#include <cstring>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::update {
namespace {

std::optional<Facts> facts_of(const ibscope_slot* slot) {
  if (slot == nullptr || (slot->flags & IBSCOPE_SLOT_DAMAGED) != 0) return std::nullopt;
  return slot->facts;
}

bool fit(const std::optional<Facts>& firmware, const std::optional<Facts>& busengine) {
  return firmware && busengine && ibscope_images_fit(&*firmware, &*busengine) != 0;
}

std::string faults_text(std::uint32_t failed_tests) {
  std::vector<std::string_view> faults;
  if ((failed_tests & IBSCOPE_TEST_ENGINE_LOADS) != 0)
    faults.emplace_back("the BusEngine does not load");
  if ((failed_tests & IBSCOPE_TEST_ENGINE_ANSWERS) != 0)
    faults.emplace_back("the BusEngine does not answer");
  if ((failed_tests & IBSCOPE_TEST_BOARD_RAM) != 0)
    faults.emplace_back("the board's RAM is faulty");
  if (failed_tests != 0 && faults.empty()) faults.emplace_back("its self-test fails");
  return fmt::to_string(fmt::join(faults, " and "));
}

std::string trouble_of(const State& state) {
  if (state.in_recovery == IBSCOPE_RECOVERY_BUTTON)
    return "it is in recovery mode, since its button was held as the power came";
  if (state.in_recovery != 0)
    return "it is in recovery mode, since it found no firmware and BusEngine that it could start";
  const std::string runs = "it runs " + state.title();
  if (state.failed_tests != 0) return fmt::format("{}, but {}", runs, state.self_test_faults());
  for (unsigned kind = 0; kind < IBSCOPE_SLOTTED_KINDS; ++kind) {
    const std::uint32_t provided = state.running(kind).value_or(Facts{}).provides;
    if (provided >= kInterfaces[kind]) continue;
    return fmt::format("{}, but ibscope {} needs {} interface {}, and that {} has {}", runs,
                       IBSCOPE_VERSION, kKindTitles[kind], kInterfaces[kind], kKindTitles[kind],
                       provided);
  }
  return {};
}

}  // namespace

const ibscope_slot* State::find(unsigned kind, std::uint32_t flag) const {
  for (const ibscope_slot& slot : slots[kind]) {
    if ((slot.flags & flag) != 0) return &slot;
  }
  return nullptr;
}

std::optional<Facts> State::running(unsigned kind) const {
  return facts_of(in_recovery == 0 ? find(kind, IBSCOPE_SLOT_ACTIVE) : nullptr);
}

std::optional<Facts> State::waiting(unsigned kind) const {
  return facts_of(find(kind, IBSCOPE_SLOT_PENDING));
}

std::optional<Facts> State::active(unsigned kind) const {
  return facts_of(find(kind, IBSCOPE_SLOT_ACTIVE));
}

std::optional<Facts> State::next(unsigned kind) const {
  return waiting(kind) ? waiting(kind) : active(kind);
}

bool State::has_pair_to_start() const { return fit(next(0), next(1)) || fit(active(0), active(1)); }

std::optional<Facts> State::earlier(unsigned kind) const {
  for (const ibscope_slot& slot : slots[kind]) {
    if ((slot.flags & (IBSCOPE_SLOT_PROVEN | IBSCOPE_SLOT_ACTIVE)) == IBSCOPE_SLOT_PROVEN)
      return facts_of(&slot);
  }
  return std::nullopt;
}

std::string State::program_name() const {
  const std::string name = printable({program, strnlen(program, sizeof program)});
  const auto firmware = running(IBSCOPE_IMAGE_FIRMWARE);
  return firmware ? name.substr(0, name.find(' ')) + " " + format_version(firmware->version) : name;
}

std::string State::title() const {
  if (in_recovery != 0) return "recovery mode";
  const auto one = [this](unsigned kind) {
    const auto facts = running(kind);
    return facts ? title_of(kind, *facts) : fmt::format("an unknown {}", kKindTitles[kind]);
  };
  return one(IBSCOPE_IMAGE_FIRMWARE) + " and " + one(IBSCOPE_IMAGE_BUSENGINE);
}

std::string State::self_test_faults() const { return faults_text(failed_tests); }

std::string State::trial_failure() const {
  if (history == IBSCOPE_HISTORY_DAMAGED) return "an image in the flash was damaged";
  switch (trial_end()) {
    case SOC_RESTART_CAUSE_WATCHDOG:
      return "the new images hung in their trial";
    case SOC_RESTART_CAUSE_TRIAL:
      return "no host reached the new images in their trial";
    case SOC_RESTART_CAUSE_POWER:
      return "the power went before a host had reached the new images";
    default:
      const std::string faults = faults_text(trial_ended_by >> IBSCOPE_TRIAL_TESTS_SHIFT);
      return "the new images failed their self-test" + (faults.empty() ? "" : " (" + faults + ")");
  }
}

ibscope_outcome refusal_from(std::uint32_t code) {
  return code == IBSCOPE_OUTCOME_OK || code > IBSCOPE_OUTCOME_NO_MEMORY
             ? IBSCOPE_OUTCOME_BAD_REQUEST
             : static_cast<ibscope_outcome>(code);
}

device::Info info_for_capture(const State& state, const std::string& device) {
  if (const std::string why = why_unfit(state, device); !why.empty()) throw IoError(why);
  const auto version = [&state](unsigned kind) {
    return format_version(state.running(kind).value_or(Facts{}).version);
  };
  return {device, {}, version(IBSCOPE_IMAGE_FIRMWARE), version(IBSCOPE_IMAGE_BUSENGINE)};
}

std::string why_unfit(const State& state, const std::string& device, std::string_view flags) {
  const std::string trouble = trouble_of(state);
  if (trouble.empty()) return {};
  if (state.failed_tests == IBSCOPE_TEST_BOARD_RAM) return printable(device) + ": " + trouble;
  const char* const advice =
      state.in_recovery != 0 && state.has_pair_to_start()
          ? "it has a whole pair, so run: ibscope update restart"
          : "with a folder of images, run: ibscope update install --auto DIR";
  return fmt::format("{}: {}\n  {} {}", printable(device), trouble, advice,
                     printable(flags.empty() ? "--device " + device : std::string(flags)));
}

}  // namespace ibscope::update
