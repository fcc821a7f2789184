#include "waves/interface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kMostNamesShown = 8;

// Only a whole signal has a width that can be told so simply. Any other could always be.
bool could_be(const WaveSignal& signal, const VcdParts* parts) {
  const std::uint64_t bits = parts != nullptr ? bits_in(*parts) : 0;
  if (bits == 0 || !parts->front().is_wires) return false;
  const std::vector<SignalPart>& wired = signal.wiring.parts;
  return signal.bits == 0 || wired.size() > 1 || !wired.front().selects.empty() ||
         (bits % signal.bits == 0 && bits / signal.bits <= signal.most_copies);
}

const VcdParts* look_up(const VcdDeclarations& declared, const WaveSignal& signal,
                        const std::string& name, const std::string& scope) {
  const VcdParts* found = nullptr;
  const auto look_in = [&](const std::string& in) {
    const auto at = declared.variables.find(in.empty() ? name : fmt::format("{}.{}", in, name));
    if (at != declared.variables.end() && (!found || could_be(signal, &at->second)))
      found = &at->second;
  };
  look_in(scope);
  for (std::string above = scope;
       signal.may_be_above && !could_be(signal, found) && !above.empty();) {
    above.resize(above.find('.') == std::string::npos ? 0 : above.rfind('.'));
    look_in(above);
  }
  if (!found) look_in("");
  return found;
}

// What one scope has of the interface.
struct Candidate {
  Candidate(const VcdDeclarations& declared, const WaveInterface& wanted, const std::string& where)
      : scope(where) {
    for (const WaveSignal& signal : wanted.signals) {
      std::vector<const VcdParts*>& parts = found.emplace_back();
      for (const SignalPart& part : signal.wiring.parts) {
        const std::string name = path_key(part.name);
        parts.push_back(look_up(declared, signal, name, scope));
        named += !signal.may_be_above && name.substr(0, name.rfind('.')) == scope;
      }
      const bool has_it = std::ranges::count(parts, nullptr) == 0;
      required += has_it && signal.is_required;
      all += has_it;
      required_fit &= !has_it || !signal.is_required || could_be(signal, parts.front());
    }
  }

  [[nodiscard]] auto rank() const {
    return std::tuple(required, named, required_fit, all, -std::ssize(scope));
  }
  // Two scopes that have the same code for a signal are two views of the same wires.
  [[nodiscard]] std::string code_of(std::size_t signal) const {
    return found[signal][0] != nullptr ? found[signal][0]->front().code : "";
  }

  std::string scope;
  std::vector<std::vector<const VcdParts*>> found;  // For each part of each signal
  std::size_t required = 0;                         // Required signals that it has
  std::size_t named = 0;                            // Names that are whole paths into this scope
  std::size_t all = 0;
  bool required_fit = true;  // A monitor may have signals of the same names and other widths
};

// The scopes that have the most of the required signals.
std::vector<Candidate> best_candidates(const VcdDeclarations& declared,
                                       const WaveInterface& wanted) {
  std::vector<Candidate> best{{declared, wanted, path_key(wanted.scope)}};
  if (!wanted.scope.empty()) return best;
  for (const auto& [scope, spelling] : declared.scopes) {
    Candidate one(declared, wanted, scope);
    if (one.required > best[0].required) best.clear();
    if (best.empty() || one.required == best[0].required) best.push_back(std::move(one));
  }
  return best;
}

