#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "ibscope/ibscope.h"
#include "ibscope/protocol/fields.hpp"
#include "ibscope/trigger/expression.hpp"

struct ibscope_field {
  const ibscope::protocol::Field& field;
};

struct ibscope_filter {
  ibscope::trigger::Expression expression;
};

struct ibscope_cursor {
  const ibscope::protocol::Description* description = nullptr;
  // Null while there is no record.
  std::function<const ibscope::protocol::Subject*()> subject;
  std::deque<ibscope_field> fields;
  std::deque<ibscope_filter> filters;
  std::string text;
};

namespace ibscope::c {

// Whether its value is one number of at most 64 bits.
bool is_number(const protocol::Field& field);

}  // namespace ibscope::c
