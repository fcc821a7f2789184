#include "upli/vcd_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "ibscope/text.hpp"
#include "upli/cycle.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kMostCandidates = 1'000'000;
constexpr std::size_t kLongestScope = 4096;

// Some simulators write a vector bit by bit, and an array element by element.
struct Variable {
  std::string code;
  std::uint32_t bits = 0;
  std::uint32_t index = 0;
  bool is_real = false;
};

template <typename Number>
bool read_decimal(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

bool is_needed(std::size_t signal) {
  return signal == SignalMap::kClock || upli::kSignals[signal].required;
}

// The declarations that might be UPLI's. Paths are in lower case, as VHDL has them.
class Declarations {
 public:
  Declarations(VcdWords& words, const SignalMap& map) : words_(words) {
    for (std::size_t i = 0; i < SignalMap::kNames; ++i) {
      const std::string_view name = map.name(i);
      leaves_.insert(lower_case(name.substr(name.rfind('.') + 1)));
    }
    for (std::string keyword; (keyword = lower_case(next())) != "$enddefinitions";) take(keyword);
    words_.skip_section("$enddefinitions");
  }

  std::uint64_t tick_fs = 0;
  std::map<std::string, std::vector<Variable>> variables;
  std::map<std::string, std::string> scopes;  // Those above the variables, and their spelling

 private:
  std::string_view next() { return words_.next_in("its declarations"); }

  std::string rest() {
    std::string text;
    for (std::string_view word; (word = next()) != "$end";) {
      if ((text += word).size() > kLongestScope) words_.fail("a declaration lacks its $end");
    }
    return text;
  }

  void take(const std::string& keyword) {
    if (keyword == "$var") return take_variable();
    if (keyword == "$timescale") return take_timescale(rest());
    if (keyword == "$scope") {
      next();
      lengths_.push_back(scope_.size());
      scope_ += (scope_.empty() ? "" : ".") + rest();
      if (scope_.size() + lengths_.size() > kLongestScope)
        words_.fail(fmt::format("a scope's path is over the limit of {} bytes", kLongestScope));
      return;
    }
    if (!keyword.starts_with('$'))
      words_.fail(fmt::format("expected a declaration, found {}", in_quotes(keyword)));
    if (keyword == "$upscope" && !lengths_.empty()) {
      scope_.resize(lengths_.back());
      lengths_.pop_back();
    }
    words_.skip_section(keyword);
  }

  void take_timescale(const std::string& text) {
    std::uint64_t unit_fs = 1;
    for (const char* const unit : {"fs", "ps", "ns", "us", "ms", "s"}) {
      for (const unsigned count : {1, 10, 100}) {
        if (lower_case(text) == fmt::format("{}{}", count, unit)) tick_fs = count * unit_fs;
      }
      unit_fs *= 1000;
    }
    if (tick_fs == 0) words_.fail(fmt::format("{} is no time scale", in_quotes(text)));
  }

  void take_variable() {
    Variable variable{.is_real = next().starts_with("real")};
    if (const std::string_view bits = next(); !read_decimal(bits, variable.bits))
      words_.fail(fmt::format("a variable's width is {}", in_quotes(bits)));
    variable.code = next();
    std::string name = lower_case(rest());
    std::erase(name, '\\');
    const std::size_t bracket = std::min(name.find('['), name.size());
    // A range, such as [10:0], is no index.
    const std::string_view inside =
        std::string_view(name).substr(std::min(bracket + 1, name.size()));
    if (!read_decimal(inside.substr(0, inside.find(']')), variable.index)) variable.index = 0;
    name.resize(bracket);
    if (!leaves_.contains(name.substr(name.rfind('.') + 1))) return;
    if (++candidates_ > kMostCandidates)
      words_.fail(fmt::format("over {} variables have UPLI's names", kMostCandidates));
    auto& parts = variables[lower_case(scope_.empty() ? name : scope_ + '.' + name)];
    if (parts.size() <= 8 * upli::kDataBytes &&
        std::ranges::count(parts, variable.index, &Variable::index) == 0)
      parts.push_back(std::move(variable));
    for (const std::size_t length : lengths_)
      scopes.try_emplace(lower_case(scope_.substr(0, length)), scope_, 0, length);
    scopes.try_emplace(lower_case(scope_), scope_);
  }

  VcdWords& words_;
  std::set<std::string> leaves_;
  std::string scope_;
  std::vector<std::size_t> lengths_;
  std::size_t candidates_ = 0;
};

// What one scope has of the interface.
struct Interface {
  Interface(const Declarations& declared, const SignalMap& map, const std::string& where)
      : scope(where) {
    const auto find = [&declared](const std::string& in, const std::string& name) {
      const auto at = declared.variables.find(in.empty() ? name : in + '.' + name);
      return at == declared.variables.end() ? nullptr : &at->second;
    };
    for (std::size_t i = 0; i < SignalMap::kNames; ++i) {
      const std::string name = lower_case(map.name(i));
      found[i] = find(scope, name);
      // An interface often has its clock from above.
      for (std::string above = scope; i == SignalMap::kClock && !found[i] && !above.empty();) {
        above.resize(above.find('.') == std::string::npos ? 0 : above.rfind('.'));
        found[i] = find(above, name);
      }
      if (!found[i]) found[i] = find("", name);
      named += i != SignalMap::kClock && name.substr(0, name.rfind('.')) == scope;
      needed += found[i] && is_needed(i);
      all += found[i] != nullptr;
    }
  }

  [[nodiscard]] auto rank() const { return std::tuple(needed, named, all, -std::ssize(scope)); }

  std::string scope;
  std::array<const std::vector<Variable>*, SignalMap::kNames> found{};
  std::size_t needed = 0;
  std::size_t named = 0;  // Whole paths in the map that lead here
  std::size_t all = 0;
};

class Binder {
 public:
  Binder(const Declarations& declared, const SignalMap& map, const std::string& file)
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
    header_.tick_fs = declared_.tick_fs != 0 ? declared_.tick_fs : 1'000'000;
    if (declared_.tick_fs == 0) notice("it has no $timescale, so its times are taken as ns");
    return std::move(header_);
  }

 private:
  Interface choose() {
    if (!map_.scope.empty()) {
      if (!declared_.scopes.contains(lower_case(map_.scope)))
        fail(fmt::format("no scope {} has signals of UPLI", in_quotes(map_.scope)));
      return {declared_, map_, lower_case(map_.scope)};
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
      if (valid_code(other) == valid_code(chosen)) continue;
      notice(fmt::format("it replays {0}. {1} has UPLI's signals too; --scope {1} takes those",
                         spelling(chosen.scope), spelling(other.scope)));
      break;
    }
    return chosen;
  }

  [[nodiscard]] std::uint64_t width(std::size_t signal) const {
    std::uint64_t bits = 0;
    for (const Variable& part : *chosen_.found[signal]) bits += part.bits;
    return bits;
  }

  // A bench may have credit returns for fewer ports than UPLI allows.
  void bind(std::size_t signal, std::uint32_t bits, std::optional<std::size_t> credit_valid) {
    const std::uint64_t ports = credit_valid ? width(*credit_valid) : 1;
    if (ports == 0 || ports > upli::kPorts) {
      fail(fmt::format("{} has {} bits; it has one for each port, and at most {}", label(signal),
                       ports, upli::kPorts));
    }
    if (width(signal) != bits * ports) {
      fail(fmt::format("{} has {} bits in {}, and must have {}", label(signal), width(signal),
                       spelling(chosen_.scope), bits * ports));
    }
    const auto& parts = *chosen_.found[signal];
    const std::uint32_t first = std::ranges::min_element(parts, {}, &Variable::index)->index;
    for (const Variable& part : parts) {
      if (part.is_real) fail(fmt::format("{} is a real number, not wires", label(signal)));
      if (part.index - first >= parts.size() || part.bits != parts[0].bits)
        fail(fmt::format("the parts of {} do not fit together", label(signal)));
      header_.bindings.push_back({part.code, signal, (part.index - first) * part.bits, part.bits});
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

  const Declarations& declared_;
  const SignalMap& map_;
  const std::string& file_;
  VcdHeader header_;
  Interface chosen_;
};

}  // namespace

VcdHeader VcdHeader::read(VcdWords& words, const SignalMap& map) {
  const Declarations declared(words, map);
  return Binder(declared, map, words.file().name()).bind();
}

}  // namespace ibscope::sim
