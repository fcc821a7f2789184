#include "descriptions.hpp"

#include <array>
#include <atomic>

#include "ibscope/error.hpp"

namespace ibscope::c {
namespace {

std::array<std::atomic<const protocol::Description*>, UINT8_MAX + 1> numbered_descriptions;

}  // namespace

std::uint8_t number_of(const protocol::Description* description) {
  if (description == nullptr) return 0;
  for (std::size_t number = 1; number < numbered_descriptions.size(); ++number) {
    const protocol::Description* there = nullptr;
    if (numbered_descriptions[number].compare_exchange_strong(there, description) ||
        there == description)
      return static_cast<std::uint8_t>(number);
  }
  throw IoError("one program can open at most 255 devices whose own fields differ");
}

const protocol::Description* description_numbered(std::uint8_t number) {
  return numbered_descriptions[number];
}

}  // namespace ibscope::c
