#include "ualink/signal_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "ibscope/error.hpp"
#include "ibscope/protocol/description.hpp"
#include "ibscope/text.hpp"
#include "ualink/cycle.hpp"

namespace ibscope::sim {
namespace {

// The key and the value of a line, whatever stands around them, as in `"clk": "tb.aclk",`.
std::pair<std::string, std::string> map_words(std::string_view line) {
  constexpr std::string_view kAround = " \t\r=,;:";
  std::string text(line.substr(0, std::min(line.find('#'), line.find("//"))));
  std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
  text.erase(text.find_last_not_of(kAround) + 1);
  text.erase(0, text.find_first_not_of(kAround));
  const std::size_t end = std::min(text.find_first_of(kAround), text.size());
  return {text.substr(0, end),
          text.substr(std::min(text.find_first_not_of(kAround, end), text.size()))};
}

// For a key such as request.asi.
bool take_added(SignalMap& map, const std::string& key, const std::string& value,
                const std::string& place) {
  const std::string lower = lower_case(key);
  const auto words = split(lower, '.');
  const auto* const channel =
      std::ranges::find(upli::kChannels, words[0], &upli::ChannelInfo::name);
  if (words.size() != 2 || channel == upli::kChannels.end()) return false;
  if (!protocol::is_name(words[1]))
    throw InputError(fmt::format("{} is no name for a field", in_quotes(words[1])));
  const SignalMap::Added added{static_cast<upli::Channel>(channel - upli::kChannels.begin()),
                               std::string(words[1]), Wiring::parse(value), place};
  if (std::ranges::any_of(map.added, [&](const SignalMap::Added& earlier) {
        return earlier.channel == added.channel && earlier.name == added.name;
      }))
    throw InputError(fmt::format("{} is given twice", key));
  if (map.added.size() == upli::kChannels.size() * 8 * upli::kAddedBytes)
    throw InputError("there is no room for so many added signals");
  map.added.push_back(added);
  return true;
}

std::size_t signal_named(std::string_view key) {
  std::vector<std::string_view> known{"scope"};
  for (std::size_t i = 0; i < SignalMap::kNames; ++i) {
    if (i != SignalMap::kClock && is_for_added(upli::kSignals[i])) continue;
    if (lower_case(key) == lower_case(SignalMap::own_name(i))) return i;
    known.push_back(SignalMap::own_name(i));
  }
  const std::string hint = suggestion(key, known);
  throw InputError(
      fmt::format("{} is no signal of UPLI{}. A comment starts with #", in_quotes(key),
                  hint.empty() ? "; one of your own is named as in 'request.asi = ReqASI'" : hint));
}

void take_line(SignalMap& map, std::string_view line, const std::string& place) {
  const auto [key, value] = map_words(line);
  if (key.empty() || (!value.empty() && take_added(map, key, value, place))) return;
  const bool is_scope = lower_case(key) == "scope";
  std::optional<Wiring>* const wiring = is_scope ? nullptr : &map.wirings[signal_named(key)];
  if (value.empty() || (is_scope && value.find_first_of(" \t") != std::string::npos))
    throw InputError(fmt::format("expected '{} = NAME'", key));
  if (is_scope ? !map.scope.empty() : wiring->has_value())
    throw InputError(fmt::format("{} is given twice", key));
  if (is_scope) {
    map.scope = value;
  } else {
    *wiring = Wiring::parse(value);
  }
}

}  // namespace

SignalMap SignalMap::load(const std::string& path) {
  constexpr std::size_t kLargestMap = 1 << 20;
  std::string text = read_text_file(path, kLargestMap);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  SignalMap map;
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    const std::string place = fmt::format("{}:{}", printable(path), ++number);
    try {
      take_line(map, line, place);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", place, error.what()));
    }
  }
  return map;
}

}  // namespace ibscope::sim
