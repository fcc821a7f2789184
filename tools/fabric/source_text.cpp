#include "fabric/source_text.hpp"

#include <algorithm>

#include "fabric/lines.hpp"
#include "fabric/sources.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

std::string whole_text(trace::InputFile& file) {
  std::string bytes;
  for (Bytes part; !(part = file.peek(1 << 16)).empty(); file.skip(part.size())) {
    bytes.append(part.begin(), part.end());
    if (bytes.size() > kLongestText) file.fail("the limit of a text is 256 MiB");
  }
  file.at_end();
  return decode_text(file.name(), bytes);
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

}  // namespace

SourceText::SourceText(trace::InputFile& file)
    : name_(file.name()), text_(whole_text(file)), messages_(text_), format_(format_of(text_)) {}

// Nothing unless only one format has such a line.
std::optional<SourceText::Format> SourceText::format_of_line(std::string_view line) {
  constexpr std::size_t kEnough = 80;
  const std::string start = lower_case(line.substr(0, kEnough));
  const auto words = words_of(start);
  if (start.starts_with('{')) return Format::kSubnetList;
  if (is_among(std::string_view(start).substr(0, start.find('=')),
               {"vendid", "devid", "sysimgguid", "switchguid", "caguid", "rtguid"}))
    return Format::kDiscovery;
  if (words.size() > 3 && is_among(words[0], {"sw", "ca", "rt"}) && words[1] != ":" &&
      words[3].starts_with("0x"))
    return Format::kPortList;
  // The parser of that format also explains why it refuses a list of nodes, or iblinkinfo's text.
  if (is_among(words[0], {"switch:", "ca:"}) ||
      (words.size() > 2 && is_among(words[0], {"switch", "ca", "hca", "rt", "router"}) &&
       (words[1] == ":" || words[2].starts_with('"'))))
    return Format::kDiscovery;
  if (line.substr(0, line.find('#')).find("->") != std::string_view::npos) return Format::kPlan;
  return std::nullopt;
}

SourceText::Format SourceText::format_of(std::string_view text) {
  std::optional<Format> likely;
  while (!text.empty()) {
    const std::string_view line = trim(take_line(text));
    if (line.empty() || line.starts_with('#')) continue;
    if (const auto format = format_of_line(line)) return *format;
    if (likely) continue;
    // A plan without cables has only lines of a type and a name.
    const std::size_t end = std::min(line.find('#'), lower_case(line).find("cfg:"));
    likely = words_of(line.substr(0, end)).size() == 2 ? Format::kPlan : Format::kDiscovery;
  }
  return likely.value_or(Format::kDiscovery);
}

Fabric SourceText::fabric() const {
  Fabric found = format_ == Format::kSubnetList ? parse_subnet_list(name_, text_)
                 : format_ == Format::kPortList ? parse_port_list(name_, text_)
                                                : parse_ibnetdiscover(name_, text_);
  messages_.apply_to(found);
  return found;
}

}  // namespace ibscope::fabric
