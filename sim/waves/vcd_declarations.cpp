#include "waves/vcd_declarations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kMostCandidates = 1'000'000;
constexpr std::size_t kMostNames = 20'000;
constexpr std::size_t kLongestNamedPath = 200;
constexpr std::size_t kMostParts = 512;  // The widest signal, bit by bit
constexpr std::size_t kLongestPath = 4096;
constexpr std::size_t kMostCodeBytes = 128 << 20;
constexpr std::string_view kEnd = "$end";

std::optional<std::uint32_t> whole_number(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

std::string joined_from(const std::vector<std::string>& words, std::size_t first) {
  std::string text;
  for (std::size_t i = first; i < words.size(); ++i) text += words[i];
  return text;
}

std::string_view leaf_of(std::string_view path) { return path.substr(path.find_last_of("./") + 1); }

bool starts_values(std::string_view word) {
  return word.starts_with("$dump") || (word.starts_with('#') && parse_vcd_time(word.substr(1)));
}

bool starts_command(std::string_view word) {
  constexpr std::array<std::string_view, 9> kCommands{
      "$var",     "$scope", "$upscope", "$enddefinitions", "$timescale",
      "$comment", "$date",  "$version", "$dumpvars"};
  return std::ranges::count(kCommands, word) != 0;
}

// From what follows a name, such as "[2][7:0]".
void take_brackets(std::string_view text, VcdVariable& variable) {
  for (std::string_view inside : split(text, '[')) {
    inside = inside.substr(0, inside.find(']'));
    if (const auto ends = split(inside, ':'); ends.size() == 2) {
      variable.range_start =
          std::min(whole_number(ends[0]).value_or(0), whole_number(ends[1]).value_or(0));
      variable.is_ascending = whole_number(ends[0]) < whole_number(ends[1]);
    } else if (!variable.index) {
      variable.index = whole_number(inside);
    }
  }
}

// A name may be declared more than once: again, in another letter case, as a parameter, or both
// whole and in parts. The likeliest to be the signal stays.
void add_part(VcdParts& parts, VcdVariable part) {
  const auto rank = [](const VcdVariable& one) {
    return std::tuple(one.is_wires && one.bits != 0, one.is_spelt_as_ours, !one.index);
  };
  const auto overlaps = [&part](const VcdVariable& one) {
    return one.index == part.index &&
           one.range_start <= part.range_start + std::max(part.bits, 1U) - 1 &&
           part.range_start <= one.range_start + std::max(one.bits, 1U) - 1;
  };
  if (!parts.empty() && rank(part) < rank(parts[0])) return;
  if (!parts.empty() && rank(parts[0]) < rank(part)) parts.clear();
  if (const auto rival = std::ranges::find_if(parts, overlaps);
      rival != parts.end() && rival->bits >= part.bits)
    return;
  std::erase_if(parts, overlaps);
  if (parts.size() <= kMostParts) parts.push_back(std::move(part));
}

}  // namespace

std::string path_key(std::string_view path) {
  std::string key = lower_case(path);
  std::ranges::replace(key, '/', '.');
  return key;
}

std::uint64_t bits_in(const VcdParts& parts) {
  std::uint64_t bits = 0;
  for (const VcdVariable& part : parts) bits += part.bits;
  return bits;
}

void VcdCodes::add(std::string_view code) {
  bytes_ += sizeof(std::string) + code.size();
  if (bytes_ <= kMostCodeBytes) codes_.emplace_back(code);
}

void VcdCodes::sort() { std::ranges::sort(codes_); }

bool VcdCodes::may_have(std::string_view code) const {
  return bytes_ > kMostCodeBytes || std::binary_search(codes_.begin(), codes_.end(), code);
}

bool VcdCodes::may_have_longer(std::string_view start) const {
  const auto next = std::upper_bound(codes_.begin(), codes_.end(), start);
  return bytes_ > kMostCodeBytes || (next != codes_.end() && next->starts_with(start));
}

VcdDeclarations::VcdDeclarations(VcdWords& words, std::span<const std::string_view> paths)
    : words_(words) {
  for (const std::string_view path : paths) {
    leaves_.insert(lower_case(leaf_of(path)));
    spellings_.emplace(leaf_of(path));
  }
  // Migen writes no $enddefinitions.
  for (bool has_ended = false; !has_ended;) {
    const std::string_view word = words_.next_in("its declarations");
    const std::string keyword = lower_case(word);
    has_ended = keyword.starts_with("$enddefinitions") || starts_values(word);
    if (starts_values(word)) words_.put_back(word);
    if (!has_ended) take(keyword);
  }
  codes.sort();
}

