#include "capture/self_test.hpp"

#include <memory>

#include "commands.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"

namespace ibscope::cli {
namespace {

struct SelfTestOptions {
  std::vector<std::string> devices;
  std::uint64_t bytes = capture::kUsualTestBytes;
  bool json = false;
};

std::vector<std::string> devices_to_test(const std::vector<std::string>& given) {
  std::vector<std::string> names;
  for (const std::string& device : given.empty() ? std::vector<std::string>{"all"} : given) {
    if (lower_case(device) != "all") {
      names.push_back(device);
      continue;
    }
    for (const capture::DeviceEntry& entry : capture::find_analyzers()) names.push_back(entry.name);
  }
  if (!names.empty()) return names;
  if (!given.empty()) throw IoError("no analyzer is plugged in");
  report("no analyzer is plugged in, so this tests only the simulated one");
  return {"sim"};
}

void print_self_test(const capture::SelfTest& test) {
  fmt::print("{}\n", printable(test.device));
  for (const capture::Check& check : test.checks)
    fmt::print("  {:<12}{:<9}{}\n", check.name, capture::result_name(check.result), check.detail);
  std::fflush(stdout);
}

int self_test(const SelfTestOptions& options) {
  std::vector<capture::SelfTest> tests;
  int status = kDone;
  for (const std::string& device : devices_to_test(options.devices)) {
    const capture::SelfTest& test =
        tests.emplace_back(capture::run_self_test(device, options.bytes));
    if (!options.json && !test.checks.empty()) print_self_test(test);
    if (!test.error.empty()) report(test.error);
    status = std::max<int>(status, !test.error.empty() ? kIoFailure
                                   : test.has_failed() ? kAnswerIsNo
                                                       : kDone);
  }
  if (options.json) fmt::print("{}\n", dump(capture::self_tests_json(tests)));
  return status;
}

}  // namespace

void add_self_test(Command& root) {
  const auto options = std::make_shared<SelfTestOptions>();
  root.subcommand("selftest", "Test registers, DMA, memory, the interrupt and the trigger")
      .repeated("--device", "DEVICE",
                "As for record (default: all that are plugged in, or else sim)",
                [options](const auto& text) { options->devices.push_back(text); })
      .option("--memory", "SIZE", "How much to fill and compare (default 256KiB)",
              [options](const auto& text) {
                options->bytes = parse_size(text);
                if (options->bytes < hw::kPageBytes || options->bytes > device::kLargestBuffer)
                  throw InputError("give a size from 4KiB to 4GiB");
              })
      .flag("--json", "Print one JSON object", options->json)
      .runs([options] { return self_test(*options); });
}

}  // namespace ibscope::cli
