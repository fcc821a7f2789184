#include "qemu/system_bus.hpp"

#include <fmt/core.h>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/units.hpp"

namespace ibscope::sim {
namespace {

std::string_view after_ok(std::string_view answer) {
  if (!answer.starts_with("OK"))
    throw IoError(fmt::format("QEMU refused a bus access: {}", in_quotes(answer)));
  return answer.substr(2);
}

}  // namespace

void SystemBus::write32(std::uint64_t address, std::uint32_t value) {
  socket.send(fmt::format("writel {:#x} {:#x}\n", address, value));
  ++unanswered_;
}

void SystemBus::collect_answers(bool wait) {
  while (const auto answer = socket.receive_line(wait && unanswered_ != 0)) {
    after_ok(*answer);
    --unanswered_;
  }
}

std::uint64_t SystemBus::read64(std::uint64_t address) {
  collect_answers(true);
  socket.send(fmt::format("readq {:#x}\n", address));
  return parse_number(after_ok(socket.receive_line(true).value_or("")));
}

}  // namespace ibscope::sim