// Up to the $end, which some tools join to the last word, and some leave out.
VcdDeclarations::Words VcdDeclarations::arguments(bool has_code) {
  constexpr std::size_t kPlaceOfCode = 2;
  Words words;
  for (std::size_t bytes = 0;;) {
    std::string_view word = words_.next_in("its declarations");
    const bool is_code = has_code && words.size() == kPlaceOfCode && word != kEnd;
    if (!is_code && starts_command(word)) {
      words_.put_back(word);
      return words;
    }
    const bool is_last = !is_code && word.ends_with(kEnd);
    if (is_last) word.remove_suffix(kEnd.size());
    if (!word.empty() && bytes <= kLongestPath) words.emplace_back(word);
    bytes += word.size();
    if (is_last) return words;
  }
}

void VcdDeclarations::take(const std::string& keyword) {
  if (keyword == "$var") return take_variable(arguments(true));
  if (keyword == "$timescale") return take_time_scale(joined_from(arguments(), 0));
  if (keyword == "$scope") return enter_scope(joined_from(arguments(), 1));
  if (!keyword.starts_with('$'))
    words_.fail(fmt::format("expected a declaration, found {}", in_quotes(keyword)));
  if (keyword.starts_with("$upscope")) return leave_scope();
  if (keyword == "$comment") return words_.skip_section(keyword);
  if (keyword != kEnd) arguments();
}

// Old versions of Verilator write "0ps" if they know none.
void VcdDeclarations::take_time_scale(const std::string& text) {
  if (text.empty()) return;
  time_scale = TimeScale::parse(text);
  if (!time_scale) words_.fail(fmt::format("{} is no time scale", in_quotes(text)));
  if (time_scale && time_scale->attoseconds == 0) time_scale.reset();
}

void VcdDeclarations::enter_scope(const std::string& name) {
  if (scopes_past_limit_ != 0 || scope_.size() + name.size() + lengths_.size() > kLongestPath) {
    ++scopes_past_limit_;
    return;
  }
  lengths_.push_back(scope_.size());
  scope_ += (scope_.empty() || name.empty() ? "" : ".") + name;
}

void VcdDeclarations::leave_scope() {
  if (scopes_past_limit_ != 0) {
    --scopes_past_limit_;
  } else if (!lengths_.empty()) {
    scope_.resize(lengths_.back());
    lengths_.pop_back();
  }
}

// Type, width, code and name. Nothing in them is a fault until the variable is used.
void VcdDeclarations::take_variable(const Words& words) {
  if (words.size() < 3) return;
  codes.add(words[2]);
  std::string name = joined_from(words, 3);
  std::erase(name, '\\');
  if (scopes_past_limit_ != 0 || name.size() > kLongestPath) return;
  const std::string_view last_part = leaf_of(name);
  const std::string leaf(last_part.substr(0, last_part.find('[')));
  // A tool that writes no scopes may have the path in the name.
  const auto path_of_leaf = [&] {
    return (scope_.empty() ? "" : scope_ + '.') + name.substr(0, name.size() - last_part.size()) +
           leaf;
  };
  const std::string lower = lower_case(leaf);
  if (all_names.size() < kMostNames && scope_.size() + name.size() < kLongestNamedPath &&
      !all_names.contains(lower))
    all_names.emplace(lower, path_of_leaf());
  if (!leaves_.contains(lower)) return;
  if (++candidates_ > kMostCandidates)
    words_.fail(fmt::format("over {} variables have the signals' names", kMostCandidates));
  VcdVariable variable{
      .code = words[2],
      .bits = whole_number(words[1]).value_or(0),
      .is_wires = words[0].find("real") == std::string::npos && words[0] != "string",
      .is_spelt_as_ours = spellings_.contains(leaf)};
  take_brackets(last_part.substr(leaf.size()), variable);
  const std::string path = path_of_leaf();
  const std::string key = path_key(path);
  add_part(variables[key], std::move(variable));
  for (std::size_t dot = key.rfind('.'); dot != std::string::npos && dot != 0;
       dot = key.rfind('.', dot - 1)) {
    if (!scopes.try_emplace(key.substr(0, dot), path, 0, dot).second) break;
  }
}

}  // namespace ibscope::sim
