#pragma once

#include "fabric/tool_messages.hpp"
#include "ibscope/trace/input_file.hpp"

namespace ibscope::fabric {

// A file of text that describes a fabric. Its contents tell the format, whatever its name.
class SourceText {
 public:
  // Throws InputError.
  explicit SourceText(trace::InputFile& file);

  [[nodiscard]] bool is_plan() const { return format_ == Format::kPlan; }
  [[nodiscard]] std::string_view text() const { return text_; }
  // Of any format but a plan. Throws InputError.
  [[nodiscard]] Fabric fabric() const;

 private:
  enum class Format : std::uint8_t { kPlan, kDiscovery, kPortList, kSubnetList };

  static std::optional<Format> format_of_line(std::string_view line);
  static Format format_of(std::string_view text);

  std::string name_;
  std::string text_;
  ToolMessages messages_;
  Format format_;
};

}  // namespace ibscope::fabric
