#pragma once

#include <optional>

#include "scope.hpp"
#include "tokens.hpp"

// Reads the conditions that are not about one field and a constant: those with a second field, a
// remembered value or a counter.
namespace ibscope::trigger {

// Whether the token so far ahead is ==, <, `in`, `not in` or the like.
bool at_relation(const Tokens& tokens, std::size_t ahead = 0);

// Whether a second field or a remembered value follows the field that has just been read.
bool at_second_side(const Tokens& tokens, const Scope& scope, std::size_t ahead);
// The rest of such a condition. Without a field, it starts with a remembered value. With
// `in_parentheses`, a difference has a parenthesis before it that is still open.
Node parse_two_sides(Tokens& tokens, Scope& scope, std::optional<Number> field,
                     bool in_parentheses);

// As in `n[bth.destqp] >= 3`.
Node parse_counter_test(Tokens& tokens, Scope& scope);
// What follows the word `exists`.
Node parse_exists(Tokens& tokens, Scope& scope);

}  // namespace ibscope::trigger
