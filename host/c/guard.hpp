#pragma once

#include <initializer_list>
#include <type_traits>

#include "ibscope/error.hpp"
#include "ibscope/ibscope.h"

namespace ibscope::c {

// Keeps the exception in flight for ibscope_last_error(), and gives its code.
int failure() noexcept;

// Runs the body of a C function whose pointers must not be null.
template <typename Body>
int guard(std::initializer_list<const void*> pointers, Body body) noexcept {
  try {
    for (const void* const pointer : pointers) {
      if (pointer == nullptr) throw InputError("an argument is NULL");
    }
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return IBSCOPE_OK;
    } else {
      return body();
    }
  } catch (...) {
    return failure();
  }
}

}  // namespace ibscope::c