// A design's own name often has the usual one in it, as m_axi_arvalid has.
void add_near_matches(const std::map<std::string, std::string>& names, const std::string& path,
                      std::vector<std::string>& matches) {
  constexpr std::size_t kMostForOne = 2;
  constexpr std::size_t kShortestContained = 3;
  const std::string key = path_key(path);
  const std::string wanted = key.substr(key.rfind('.') + 1);
  std::vector<std::string_view> leaves;
  std::size_t added = 0;
  const auto add = [&](const std::string& match) {
    ++added;
    if (std::ranges::count(matches, match) == 0) matches.push_back(match);
  };
  for (const auto& [leaf, first_path] : names) {
    leaves.emplace_back(leaf);
    const bool is_near =
        leaf == wanted || (std::min(leaf.size(), wanted.size()) >= kShortestContained &&
                           (leaf.find(wanted) != std::string::npos || wanted.ends_with(leaf)));
    if (is_near && added < kMostForOne) add(first_path);
  }
  if (const std::string_view leaf = added == 0 ? closest(wanted, leaves) : ""; !leaf.empty())
    add(names.at(std::string(leaf)));
}

std::string shortened(std::vector<std::string> names) {
  const std::size_t more = names.size() - std::min(names.size(), kMostNamesShown);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more != 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

std::string WaveSignal::label() const {
  const std::string wired = wiring.text();
  return printable(wired == name ? name : fmt::format("{} ({})", name, wired));
}

bool is_whole(const std::vector<VcdParts>& variables) {
  return std::ranges::none_of(variables, &VcdParts::empty);
}

void FoundInterface::refuse_as_missing(const WaveInterface& wanted,
                                       std::span<const std::size_t> signals) const {
  std::vector<std::string> labels;
  std::vector<std::string> matches;
  for (const std::size_t signal : signals) {
    const WaveSignal& missing = wanted.signals[signal];
    if (std::ranges::count(labels, missing.label()) != 0) continue;
    labels.push_back(missing.label());
    for (std::size_t i = 0; i < variables[signal].size() && labels.size() <= kMostNamesShown; ++i) {
      if (variables[signal][i].empty())
        add_near_matches(all_names, missing.wiring.parts[i].name, matches);
    }
  }
  throw InputError(fmt::format(
      "{}: {} {} missing{}. {}{}", file_name, shortened(labels), labels.size() == 1 ? "is" : "are",
      is_scope_certain ? " in " + scope : "", wanted.advice,
      matches.empty() ? "" : "\n  near matches: " + printable(shortened(matches))));
}

FoundInterface find_interface(const VcdDeclarations& declared, const WaveInterface& wanted,
                              const std::string& file_name) {
  if (!wanted.scope.empty() && !declared.scopes.contains(path_key(wanted.scope))) {
    throw InputError(fmt::format("{}: no scope {} has signals of {}", file_name,
                                 in_quotes(wanted.scope), wanted.title));
  }
  const auto spelling = [&declared](const Candidate& one) {
    return one.scope.empty() ? "the waveform" : printable(declared.scopes.at(one.scope));
  };
  const std::vector<Candidate> best = best_candidates(declared, wanted);
  const Candidate& chosen = *std::ranges::max_element(best, {}, &Candidate::rank);
  FoundInterface result{.file_name = file_name,
                        .scope = spelling(chosen),
                        .is_scope_certain = chosen.required > 1,
                        .all_names = declared.all_names};

  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < wanted.signals.size(); ++i) {
    std::vector<VcdParts>& parts = result.variables.emplace_back();
    for (const VcdParts* const part : chosen.found[i]) parts.push_back(part ? *part : VcdParts());
    if (!is_whole(parts) && !wanted.signals[i].may_be_absent) missing.push_back(i);
  }
  if (!missing.empty()) result.refuse_as_missing(wanted, missing);

  const auto first = static_cast<std::size_t>(std::ranges::find_if(result.variables, is_whole) -
                                              result.variables.begin());
  const auto rival = std::ranges::find_if(best, [&](const Candidate& other) {
    return first != wanted.clock() && other.required_fit && !other.code_of(first).empty() &&
           other.code_of(first) != chosen.code_of(first);
  });
  if (rival != best.end()) {
    result.notice =
        fmt::format("it replays {0}. {1} has {2}'s signals too; --scope {1} takes those",
                    result.scope, spelling(*rival), wanted.title);
  }
  return result;
}

}  // namespace ibscope::sim
