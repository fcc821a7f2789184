#include "ibscope/trigger/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "formula.hpp"
#include "ibscope/error.hpp"

namespace ibscope::trigger {
namespace {

using Type = Formula::Type;

// Multiplying out can grow without bound, so it gives up here, far beyond any device.
constexpr std::size_t kMostProducts = 256;

// An AND of comparators and flags, and of the negations of some gates.
struct Product {
  Conjunction plain;
  std::vector<Conjunction> false_gates;

  bool operator==(const Product&) const = default;
};
using Sum = std::vector<Product>;

Inputs operator|(const Inputs& a, const Inputs& b) {
  return {a.comparators | b.comparators, a.flags | b.flags, a.gates | b.gates};
}

std::optional<Sum> multiply(const Sum& left, const Sum& right) {
  Sum result;
  for (const Product& a : left) {
    for (const Product& b : right) {
      Product product{{a.plain.set | b.plain.set, a.plain.clear | b.plain.clear}, a.false_gates};
      const auto& [set, clear] = product.plain;
      if (((set.comparators & clear.comparators) | (set.flags & clear.flags)) != 0) continue;
      for (const Conjunction& gate : b.false_gates) intern(product.false_gates, gate);
      intern(result, product);
      if (result.size() > kMostProducts) return std::nullopt;
    }
  }
  return result;
}

// An OR inside an AND is either multiplied out, which costs terms, or written as gates that must
// all be false, if that takes at most `gate_budget` of them.
std::optional<Sum> sum_of_products(const Formula& formula, std::size_t gate_budget) {
  if (formula.type == Type::kComparator || formula.type == Type::kFlag) {
    Product product;
    Inputs& inputs = formula.negated ? product.plain.clear : product.plain.set;
    (formula.type == Type::kFlag ? inputs.flags : inputs.comparators) = 1U << formula.index;
    return Sum{product};
  }
  std::optional<Sum> result = formula.type == Type::kAnd ? Sum{Product{}} : Sum{};
  for (const Formula& child : formula.children) {
    std::optional<Sum> part;
    if (formula.type == Type::kAnd && child.type == Type::kOr && gate_budget != 0) {
      const auto opposite = sum_of_products(!child, 0);
      if (opposite && opposite->size() <= gate_budget) {
        part = Sum{Product{}};
        for (const Product& gate : *opposite) part->front().false_gates.push_back(gate.plain);
      }
    }
    if (!part) part = sum_of_products(child, gate_budget);
    if (!part) return std::nullopt;
    if (formula.type == Type::kAnd) {
      result = multiply(*result, *part);
    } else {
      for (const Product& product : *part) intern(*result, product);
    }
    if (!result || result->size() > kMostProducts) return std::nullopt;
  }
  return result;
}

struct Attempt {
  std::vector<Conjunction> gates;
  std::vector<Product> terms;
  std::vector<std::vector<std::size_t>> event_terms;
};

std::optional<Attempt> attempt(const std::vector<Formula>& formulas, std::size_t gate_budget) {
  Attempt result;
  for (const Formula& formula : formulas) {
    const auto sum = sum_of_products(formula, gate_budget);
    if (!sum) return std::nullopt;
    auto& terms = result.event_terms.emplace_back();
    for (const Product& product : *sum) {
      terms.push_back(intern(result.terms, product));
      for (const Conjunction& gate : product.false_gates) intern(result.gates, gate);
    }
  }
  return result;
}

void fill_logic(MatchTables& tables, const Attempt& fitting) {
  tables.gates = fitting.gates;
  for (const Product& product : fitting.terms) {
    Conjunction& term = tables.terms.emplace_back(product.plain);
    for (const Conjunction& gate : product.false_gates) {
      term.clear.gates |= 1U << intern(tables.gates, gate);
    }
  }
  for (std::size_t i = 0; i < tables.events.size(); ++i) {
    for (const std::size_t term : fitting.event_terms[i]) tables.events[i].terms |= 1U << term;
  }
}

}  // namespace

void require_capacity(std::size_t needed, std::size_t available, std::string_view what) {
  if (needed > available) {
    throw InputError(
        fmt::format("this needs {} {}, and the device has {}", needed, what, available));
  }
}

std::size_t MatchTables::patterns() const {
  return std::ranges::count_if(comparators,
                               [](const Comparator& one) { return !one.pattern.value.empty(); });
}

MatchTables compile_events(std::span<const Expression> events, std::vector<Comparator> first,
                           const Capacity& capacity) {
  require_capacity(events.size(), capacity.events, "events");
  MatchTables tables{.comparators = std::move(first)};
  std::vector<Formula> formulas;
  for (const Expression& event : events) {
    formulas.push_back(lower(event.root, capacity.protocol, tables.comparators));
    tables.events.push_back({0, event.kinds & hw::kMatchableKinds});
  }
  require_capacity(tables.comparators.size(), capacity.comparators, "comparators");
  require_capacity(tables.patterns(), capacity.patterns, "patterns for 'contains'");

  std::optional<Attempt> smallest;
  const auto size = [](const Attempt& a) { return a.terms.size() + a.gates.size(); };
  for (const std::size_t gate_budget : std::array<std::size_t, 5>{1, 2, 4, 16, 0}) {
    auto tried = attempt(formulas, gate_budget);
    if (!tried) continue;
    if (tried->terms.size() <= capacity.terms && tried->gates.size() <= capacity.gates) {
      fill_logic(tables, *tried);
      return tables;
    }
    if (!smallest || size(*tried) < size(*smallest)) smallest = std::move(tried);
  }
  const std::string needed = smallest ? fmt::format("{} terms and {} gates", smallest->terms.size(),
                                                    smallest->gates.size())
                                      : fmt::format("more than {} terms", kMostProducts);
  throw InputError(fmt::format("this needs {}, and the device has {} terms and {} gates", needed,
                               capacity.terms, capacity.gates));
}

}  // namespace ibscope::trigger
