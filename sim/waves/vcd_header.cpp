#include "waves/vcd_header.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ibscope/text.hpp"
#include "ualink/cycle.hpp"

namespace ibscope::sim {
namespace {

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

bool is_needed(std::size_t signal) {
  return signal == SignalMap::kClock || upli::kSignals[signal].required;
}

using Parts = std::vector<VcdVariable>;

std::uint64_t bits_in(const Parts& parts) {
  std::uint64_t bits = 0;
  for (const VcdVariable& part : parts) bits += part.bits;
  return bits;
}

// Credit returns have their width once for each port.
bool could_be(std::size_t signal, const Parts& parts) {
  const bool is_clock = signal == SignalMap::kClock;
  const std::uint64_t each = is_clock ? 1 : upli::kSignals[signal].bits;
  const std::uint64_t ports = is_clock ? 1 : upli::kSignals[signal].ports;
  const std::uint64_t bits = bits_in(parts);
  return parts[0].is_wires && bits != 0 && bits % each == 0 && bits <= each * ports;
}

// What one scope has of the interface.
struct Interface {
  Interface(const VcdDeclarations& declared, const SignalMap& map, const std::string& where)
      : scope(where) {
    for (std::size_t i = 0; i < SignalMap::kNames; ++i) {
      const std::string name = path_key(map.name(i));
      const auto look_in = [&](const std::string& in) {
        const auto at = declared.variables.find(in.empty() ? name : fmt::format("{}.{}", in, name));
        if (at != declared.variables.end() && (!found[i] || could_be(i, at->second)))
          found[i] = &at->second;
      };
      look_in(scope);
      // An interface often has its clock from above.
      for (std::string above = scope;
           i == SignalMap::kClock && !(found[i] && could_be(i, *found[i])) && !above.empty();) {
        above.resize(above.find('.') == std::string::npos ? 0 : above.rfind('.'));
        look_in(above);
      }
      if (!found[i]) look_in("");
      named += i != SignalMap::kClock && name.substr(0, name.rfind('.')) == scope;
      needed += found[i] && is_needed(i);
      all += found[i] != nullptr;
      needed_fit &= !found[i] || !is_needed(i) || could_be(i, *found[i]);
    }
  }

  [[nodiscard]] auto rank() const {
    return std::tuple(needed, named, needed_fit, all, -std::ssize(scope));
  }

  std::string scope;
  std::array<const Parts*, SignalMap::kNames> found{};
  std::size_t needed = 0;
  std::size_t named = 0;  // Whole paths in the map that lead here
  std::size_t all = 0;
  bool needed_fit = true;  // A monitor may have namesakes of other widths
};

class Binder {
 public:
  Binder(const VcdDeclarations& declared, const SignalMap& map, const std::string& file)
      : declared_(declared), map_(map), file_(file), chosen_(choose()) {}

  VcdHeader bind() {
    std::vector<std::string> missing;
    for (std::size_t i = 0; i < SignalMap::kNames; ++i) {
      if (!chosen_.found[i] && (is_needed(i) || !map_.names[i].empty()))
        missing.push_back(label(i));
    }
    if (!missing.empty()) {
      fail(fmt::format("{} {} missing{}. --signals FILE gives other names", listed(missing),
                       missing.size() == 1 ? "is" : "are",
                       chosen_.needed > 1 ? " in " + spelling(chosen_.scope) : ""));
    }
    std::vector<std::string> absent;
    std::size_t valid = 0;
    for (std::size_t i = 0; i < SignalMap::kClock; ++i) {
      const upli::SignalInfo& signal = upli::kSignals[i];
      if (is_valid_bit(signal)) valid = i;
      if (chosen_.found[i] && chosen_.found[valid]) {
        bind(i, signal.bits, signal.credit ? std::optional(valid) : std::nullopt);
      } else if (!signal.own && (i == valid || chosen_.found[valid])) {
        absent.emplace_back(signal.name);
      }
    }
    bind(SignalMap::kClock, 1, {});
    if (!absent.empty()) {
      notice(fmt::format("{} has no {}; the trace lacks what they would carry",
                         spelling(chosen_.scope), listed(absent)));
    }
    header_.time_scale = declared_.time_scale.value_or(TimeScale());
    if (!declared_.time_scale) notice("it has no $timescale, so its times are taken as ns");
    return std::move(header_);
  }

