#include "analysis/table.hpp"

#include <fmt/core.h>

#include "ibscope/text.hpp"

namespace ibscope::analysis {

std::string csv_cell(std::string_view text) {
  const bool is_formula = trim(text).find_first_of("=+-@") == 0;
  if (!is_formula && text.find_first_of(",;\"") == std::string_view::npos) return std::string(text);
  std::string cell = is_formula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string xml_text(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    result += std::string_view("<>&\"'").find(c) != std::string_view::npos
                  ? fmt::format("&#{};", int{c})
                  : std::string(1, c);
  }
  return result;
}

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    on_right_.push_back(heading.starts_with('>'));
    heading.erase(0, on_right_.back() ? 1 : 0);
  }
  add(std::move(headings));
}

std::string Table::text() const {
  std::vector<std::size_t> widths(on_right_.size());
  for (const auto& cells : lines_) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      widths.at(i) = std::max(widths.at(i), cells[i].size());
  }
  std::string text;
  for (const auto& cells : lines_) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      text += on_right_[i] ? fmt::format("{:>{}}  ", cells[i], widths[i])
                           : fmt::format("{:<{}}  ", cells[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace ibscope::analysis
