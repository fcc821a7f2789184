#include "analysis/ualink/upli_text.hpp"

#include <fmt/core.h>

namespace ibscope::analysis {

std::string_view upli_name(const upli::Frame& frame) {
  if (frame.is_credit()) return "credit";
  const auto code = frame.get(upli::kCmd);
  for (const upli::CommandInfo& command : upli::kCommands) {
    if (code == command.code) return command.name;
  }
  return upli::info(frame.channel()).name;
}

Endpoint accelerator_in(const upli::Frame& frame, const protocol::HeaderField& field) {
  const auto number = frame.get(field);
  return {number ? Address{*number, 0, Address::Type::kAccelerator} : Address()};
}

std::string upli_detail(const upli::Frame& frame) {
  std::string text;
  const auto add = [&](const protocol::HeaderField& field,
                       fmt::format_string<std::uint64_t> format) {
    if (const auto value = frame.get(field)) text += fmt::format(format, std::uint64_t{*value});
  };
  if (upli::command_name(frame.get(upli::kCmd).value_or(upli::kRead)).empty())
    add(upli::kCmd, "  cmd {:#x}");
  add(upli::kTag, "  tag {}");
  add(upli::kAddr, "  addr {:#x}");
  if (frame.get(upli::kPort).value_or(0) != 0) add(upli::kPort, "  port {}");
  if (frame.get(upli::kPool) != 1U || !frame.is_credit()) add(upli::kVc, "  vc {}");
  return frame.get(upli::kPool) == 1U ? text + "  pool" : text;
}

std::string upli_summary(const upli::Frame& frame) {
  std::string text(upli_name(frame));
  if (frame.is_credit()) text += fmt::format("  for {}", upli::info(frame.channel()).name);
  if (frame.get(upli::kSrc) || frame.get(upli::kDst)) {
    text += fmt::format("  {}>{}", accelerator_in(frame, upli::kSrc).text(),
                        accelerator_in(frame, upli::kDst).text());
  }
  text += upli_detail(frame);
  if (const auto len = frame.get(upli::kLen)) text += fmt::format("  length {}", 4 * (*len + 1));
  if (const auto num = frame.get(upli::kNum)) text += fmt::format("  +{}", *num + 1);
  if (const auto status = frame.get(upli::kStatus)) text += fmt::format("  status {}", *status);
  if (frame.get(upli::kDataError) == 1U) text += "  data error";
  if (frame.get(upli::kLast) == 1U) text += "  last";
  return frame.get(upli::kUnknown) == 1U ? text + "  X or Z" : text;
}

}  // namespace ibscope::analysis
