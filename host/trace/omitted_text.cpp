#include "omitted_text.hpp"

#include <algorithm>
#include <array>

#include "ibscope/text.hpp"

namespace ibscope::trace {
namespace {

constexpr std::string_view kOurName = "ibscope";

struct Phrase {
  Omitted bit;
  std::string_view text;
};

constexpr std::array<Phrase, 6> kPhrases{{{omitted::kMaybeData, "filter on data packets"},
                                          {omitted::kMaybeLink, "filter on link packets"},
                                          {omitted::kData, "data packets left out"},
                                          {omitted::kLink, "link packets left out"},
                                          {omitted::kLoss, "packets lost"},
                                          {omitted::kOrder, "directions out of order"}}};

}  // namespace

std::string describe_interface(Omitted bits) {
  std::string text(kOurName);
  for (const Phrase& phrase : kPhrases) {
    if ((bits & phrase.bit) != 0) text.append("; ").append(phrase.text);
  }
  return text;
}

std::optional<Omitted> parse_interface_description(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ';');
  if (parts.empty() || parts.front() != kOurName) return std::nullopt;
  Omitted bits = 0;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto* const known = std::ranges::find(kPhrases, parts[i], &Phrase::text);
    // What a later version says may mean that anything is missing.
    bits |= known != kPhrases.end() ? known->bit : omitted::kLoss;
  }
  return bits;
}

}  // namespace ibscope::trace
