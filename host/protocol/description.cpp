#include "ibscope/protocol/description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <mutex>

#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"

namespace ibscope::protocol {
namespace {

constexpr std::uint64_t kDescriptionVersion = 1;

std::unique_ptr<Description> parse_description(std::string_view text) {
  if (text.size() >= hw::kDescriptionBytes) {
    throw InputError(fmt::format("the names and values take {} bytes, and the limit is {}",
                                 text.size(), hw::kDescriptionBytes - 1));
  }
  std::vector<DescriptionLine> lines;
  for (const std::string_view line : split(trim(text), '\n')) lines.emplace_back(line);
  const FrontEnd& owner = front_end_named(lines.front().keyword());
  if (owner.read_description == nullptr) lines.front().refuse();
  if (const std::uint64_t version = lines.front().number(1, UINT64_MAX);
      version != kDescriptionVersion) {
    throw InputError(fmt::format(
        "the description of the fields has version {}; a newer ibscope can read it", version));
  }
  std::unique_ptr<Description> description = owner.read_description(std::span(lines).subspan(1));
  description->text = text;
  description->protocol = owner.protocol;
  return description;
}

}  // namespace

const Description& Description::of(std::string_view text) {
  static std::mutex mutex;
  static std::map<std::string_view, std::unique_ptr<Description>> by_text;
  const std::scoped_lock lock(mutex);
  if (const auto known = by_text.find(text); known != by_text.end()) return *known->second;
  std::unique_ptr<Description> added = parse_description(text);
  const std::string_view key = added->text;
  return *(by_text[key] = std::move(added));
}

const Field* Description::find(std::string_view field) const {
  const std::string wanted = lower_case(field);
  auto found = std::ranges::find(fields, wanted, &Field::name);
  if (found == fields.end() && wanted.starts_with(name + '.'))
    found = std::ranges::find(fields, wanted.substr(name.size() + 1), &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

DescriptionLine::DescriptionLine(std::string_view text) : text_(text), words_(split(text, ' ')) {}

std::string DescriptionLine::name(std::size_t argument) const {
  if (argument >= words_.size() || !is_name(words_[argument])) refuse();
  return std::string(words_[argument]);
}

std::uint64_t DescriptionLine::number(std::size_t argument, std::uint64_t most) const {
  if (argument >= words_.size()) refuse();
  const std::string_view word = words_[argument];
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc() || end != word.end() || value > most) refuse();
  return value;
}

void DescriptionLine::refuse() const {
  throw InputError(
      fmt::format("the description of the fields has a bad line, {}", in_quotes(text_)));
}

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= kLongestName && text.front() > '9' &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

}  // namespace ibscope::protocol
