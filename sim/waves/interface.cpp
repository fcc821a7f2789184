#include "waves/interface.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::sim {
namespace {

bool could_be(const WaveSignal& signal, const VcdParts* parts) {
  const std::uint64_t bits = parts != nullptr ? bits_in(*parts) : 0;
  return bits != 0 && parts->front().is_wires && bits % signal.bits == 0 &&
         bits / signal.bits <= signal.most_copies;
}

// What one scope has of the interface.
struct Candidate {
  Candidate(const VcdDeclarations& declared, const WaveInterface& wanted, const std::string& where)
      : scope(where), found(wanted.signals.size()) {
    for (std::size_t i = 0; i < found.size(); ++i) {
      const WaveSignal& signal = wanted.signals[i];
      const bool is_clock = i == wanted.clock();
      const std::string name = path_key(signal.name_in_waveform());
      const auto look_in = [&](const std::string& in) {
        const auto at = declared.variables.find(in.empty() ? name : fmt::format("{}.{}", in, name));
        if (at != declared.variables.end() && (!found[i] || could_be(signal, &at->second)))
          found[i] = &at->second;
      };
      look_in(scope);
      // An interface often has its clock from a scope above.
      for (std::string above = scope; is_clock && !could_be(signal, found[i]) && !above.empty();) {
        above.resize(above.find('.') == std::string::npos ? 0 : above.rfind('.'));
        look_in(above);
      }
      if (!found[i]) look_in("");
      named += !is_clock && name.substr(0, name.rfind('.')) == scope;
      required += found[i] && signal.is_required;
      all += found[i] != nullptr;
      required_fit &= !found[i] || !signal.is_required || could_be(signal, found[i]);
    }
  }

  [[nodiscard]] auto rank() const {
    return std::tuple(required, named, required_fit, all, -std::ssize(scope));
  }
  // Two scopes that have the same code here are two views of the same wires.
  [[nodiscard]] std::string first_code() const { return found[0] ? found[0]->front().code : ""; }

  std::string scope;
  std::vector<const VcdParts*> found;
  std::size_t required = 0;  // Required signals that it has
  std::size_t named = 0;     // Mapped names that are whole paths into this scope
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

}  // namespace

std::string WaveSignal::label() const {
  return mapped_name.empty() ? name : fmt::format("{} ({})", name, printable(mapped_name));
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
  FoundInterface result{.scope = spelling(chosen)};

  std::vector<std::string> missing;
  for (std::size_t i = 0; i < wanted.signals.size(); ++i) {
    const WaveSignal& signal = wanted.signals[i];
    result.variables.push_back(chosen.found[i] ? *chosen.found[i] : VcdParts());
    if (!chosen.found[i] && (signal.is_required || !signal.mapped_name.empty()))
      missing.push_back(signal.label());
  }
  if (!missing.empty()) {
    throw InputError(fmt::format("{}: {} {} missing{}. --signals FILE gives other names", file_name,
                                 fmt::join(missing, ", "), missing.size() == 1 ? "is" : "are",
                                 chosen.required > 1 ? " in " + result.scope : ""));
  }

  const auto rival = std::ranges::find_if(best, [&chosen](const Candidate& other) {
    return other.required_fit && other.first_code() != chosen.first_code();
  });
  if (rival != best.end()) {
    result.notice =
        fmt::format("it replays {0}. {1} has {2}'s signals too; --scope {1} takes those",
                    result.scope, spelling(*rival), wanted.title);
  }
  return result;
}

}  // namespace ibscope::sim
