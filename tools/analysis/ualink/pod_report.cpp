#include "analysis/ualink/pod_report.hpp"

#include "ibscope/text.hpp"

namespace ibscope::analysis {
namespace {

constexpr const char* kPodShape = R"({
  "accelerators": 0, "switches": 0, "gbps": 0, "time_ns": 0, "tap_port": 0, "tap_side": "",
  "posted": 0, "executed": 0, "completed": 0, "failed": 0, "strays": 0,
  "layers": [{"layer": "", "mean_ns": 0, "max_ns": 0}],
  "ports": [{"port": 0, "accelerator": 0, "switch": 0,
    "up": {"tx_flits": 0, "rx_flits": 0, "crc_errors": 0, "replays": 0, "timeouts": 0,
      "replayed_flits": 0, "tl_flits": 0, "messages": 0, "utilisation": 0, "backlog": 0,
      "peak_backlog": 0, "mean_wait_ns": 0}}],
  "stages": [""],
  "recent": [{"operation": "", "src": 0, "dst": 0, "tag": 0, "status": 0, "marks_ns": [0]}]
})";

// Recursion ends where the shape does.
Json shaped(const Json& value, const Json& shape) {  // NOLINT(misc-no-recursion)
  constexpr std::size_t kLongestList = 1024;
  if (shape.is_string())
    return value.is_string() ? Json(printable(value.get<std::string>())) : shape;
  if (shape.is_number()) return value.is_number() && value.get<double>() >= 0 ? value : shape;
  Json result(shape.type());
  if (shape.is_array()) {
    for (std::size_t i = 0; value.is_array() && i < std::min(value.size(), kLongestList); ++i)
      result.push_back(shaped(value[i], shape[0]));
    return result;
  }
  for (const auto& [key, member] : shape.items())
    result[key] = value.contains(key) ? shaped(value[key], member) : shaped({}, member);
  return result;
}

}  // namespace

Json pod_report(const std::string& text) {
  const Json given = parse_object(text);
  if (given.is_null()) return {};
  Json shape = Json::parse(kPodShape);
  shape["ports"][0]["down"] = Json(shape["ports"][0]["up"]);
  Json report = shaped(given, shape);
  // A report without `answered` counts the failed transactions as completed too.
  const std::uint64_t completed = count_in(report, "completed");
  if (given.contains("answered")) {
    report["answered"] = count_in(given, "answered");
  } else {
    report["completed"] = completed - std::min(completed, count_in(report, "failed"));
  }
  return report;
}

}  // namespace ibscope::analysis
