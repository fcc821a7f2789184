#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "waves/vcd_time.hpp"
#include "waves/vcd_words.hpp"

namespace ibscope::sim {

// How paths are compared: in lower case, as VHDL has them, and with dots between their parts.
std::string path_key(std::string_view path);

// All of a signal or a part. Some simulators write a vector bit by bit or in slices, and an array
// element by element.
struct VcdVariable {
  std::string code;
  std::uint32_t bits = 0;              // 0 if its width is no number
  std::optional<std::uint32_t> index;  // The 3 of "[3]"
  std::uint32_t range_start = 0;       // The 8 of "[15:8]"
  bool is_ascending = false;           // As "[0:7]" is, whose bit 0 is the highest
  bool is_wires = true;                // Not a real number or a string
  bool is_spelt_as_ours = false;       // In letter case too
};

// The variables that make up one signal.
using VcdParts = std::vector<VcdVariable>;
std::uint64_t bits_in(const VcdParts& parts);

// The identifier codes of all variables. A line that cannot be parsed is harmless if it changes a
// variable that is not sampled, and otherwise it is damage.
class VcdCodes {
 public:
  void add(std::string_view code);
  void sort();

  // Both are true if there were too many to keep.
  [[nodiscard]] bool may_have(std::string_view code) const;
  [[nodiscard]] bool may_have_longer(std::string_view start) const;

 private:
  std::vector<std::string> codes_;
  std::size_t bytes_ = 0;
};

// What a VCD has before its first change, but of its variables only those with certain names.
class VcdDeclarations {
 public:
  // Only the last part of each of the `paths` counts, in any letter case. Throws DamagedFile.
  VcdDeclarations(VcdWords& words, std::span<const std::string_view> paths);

  std::optional<TimeScale> time_scale;
  std::map<std::string, VcdParts> variables;  // By path_key()
  std::map<std::string, std::string> scopes;  // Those above the variables, and their spelling
  // For messages: each variable's name in lower case, with the first path that has it. Of a very
  // large design, only the first ones.
  std::map<std::string, std::string> all_names;
  VcdCodes codes;

 private:
  using Words = std::vector<std::string>;

  Words arguments(bool has_code = false);
  void take(const std::string& keyword);
  void take_time_scale(const std::string& text);
  void enter_scope(const std::string& name);
  void leave_scope();
  void take_variable(const Words& words);

  VcdWords& words_;
  std::set<std::string> spellings_;  // The last parts of our names
  std::set<std::string> leaves_;     // The same in lower case
  std::string scope_;
  std::vector<std::size_t> lengths_;  // Of the paths above it
  std::size_t scopes_past_limit_ = 0;
  std::size_t candidates_ = 0;
};

}  // namespace ibscope::sim
