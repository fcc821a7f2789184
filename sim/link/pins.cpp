#include "link/pins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kLargestFile = 64 << 20;
constexpr std::string_view kSeparators = " \t,;=";

std::uint8_t parse_levels(const std::string& text) {
  std::uint64_t levels = 0;
  const char* const end = text.data() + text.size();
  const auto binary =
      std::from_chars(text.data() + std::min<std::size_t>(2, text.size()), end, levels, 2);
  if (!text.starts_with("0b") || binary.ec != std::errc() || binary.ptr != end)
    levels = parse_number(text);
  if (levels >> hw::kBreakoutInputs != 0) {
    throw InputError(
        fmt::format("{} does not fit {} inputs", in_quotes(text), hw::kBreakoutInputs));
  }
  return static_cast<std::uint8_t>(levels);
}

// The words of a line, and where the last one taken starts.
struct Words {
  std::string take() {
    start = std::min(line.find_first_not_of(kSeparators, end), line.size());
    end = std::min(line.find_first_of(kSeparators, start), line.size());
    return lower_case(line.substr(start, end - start));
  }

  std::string_view line;
  std::size_t start = 0;
  std::size_t end = 0;
};

PinChange parse_change(std::string time, Words& words) {
  const bool unit_follows = time.find_first_not_of("0123456789.") == std::string::npos;
  const std::string next = Words(words).take();
  if (unit_follows && (next.ends_with('s') || next == "min" || next == "h")) time += words.take();
  PinChange change{parse_time_ns(time)};
  const std::string what = words.take();
  if (what == "button" || what == "trigger_in") {
    change.kind = what == "button" ? Kind::kButton : Kind::kTriggerIn;
  } else if (what == "ext" || what.find_first_of("0123456789") == 0) {
    change.ext = parse_levels(what == "ext" ? words.take() : what);
  } else {
    throw InputError(fmt::format(
        "expected 'ext VALUE', 'trigger_in' or 'button', found {}{}", in_quotes(what),
        suggestion(what, std::array<std::string_view, 3>{"ext", "trigger_in", "button"})));
  }
  if (const std::string more = words.take(); !more.empty()) {
    throw InputError(fmt::format("expected the end of the line, found {}", in_quotes(more)));
  }
  return change;
}

}  // namespace

PinChanges read_pin_changes(const std::string& path) {
  const std::string text = read_text_file(path, kLargestFile);
  PinChanges changes;
  std::string_view rest = text;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(line.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
    Words words{line.substr(0, line.find('#'))};
    const std::string time = words.take();
    const bool is_title = changes.empty() &&
                          time.find_first_of("0123456789") == std::string::npos && time != "ext" &&
                          time != "button" && time != "trigger_in";
    if (time.empty() || is_title) continue;
    try {
      changes.push_back(parse_change(time, words));
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}:{}:{}: {}", printable(path), number, words.start + 1, error.what()));
    }
  }
  if (changes.empty())
    throw InputError(fmt::format("{}: no line such as '10us ext 0x01'", printable(path)));
  return changes;
}

PinChanges in_order(PinChanges changes) {
  std::ranges::stable_sort(changes, {}, &PinChange::time_ns);
  return changes;
}

}  // namespace ibscope::sim
