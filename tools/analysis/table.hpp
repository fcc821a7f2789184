#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ibscope::analysis {

// Quoted if need be, and so that no spreadsheet takes it for a formula.
std::string csv_cell(std::string_view text);
// For XML and SVG, printable.
std::string xml_text(std::string_view text);

// Columns as wide as their widest cells. Cells must be printable.
class Table {
 public:
  // A heading that starts with '>' puts its cells on the right.
  explicit Table(std::vector<std::string> headings);
  void add(std::vector<std::string> cells) { lines_.push_back(std::move(cells)); }
  [[nodiscard]] std::string text() const;

 private:
  std::vector<bool> on_right_;
  std::vector<std::vector<std::string>> lines_;
};

}  // namespace ibscope::analysis
