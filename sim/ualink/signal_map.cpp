#include "ualink/signal_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

std::vector<std::string_view> map_words(std::string_view line) {
  constexpr std::string_view kBetween = " \t\r=,;:\"'";
  std::vector<std::string_view> words;
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  for (std::size_t at = line.find_first_not_of(kBetween); at != std::string_view::npos;
       at = line.find_first_not_of(kBetween, at)) {
    const std::size_t end = std::min(line.find_first_of(kBetween, at), line.size());
    words.push_back(line.substr(at, end - at));
    at = end;
  }
  return words;
}

std::string& mapped_name(SignalMap& map, std::string_view key) {
  if (lower_case(key) == "scope") return map.scope;
  std::vector<std::string_view> known{"scope"};
  for (std::size_t i = 0; i < SignalMap::kNames; ++i) {
    if (lower_case(key) == lower_case(SignalMap::own_name(i))) return map.names[i];
    known.push_back(SignalMap::own_name(i));
  }
  throw InputError(fmt::format("{} is no signal of UPLI{}. A comment starts with #", in_quotes(key),
                               suggestion(key, known)));
}

}  // namespace

SignalMap SignalMap::load(const std::string& path) {
  constexpr std::size_t kLargestMap = 1 << 20;
  std::string text = read_text_file(path, kLargestMap);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  SignalMap map;
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const auto words = map_words(line);
    try {
      if (words.empty()) continue;
      std::string& name = mapped_name(map, words[0]);
      if (words.size() != 2 || (&name != &map.scope && words[1].ends_with(']')))
        throw InputError(
            fmt::format("expected '{} = NAME': a whole signal, not some of its bits", words[0]));
      if (!name.empty()) throw InputError(fmt::format("{} is given twice", words[0]));
      name = words[1];
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", printable(path), number, error.what()));
    }
  }
  return map;
}

}  // namespace ibscope::sim
