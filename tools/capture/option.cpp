#include "capture/option.hpp"

#include <array>
#include <utility>

#include "ibscope/units.hpp"

namespace ibscope::capture {

Options& Options::heading(std::string text) {
  heading_ = std::move(text);
  return *this;
}

Options& Options::option(std::string name, std::string value_name, std::string help,
                         Option::Setter set) {
  all_.push_back({std::move(name), std::move(value_name), std::move(help), std::move(set)});
  all_.back().heading = heading_;
  return *this;
}

Options& Options::repeated(std::string name, std::string value_name, std::string help,
                           Option::Setter set) {
  option(std::move(name), std::move(value_name), std::move(help), std::move(set));
  all_.back().is_repeated = true;
  return *this;
}

Options& Options::flag(std::string name, std::string help, bool& value) {
  option(std::move(name), "", std::move(help), nullptr);
  all_.back().flag = &value;
  return *this;
}

Options& Options::add(const Options& more) {
  for (const Option& one : more.all_) {
    all_.push_back(one);
    if (one.heading.empty()) all_.back().heading = heading_;
  }
  return *this;
}

Options& Options::noting(std::string& given) {
  for (Option& one : all_) {
    one.set = [&given, name = one.name, set = one.set](const std::string& text) {
      given = "--" + name;
      set(text);
    };
  }
  return *this;
}

Options& Options::listing(std::vector<GivenOption>& given) {
  for (Option& one : all_) {
    one.set = [&given, name = one.name, set = one.set](const std::string& text) {
      set(text);
      given.push_back({name, text});
    };
  }
  return *this;
}

void Options::set(std::string_view name, const std::string& text) const {
  const auto found = std::ranges::find(all_, name, &Option::name);
  if (found == all_.end()) throw BadOption(printable(name), "there is no such option");
  try {
    if (found->flag == nullptr) return found->set(text);
    *found->flag = parse_either(text, "false", "true");
  } catch (const InputError& error) {
    throw BadOption(name, error.what());
  }
}

bool parse_either(std::string_view text, std::string_view no, std::string_view yes) {
  return parse_choice(text, std::array{no, yes}) == 1;
}

std::uint64_t parse_between(std::string_view text, std::uint64_t low, std::uint64_t high) {
  const std::uint64_t value = parse_number(text);
  if (value < low) throw InputError(fmt::format("{} is less than {}", in_quotes(text), low));
  if (value > high) throw InputError(fmt::format("{} is more than {}", in_quotes(text), high));
  return value;
}

}  // namespace ibscope::capture
