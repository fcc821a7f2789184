#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/record_options.hpp"

// The case files of `ibscope trigger test`, as docs/guide/trigger-tests.md describes them.
namespace ibscope::capture {

struct TestedTrigger {
  std::string name;  // Its path, or the sequence
  trigger::Program program;
};

// What the simulated link carries.
struct CaseTraffic {
  enum class Source : std::uint8_t { kCapture, kScript, kGenerate };

  Source source = Source::kCapture;
  std::string path;                // Of the capture or the script
  std::vector<std::string> words;  // The script's arguments, or the flags of `generate`
  std::string place;               // FILE:LINE, for messages
};

// With neither a frame nor times, the trigger may fire anywhere.
struct Expectation {
  // Both ends count, and are measured from the first packet.
  struct Times {
    std::uint64_t earliest_ns = 0;
    std::uint64_t latest_ns = 0;
  };

  bool fires = true;
  std::optional<std::uint64_t> frame;
  std::optional<Times> between;
};

struct TriggerCase {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  std::shared_ptr<const TestedTrigger> trigger;  // Cases with the same trigger share it
  CaseTraffic traffic;
  RecordOptions link;  // With the case's flags of `record`
  std::string device;  // The only one that can run it. Empty for both
  Expectation expected;
};

// Each path is a case file, or a folder to search for them. Throws InputError with the file, the
// line and the cause, also for a trigger that does not compile.
std::vector<TriggerCase> load_trigger_cases(const std::vector<std::string>& paths);

}  // namespace ibscope::capture
