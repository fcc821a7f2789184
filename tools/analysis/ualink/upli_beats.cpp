#include "analysis/ualink/upli_beats.hpp"

#include <algorithm>

namespace ibscope::analysis {
namespace {

// From data that starts at byte 0 of its first beat, to data that lies as its address does.
UpliBeats beats_by_length(const upli::Frame& request) {
  const auto len = request.get(upli::kLen);
  if (!len) return {.least = 1};
  const std::uint64_t bytes = 4 * (*len + 1);
  const std::uint64_t offset = request.get(upli::kAddr).value_or(0) % upli::kDataBytes;
  return {.least = divide_up<std::uint64_t>(bytes, upli::kDataBytes),
          .most = divide_up<std::uint64_t>(offset + bytes, upli::kDataBytes),
          .is_certain = true};
}

}  // namespace

UpliBeats UpliBeats::of_data(const upli::Frame& request) {
  const std::uint64_t command = request.get(upli::kCmd).value_or(UINT8_MAX);
  if (command == upli::kRead) return {.most = 0};
  if (command == upli::kAtomic || command == upli::kAtomicNoResult) return {.least = 1};
  if (command != upli::kWrite && command != upli::kWriteFull) return {};
  const UpliBeats by_length = beats_by_length(request);
  const auto signal = request.get(upli::kBeats);
  if (!signal) return by_length;
  // Our own pod gives the beats less one.
  const std::uint64_t likely = *signal + 1;
  if (likely >= by_length.least && likely <= by_length.most)
    return {by_length.least, likely, likely, by_length.is_certain};
  return {.least = std::min(by_length.least, likely),
          .most = std::max(by_length.most, likely),
          .is_certain = true,
          .is_contradicted = true};
}

UpliBeats UpliBeats::of_read_response(const upli::Frame& request) {
  const std::uint64_t command = request.get(upli::kCmd).value_or(UINT8_MAX);
  if (command == upli::kRead) return beats_by_length(request);
  if (command == upli::kAtomic) return {.least = 1, .most = beats_by_length(request).most};
  return {.least = 1};
}

}  // namespace ibscope::analysis
