#pragma once

#include <cstddef>
#include <optional>

#include "comparison.hpp"
#include "scope.hpp"
#include "tokens.hpp"

// Reads what conditions and actions work on: fields, literals, and the entries of variables.
namespace ibscope::trigger {

// What to tell a user who wrote `name` in place of a field.
std::string why_no_field(const Scope& scope, std::string_view name);

// A field, perhaps with a slice and a mask.
Comparand parse_comparand(Tokens& tokens, const Scope& scope);
// The comparand that was read from `first` on, if it is a number of up to 16 bytes.
Number as_number(const Tokens& tokens, const Token& first, const Comparand& comparand);
Number parse_field_number(Tokens& tokens, const Scope& scope);

// A value to compare with `left`. An exact one has no x in it.
Literal parse_value(Tokens& tokens, const Comparand& left);
Literal parse_exact_value(Tokens& tokens, const Comparand& left);

// A variable's name. Without a type, it may be of any.
std::size_t parse_variable(Tokens& tokens, const Scope& scope, std::optional<Variable::Type> type);
// The key in brackets that follows a variable's name, if one does. `name` is that name.
EntryPointer parse_key(Tokens& tokens, Scope& scope, std::size_t variable, const Token& name);
// Both of them.
EntryPointer parse_entry(Tokens& tokens, Scope& scope, std::optional<Variable::Type> type);

}  // namespace ibscope::trigger
