#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

// Options as users write them. The command line, the viewer, the shell and Wireshark all use the
// same names and texts.
namespace ibscope::capture {

struct Option {
  // Throws InputError with the cause.
  using Setter = std::function<void(const std::string&)>;

  std::string name;        // Without dashes
  std::string value_name;  // For the help
  std::string help;
  Setter set;
  bool* flag = nullptr;  // In place of `set`, for an option without a value
  bool is_repeated = false;
  std::string heading;  // The part of the help that lists it. Empty for the first part
};

struct GivenOption {
  std::string name;
  std::string text;
};

// A list of options, in the order of the help.
class Options {
 public:
  // For the options that are added from now on.
  Options& heading(std::string text);
  Options& option(std::string name, std::string value_name, std::string help, Option::Setter set);
  // An option that may be given many times.
  Options& repeated(std::string name, std::string value_name, std::string help, Option::Setter set);
  Options& flag(std::string name, std::string help, bool& value);
  // Those without a heading of their own get the current one.
  Options& add(const Options& more);
  // From now on, each of the options so far leaves "--NAME" in `given` when it is set.
  Options& noting(std::string& given);
  // From now on, each of the options so far that has a value adds itself to `given` when it is set.
  Options& listing(std::vector<GivenOption>& given);

  // A flag takes "true" or "false". Throws BadOption.
  void set(std::string_view name, const std::string& text) const;
  [[nodiscard]] const std::vector<Option>& all() const { return all_; }

 private:
  std::vector<Option> all_;
  std::string heading_;
};

// Its message is "--NAME: CAUSE".
class BadOption : public InputError {
 public:
  BadOption(std::string_view name, std::string_view cause)
      : InputError(fmt::format("--{}: {}", name, cause)), name_size_(name.size()) {}

  [[nodiscard]] std::string_view name() const { return {what() + 2, name_size_}; }

 private:
  std::size_t name_size_;
};

inline Option::Setter store(std::string& target) {
  return [&target](const std::string& text) { target = text; };
}

// The position of a word in `names`, in any letter case.
template <typename Names>
std::size_t parse_choice(std::string_view text, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), lower_case(trim(text)));
  if (found == names.end()) {
    throw InputError(fmt::format("{} is not one of {}", in_quotes(text), fmt::join(names, ", ")));
  }
  return static_cast<std::size_t>(found - names.begin());
}

// False for the word `no`, and true for the word `yes`.
bool parse_either(std::string_view text, std::string_view no, std::string_view yes);

// An integer that must lie between the bounds.
std::uint64_t parse_between(std::string_view text, std::uint64_t low, std::uint64_t high);

}  // namespace ibscope::capture
