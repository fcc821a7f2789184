#include "guard.hpp"

#include <array>
#include <cstdio>
#include <new>

namespace ibscope::c {
namespace {

// Of a fixed size, since the failure may be that memory has run out.
thread_local std::array<char, 2048> last_error;

int keep(const char* message, int code) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return code;
}

}  // namespace

int failure() noexcept {
  try {
    throw;
  } catch (const InputError& error) {
    return keep(error.what(), IBSCOPE_BAD_INPUT);
  } catch (const std::bad_alloc&) {
    return keep("out of memory", IBSCOPE_IO_FAILURE);
  } catch (const std::exception& error) {
    return keep(error.what(), IBSCOPE_IO_FAILURE);
  }
}

}  // namespace ibscope::c

const char* ibscope_last_error() { return ibscope::c::last_error.data(); }
const char* ibscope_version() { return IBSCOPE_VERSION; }
