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

Json panel_json(const sim::ControllerModel& controller) {
  const auto lit = [leds = controller.leds()](std::uint64_t mask) { return (leds & mask) != 0; };
  return {{"power", controller.has_power()},
          {"ready", lit(SOC_LEDS_READY_MASK)},
          {"recording", lit(SOC_LEDS_RECORDING_MASK)},
          {"triggered", lit(SOC_LEDS_TRIGGERED_MASK)},
          {"fault", lit(SOC_LEDS_FAULT_MASK)}};
}

// Adds a command of `ibscope-card`, with the flag that says which analyzer it is for.
using AddCardCommand = std::function<Command(const char*, const char*, std::function<void()>)>;

// What a hand can do to a board that has a controller.
void add_hand_commands(const AddCardCommand& add, sim::Bridge& bridge, const std::size_t& card,
                       std::string& output) {
  const auto command = [&add](const char* name, const char* summary, const char* value_name,
                              const std::function<void(const std::string&)>& action) {
    const auto value = std::make_shared<std::string>();
    add(name, summary, [action, value] {
      action(*value);
    }).required(value_name, "", "", [value](const auto& text) { *value = text; });
  };
  command("button", "hold or release the trigger button", "ACTION", [&](const auto& text) {
    bridge.controller(card).hold_button(parse_either(text, "release", "hold"));
  });
  command("cable", "plug or unplug the USB cable", "ACTION",
          [&](const auto& text) { bridge.usb(card).plug(parse_either(text, "unplug", "plug")); });
  command("cut-power", "Cut the power in a flash operation, after N more", "N",
          [&](const auto& text) { bridge.flash(card).plan({parse_number(text)}); });
  add("power-up", "Switch the board off if it is on, and on again",
      [&] { bridge.controller(card).power_up(); });
  add("panel", "Print the lamps, as JSON",
      [&] { output = dump(panel_json(bridge.controller(card))); });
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
      added.option(
          "--card", "N", "Which analyzer: those on USB, and then the cards (default 0)",
          [&](const auto& text) { card = parse_between(text, 0, bridge.analyzers() - 1); });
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
    add_hand_commands(command, bridge, card, output);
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
  sim::Bridge bridge(options);
  const int status =
      bridge.run(qemu, [&bridge](const std::string& request) { return answer(bridge, request); });
  if (status != 0) throw IoError(fmt::format("QEMU ended with status {}", status));
  for (std::size_t i = 0; i < bridge.analyzers(); ++i) bridge.fpga(i).finish();
  return kDone;
}

}  // namespace

void add_bridge(Command& root) {
  const auto options = std::make_shared<sim::BridgeOptions>();
  const auto qemu = std::make_shared<std::vector<std::string>>();
  const auto usb = std::make_shared<bool>();
  const auto cards = std::make_shared<std::optional<std::size_t>>();
  Command command = root.subcommand(
      "bridge", "Run QEMU with the Verilated RTL as a PCI card or a USB device; tools/vm uses it");
  command.rest("QEMU", "QEMU's command line, after --", *qemu)
      .option("--cards", "N", "How many (default 1, or none beside USB analyzers)",
              [cards](const auto& text) { *cards = parse_between(text, 1, sim::kMostCards); })
      .flag("--iommu", "Put them behind an Intel IOMMU", options->iommu)
      .flag("--root-ports", "Put each behind a PCIe root port, which reports errors",
            options->root_ports)
      .flag("--usb", "A USB analyzer, with controller and firmware", *usb)
      .option("--usb-analyzers", "N", "So many USB analyzers",
              [options](const auto& text) {
                options->usb_analyzers = parse_between(text, 1, sim::kMostUsbAnalyzers);
              })
      .flag("--full-speed", "Their ports have no high speed", options->usb_full_speed)
      .repeated(
          "--flash", "FILE",
          "A controller's flash, made if absent: one for each USB analyzer, and then for each card "
          "that is to have a controller",
          [options](const auto& text) { options->flashes.push_back(text); })
      .flag("--hold-button", "Hold their buttons as the power comes, for recovery mode",
            options->hold_button);
  add_card_flags(command, options->setup);
  command.footer("Without --replay, the link carries generated traffic without end.");
  command.runs([options, qemu, usb, cards] {
    if (*usb && options->usb_analyzers == 0) options->usb_analyzers = 1;
    options->cards = cards->value_or(options->usb_analyzers == 0 ? 1 : 0);
    return run_bridge(*options, *qemu);
  });
}

}  // namespace ibscope::cli