 private:
  Interface choose() {
    if (!map_.scope.empty()) {
      if (!declared_.scopes.contains(path_key(map_.scope)))
        fail(fmt::format("no scope {} has signals of UPLI", in_quotes(map_.scope)));
      return {declared_, map_, path_key(map_.scope)};
    }
    std::vector<Interface> best{{declared_, map_, ""}};
    for (const auto& [scope, spelt] : declared_.scopes) {
      Interface one(declared_, map_, scope);
      if (one.needed > best[0].needed) best.clear();
      if (best.empty() || one.needed == best[0].needed) best.push_back(std::move(one));
    }
    Interface chosen = *std::ranges::max_element(best, {}, &Interface::rank);
    const auto valid_code = [](const Interface& one) {
      return one.found[0] != nullptr ? one.found[0]->front().code : "";
    };
    for (const Interface& other : best) {
      if (valid_code(other) == valid_code(chosen) || !other.needed_fit) continue;
      notice(fmt::format("it replays {0}. {1} has UPLI's signals too; --scope {1} takes those",
                         spelling(chosen.scope), spelling(other.scope)));
      break;
    }
    return chosen;
  }

  [[nodiscard]] std::uint64_t width(std::size_t signal) const {
    return bits_in(*chosen_.found[signal]);
  }

  // A bench may have credit returns for fewer ports than UPLI allows.
  void bind(std::size_t signal, std::uint32_t bits, std::optional<std::size_t> credit_valid) {
    Parts parts = *chosen_.found[signal];
    if (!parts[0].is_wires)
      fail(fmt::format("{} is a real number or a string, not wires", label(signal)));
    const std::uint64_t ports = credit_valid ? width(*credit_valid) : 1;
    if (ports == 0 || ports > upli::kPorts) {
      fail(fmt::format("{} has {} bits; it has one for each port, and at most {}", label(signal),
                       ports, upli::kPorts));
    }
    if (width(signal) != bits * ports) {
      fail(fmt::format("{} has {} bits in {}, and must have {}", label(signal), width(signal),
                       spelling(chosen_.scope), bits * ports));
    }
    std::ranges::sort(
        parts, {}, [](const VcdVariable& part) { return std::pair(part.index, part.range_start); });
    std::uint32_t low = 0;
    for (std::size_t i = 0; i < parts.size(); low += parts[i++].bits) {
      const VcdVariable& part = parts[i];
      const bool follows =
          part.index ? *part.index - parts[0].index.value_or(0) == i && part.bits == parts[0].bits
                     : part.range_start - parts[0].range_start == low;
      if (!follows) fail(fmt::format("the parts of {} do not fit together", label(signal)));
      header_.bindings.push_back({part.code, signal, low, part.bits});
    }
  }

  [[nodiscard]] std::string label(std::size_t signal) const {
    const std::string own(SignalMap::own_name(signal));
    return map_.names[signal].empty() ? own
                                      : fmt::format("{} ({})", own, printable(map_.name(signal)));
  }
  [[nodiscard]] std::string spelling(const std::string& scope) const {
    return scope.empty() ? "the waveform" : printable(declared_.scopes.at(scope));
  }
  void notice(const std::string& text) { header_.notices.push_back(file_ + ": " + text); }
  [[noreturn]] void fail(const std::string& cause) const { throw InputError(file_ + ": " + cause); }

  const VcdDeclarations& declared_;
  const SignalMap& map_;
  const std::string& file_;
  VcdHeader header_;
  Interface chosen_;
};

}  // namespace

VcdHeader VcdHeader::read(VcdWords& words, const SignalMap& map) {
  VcdDeclarations declared(words, map);
  VcdHeader header = Binder(declared, map, words.file().name()).bind();
  header.codes = std::move(declared.codes);
  return header;
}

}  // namespace ibscope::sim
