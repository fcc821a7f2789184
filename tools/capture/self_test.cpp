#include "capture/self_test.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/bench.hpp"
#include "capture/devices.hpp"
#include "capture/test_pattern.hpp"
#include "front_end.hpp"
#include "ibscope/device/callbacks.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"
#include "ibscope/usb/analyzer.hpp"

namespace ibscope::capture {
namespace {

using CheckResult = Check::Result;

constexpr std::uint64_t kPatternRecordBytes = hw::kGranuleBytes + hw::kPatternPacketBytes;
// By this packet the smallest ring has wrapped, even with one direction.
constexpr std::uint16_t kTriggerPacket = 300;
constexpr std::uint64_t kTriggerWindowBytes = 16 << 10;

Check passed_unless(const char* name, const std::string& fault, const std::string& tested) {
  return {name, fault.empty() ? CheckResult::kPass : CheckResult::kFail,
          fault.empty() ? tested : fault};
}

Check check_registers(const device::Diagnosis& found) {
  const std::uint32_t bits = found.faulty_register_bits;
  return passed_unless(
      "registers",
      bits == 0 ? "" : fmt::format("the bits {:#010x} do not keep what is written", bits),
      "each of 32 bits keeps a one and a zero");
}

std::string transfer_fault(const PatternRun& run, std::uint64_t wanted) {
  if (run.lost != 0) return fmt::format("the bus is too slow: {} packets were lost", run.lost);
  if (!run.first_misplaced.empty()) return run.first_misplaced;
  // A run may still break off after its last packet, for want of an interrupt.
  if (run.packets == wanted) return {};
  return !run.broke_off.empty() ? run.broke_off
                                : fmt::format("{} packets came, and not {}", run.packets, wanted);
}

Check check_memory(const PatternRun& run) {
  if (run.packets == 0) return {"memory", CheckResult::kSkipped, "no packet came"};
  return passed_unless("memory",
                       run.wrong_bytes == 0 ? ""
                                            : fmt::format("{} bytes are wrong; {}", run.wrong_bytes,
                                                          run.first_wrong_byte),
                       format_size(run.packets * hw::kPatternPacketBytes) + " came back unchanged");
}

Check check_interrupt(const device::Diagnosis& before, const device::Diagnosis& after) {
  if (!before.interrupts || !after.interrupts)
    return {"interrupt", CheckResult::kSkipped, "none reaches this host, which polls the device"};
  return passed_unless("interrupt",
                       after.interrupts == before.interrupts ? "none came in a whole run" : "",
                       fmt::format("{} came", *after.interrupts - *before.interrupts));
}

std::string trigger_fault(const PatternRun& run) {
  if (run.triggers == 0) return run.broke_off.empty() ? "it did not fire" : run.broke_off;
  if (run.triggers != 1 || run.trigger_number != kTriggerPacket)
    return fmt::format("it fired on packet {}, and not on {}", run.trigger_number, kTriggerPacket);
  if (run.before_trigger == 0 || run.before_trigger + 1 == run.packets)
    return "its window lacks the packets before it, or those after it";
  return run.first_misplaced.empty() ? "" : "in its window, " + run.first_misplaced;
}

// Two steps, so that the sequencer has a part too. The packet limit ends a run that does not fire.
Check check_trigger(device::Device& device) {
  const auto packet = [](std::uint16_t number) {
    return fmt::format("frame[0:2] == {:02x}:{:02x}", number & 0xFF, number >> 8);
  };
  const std::string sequence = packet(kTriggerPacket / 2) + " then " + packet(kTriggerPacket);
  const PatternRun run = PatternRun::record(
      device,
      {.mode = hw::Mode::kEvent,
       .buffer_bytes = kTriggerWindowBytes,
       .trigger = trigger::Program::parse(sequence, "the self-test", device.info().description),
       .packet_limit = 2 * hw::kDirections * std::uint64_t{kTriggerPacket}});
  return passed_unless(
      "trigger", trigger_fault(run),
      fmt::format("it fired on packet {} of the pattern, and kept the {} around it", kTriggerPacket,
                  run.packets - 1));
}

// Nothing without a controller.
std::optional<Check> check_controller(const std::string& name) {
  if (device::is_mapped_name(name)) return std::nullopt;
  const auto controller = usb::is_usb_name(name) ? usb::open_controller(usb::open_port(name))
                                                 : update::open_card_controller(name);
  if (!controller) return std::nullopt;
  const update::State state = controller->state();
  return passed_unless("controller", one_line(update::why_unfit(state, controller->name())),
                       state.title() + " have passed their tests at the start");
}

void test_analyzer(SelfTest& test, std::uint64_t bytes) {
  for (const DeviceEntry& entry : find_analyzers()) {
    if (entry.in_use && entry.name.starts_with(lower_case(test.device)) &&
        (lower_case(test.device) == "usb" || entry.name.size() == test.device.size())) {
      throw IoError(printable(test.device) + ": another program is using it");
    }
  }
  if (const auto check = check_controller(test.device)) test.checks.push_back(*check);
  if (test.has_failed()) return;
  std::ranges::move(test_engine(*device::open_analyzer(test.device), bytes),
                    std::back_inserter(test.checks));
}

}  // namespace

std::string_view result_name(Check::Result result) {
  return std::array{"pass", "fail", "skipped"}[static_cast<std::size_t>(result)];
}

bool SelfTest::has_failed() const {
  return std::ranges::count(checks, CheckResult::kFail, &Check::result) != 0;
}

std::vector<Check> test_engine(device::Device& device, std::uint64_t bytes) {
  std::vector<Check> checks;
  const auto skip_the_rest = [&checks](const char* why) {
    constexpr std::array kNames{"registers", "dma", "memory", "interrupt", "trigger"};
    for (const char* name : std::span(kNames).subspan(checks.size()))
      checks.push_back({name, CheckResult::kSkipped, why});
    return checks;
  };
  const auto before = device.diagnose();
  if (!before) return skip_the_rest("the driver is too old for this test");
  checks.push_back(check_registers(*before));
  if (checks.back().result == CheckResult::kFail)
    return skip_the_rest("it needs working registers");
  if (device.info().pattern_directions == 0)
    return skip_the_rest("the BusEngine is too old to have the test pattern");

  // The buffer holds all of it, so a slow host loses nothing.
  const std::uint64_t buffer = std::min(bytes, device.info().most_buffer_bytes);
  const std::uint64_t packets = std::max<std::uint64_t>(buffer / kPatternRecordBytes, 2) - 1;
  const PatternRun run =
      PatternRun::record(device, {.buffer_bytes = buffer, .packet_limit = packets});
  checks.push_back(passed_unless("dma", transfer_fault(run, packets),
                                 fmt::format("{} packets came in order", packets)));
  checks.push_back(check_memory(run));
  try {
    checks.push_back(check_interrupt(*before, device.diagnose().value_or(*before)));
  } catch (const IoError& error) {
    checks.push_back({"interrupt", CheckResult::kFail, error.what()});
  }
  if (run.packets == 0) return skip_the_rest("no packet came");
  checks.push_back(check_trigger(device));
  return checks;
}

SelfTest run_self_test(const std::string& device, std::uint64_t bytes) {
  SelfTest test{device};
  if (!is_simulated(device) && !usb::is_usb_name(device) && device.find('/') == std::string::npos &&
      !device::is_mapped_name(device)) {
    throw InputError(in_quotes(device) + " is not sim, usb, /dev/ibscopeN, /dev/uioN or map:FILE");
  }
  try {
    if (lower_case(device) == "model") {
      test.checks.push_back({"engine", CheckResult::kSkipped, "the model has no hardware to test"});
    } else if (is_simulated(device)) {
      const auto source = sim::open_source({}, {.is_dark = true});
      const auto bench = std::make_shared<sim::Bench>(sim::BenchOptions{}, source->rtl());
      test.checks = test_engine(*device::open_engine(bench, "sim"), bytes);
    } else {
      test_analyzer(test, bytes);
    }
  } catch (const IoError& error) {
    test.error = error.what();
  }
  return test;
}

analysis::Json self_tests_json(const std::vector<SelfTest>& tests) {
  using analysis::Json;
  Json list = Json::array();
  for (const SelfTest& test : tests) {
    Json checks = Json::array();
    for (const Check& check : test.checks)
      checks.push_back(
          {{"name", check.name}, {"result", result_name(check.result)}, {"detail", check.detail}});
    list.push_back({{"device", test.device},
                    {"passed", test.error.empty() && !test.has_failed()},
                    {"error", test.error.empty() ? Json() : Json(test.error)},
                    {"checks", checks}});
  }
  return {{"devices", list}};
}

}  // namespace ibscope::capture
