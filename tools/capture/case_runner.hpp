#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "capture/trigger_cases.hpp"
#include "capture/trigger_coverage.hpp"

namespace ibscope::capture {

// Where a trigger fired first.
struct Firing {
  Kind kind = Kind::kDataPacket;
  std::int64_t time_ns = 0;            // From the first packet
  std::optional<std::uint64_t> frame;  // Of a packet, unless the analyzer lost some before it
};

// Of one case on one device.
struct CaseResult {
  enum class Verdict : std::uint8_t { kPass, kFail, kSkipped, kError };
  static constexpr std::array<std::string_view, 4> kVerdictNames{"pass", "fail", "skipped",
                                                                 "error"};

  const TriggerCase* of = nullptr;
  std::string device;
  Verdict verdict = Verdict::kPass;
  std::string message;  // Why it did not pass. Safe to show
  std::optional<Firing> firing;
  double seconds = 0;
};

// What the runner needs from the program around it, which has the shell and `generate`.
class CaseHost {
 public:
  virtual ~CaseHost() = default;

  // The path of a trace that `generate` has written for this traffic.
  virtual std::string generate(const CaseTraffic& traffic) = 0;
  // Calls `record` with options whose link carries what the script sends. Throws InputError if
  // the script fails.
  virtual void run_script(const CaseTraffic& traffic, RecordOptions options,
                          const std::function<void(const RecordOptions&)>& record) = 0;
  // Called between records. It throws IoError to end the tests.
  virtual void poll() = 0;
};

// The cases must outlive it and its results.
class CaseRunner {
 public:
  explicit CaseRunner(CaseHost& host) : host_(host) {}

  // The device is model or sim. Bad input gives Verdict::kError; a failing device throws IoError.
  CaseResult run(const TriggerCase& one, const std::string& device);

  // For each trigger that has run, in the order of their first cases.
  [[nodiscard]] const std::deque<TriggerCoverage>& coverage() const { return coverage_; }

 private:
  TriggerCoverage& coverage_of(const TriggerCase& one);

  CaseHost& host_;
  std::deque<TriggerCoverage> coverage_;
};

// As in "fire on frame 12".
std::string describe(const Expectation& expected);

}  // namespace ibscope::capture
