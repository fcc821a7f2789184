#pragma once

#include "ibscope/ibscope.h"
#include "ibscope/record.hpp"

// Between a Record and its form in C.
namespace ibscope::c {

// All but `described`.
void fill(ibscope_record& to, const Record& from);
// Throws InputError for what no device gives.
Record record_of(const ibscope_record& from);

}  // namespace ibscope::c
