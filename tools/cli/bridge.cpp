#include "qemu/bridge.hpp"

#include <filesystem>
#include <memory>

#include "capture/setup_options.hpp"
#include "commands.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"

namespace ibscope::cli {
namespace {

// A line of the control channel stands for many: a request's words, and an answer's lines.
constexpr char kSeparator = '\t';

void add_card_flags(Command& command, sim::Setup& setup) {
  command.options(capture::setup_options(setup))
      .option(
          "--protocol", "NAME", "Of a lane file, or of the generated traffic",
          [&setup](const auto& text) { setup.protocol = protocol::front_end_named(text).protocol; })
      .option("--at-end", "WHAT", "stop the run when the replay ends, or idle (default stop)",
              [&setup](const auto& text) {
                setup.bench.stop_at_end = !parse_either(text, "stop", "idle");
              })
      .option("--clock", "WHOSE", "Date runs by the replay, or by the host (default replay)",
              [&setup](const auto& text) {
                setup.bench.calendar = !parse_either(text, "replay", "host");
              });
}

Json counts_json(const sim::BusCounts& counts) {
  return {{"writes", counts.writes},         {"writes_above_4gib", counts.writes_above_4gib},
          {"translated", counts.translated}, {"refused", counts.refused},
          {"stray", counts.stray},           {"interrupts", counts.interrupts}};
}

std::size_t analyzers(const sim::Bridge& bridge) {
  return std::max<std::size_t>(bridge.cards(), 1);
}

Json panel_json(const sim::ControllerModel& controller) {
  const auto lit = [leds = controller.leds()](std::uint64_t mask) { return (leds & mask) != 0; };
  return {{"power", controller.has_power()},
          {"ready", lit(SOC_LEDS_READY_MASK)},
          {"recording", lit(SOC_LEDS_RECORDING_MASK)},
          {"triggered", lit(SOC_LEDS_TRIGGERED_MASK)},
          {"fault", lit(SOC_LEDS_FAULT_MASK)}};
}

// What a hand can do to a board that has a controller.
void add_hand_commands(Command& root, sim::Bridge& bridge, std::string& output) {
  const auto command = [&root](const char* name, const char* summary, const char* value_name,
                               const std::function<void(const std::string&)>& action) {
    const auto value = std::make_shared<std::string>();
    Command added = root.subcommand(name, summary);
    if (value_name != nullptr)
      added.required(value_name, "", "", [value](const auto& text) { *value = text; });
    added.runs([action, value] {
      action(*value);
      return kDone;
    });
  };
  command("button", "hold or release the trigger button", "ACTION", [&bridge](const auto& text) {
    bridge.controller().hold_button(parse_either(text, "release", "hold"));
  });
  command("cable", "plug or unplug the USB cable", "ACTION",
          [&bridge](const auto& text) { bridge.usb().plug(parse_either(text, "unplug", "plug")); });
  command("cut-power", "Cut the power in a flash operation, after N more", "N",
          [&bridge](const auto& text) { bridge.flash().plan({parse_number(text)}); });
  command("power-up", "Switch the board off if it is on, and on again", nullptr,
          [&bridge](const auto&) { bridge.controller().power_up(); });
  command("panel", "Print the lamps, as JSON", nullptr,
          [&bridge, &output](const auto&) { output = dump(panel_json(bridge.controller())); });
}

// Does what `ibscope-card` in the guest asks for, and gives its output.
std::string serve_request(sim::Bridge& bridge, std::vector<std::string> words) {
  std::size_t card = 0;
  sim::Setup setup;
  sim::Fault fault{};
  std::string output;
  run_words("ibscope-card", std::move(words), [&](Command& root) {
    const auto command = [&](const char* name, const char* summary, std::function<void()> action) {
      Command added = root.subcommand(name, summary);
      added.option("--card", "N", "Which card, in the order of the slots (default 0)",
                   [&](const auto& text) { card = parse_between(text, 0, analyzers(bridge) - 1); });
      added.runs([action = std::move(action)] {
        action();
        return kDone;
      });
      return added;
    };
    Command link = command("link", "Restart the engine on another link", [&] {
      if (!setup.bench.waves.empty()) throw InputError("--waves: give it to tools/vm instead");
      bridge.fpga(card).connect(setup);
    });
    add_card_flags(link, setup);
    command("fault", "Break the card", [&] { bridge.card(card).set_fault(fault); })
        .required("FAULT", "", fmt::to_string(fmt::join(sim::kFaultNames, ", ")),
                  [&](const auto& text) {
                    fault = static_cast<sim::Fault>(parse_choice(text, sim::kFaultNames));
                  });
    command("counts", "Print the card's bus transfers since the last time, as JSON",
            [&] { output = dump(counts_json(std::exchange(bridge.card(card).counts, {}))); });
    add_hand_commands(root, bridge, output);
  });
  return output;
}

// A request is the guest's folder and its words. An answer is an exit status and the text.
std::string answer(sim::Bridge& bridge, const std::string& request) {
  std::vector<std::string> words;
  if (!request.empty()) words.emplace_back();
  for (const char c : request) {
    if (c == kSeparator) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  int status = kBadInput;
  std::string text = "an empty request";
  const std::filesystem::path ours = std::filesystem::current_path();
  try {
    if (!words.empty()) {
      std::error_code only_in_the_guest;
      std::filesystem::current_path(words.front(), only_in_the_guest);
      text = serve_request(bridge, {words.begin() + 1, words.end()});
      status = kDone;
    }
  } catch (const InputError& error) {
    text = error.what();
  } catch (const IoError& error) {
    status = kIoFailure;
    text = error.what();
  }
  std::filesystem::current_path(ours);
  std::ranges::replace(text, '\n', kSeparator);
  return fmt::format("{}{}{}", status, kSeparator, text);
}

int run_bridge(const sim::BridgeOptions& options, const std::vector<std::string>& qemu) {
  if (std::ranges::count(qemu, "--") != 0)
    throw InputError(fmt::format("{} is no option; a command goes after --", in_quotes(qemu[0])));
  if (options.setup.replay == "-") throw InputError("--replay: stdin belongs to the guest");
  if (options.usb && options.cards != 1) throw InputError("give --usb or --cards, not both");
  sim::Bridge bridge(options);
  const int status =
      bridge.run(qemu, [&bridge](const std::string& request) { return answer(bridge, request); });
  if (status != 0) throw IoError(fmt::format("QEMU ended with status {}", status));
  for (std::size_t i = 0; i < analyzers(bridge); ++i) bridge.fpga(i).finish();
  return kDone;
}

}  // namespace

void add_bridge(Command& root) {
  const auto options = std::make_shared<sim::BridgeOptions>();
  const auto qemu = std::make_shared<std::vector<std::string>>();
  Command command = root.subcommand(
      "bridge", "Run QEMU with the Verilated RTL as a PCI card or a USB device; tools/vm uses it");
  command.rest("QEMU", "QEMU's command line, after --", *qemu)
      .option(
          "--cards", "N", "How many (default 1)",
          [options](const auto& text) { options->cards = parse_between(text, 1, sim::kMostCards); })
      .flag("--iommu", "Put them behind an Intel IOMMU", options->iommu)
      .flag("--usb", "A USB analyzer, with controller and firmware, in place of the cards",
            options->usb)
      .option(
          "--flash", "FILE",
          "The controller's flash, made if absent. Without --usb, the first card gets a controller",
          store(options->flash))
      .flag("--hold-button", "Hold its button as the power comes, for recovery mode",
            options->hold_button);
  add_card_flags(command, options->setup);
  command.footer("Without --replay, the link carries generated traffic without end.");
  command.runs([options, qemu] { return run_bridge(*options, *qemu); });
}

}  // namespace ibscope::cli
