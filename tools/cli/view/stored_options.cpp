#include "view/stored_options.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "ibscope/descriptor.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::cli {
namespace {

constexpr std::size_t kLargestOptions = 1 << 20;

std::filesystem::path options_path() {
  const char* const config = std::getenv("XDG_CONFIG_HOME");
  const char* const home = std::getenv("HOME");
  if (config != nullptr && *config != 0)
    return std::filesystem::path(config) / "ibscope/viewer.json";
  if (home == nullptr) throw IoError("HOME is not set, so the options cannot be saved");
  return std::filesystem::path(home) / ".config/ibscope/viewer.json";
}

// As it is spelled in the object, since letter case does not matter.
std::string key_in(const Json& object, const std::string& name) {
  for (const auto& [key, value] : object.items()) {
    if (lower_case(key) == lower_case(name)) return key;
  }
  return name;
}

bool list_has(const Json& list, const Json& wanted) {
  return std::ranges::any_of(list, [text = lower_case(dump(wanted))](const Json& one) {
    return lower_case(dump(one)) == text;
  });
}

// A list whose members have changed is a set. One whose order alone has changed is taken whole.
Json with_change(Json stored, const Json& before, const Json& after) {
  if (stored.type() != after.type() || before.type() != after.type()) return after;
  if (after.is_object()) {
    for (const auto& [name, value] : before.items()) {
      if (!after.contains(name)) stored.erase(key_in(stored, name));
    }
    for (const auto& [name, value] : after.items()) {
      const Json old = before.value(name, Json());
      if (value == old) continue;
      Json& member = stored[key_in(stored, name)];
      member = with_change(member, old, value);
    }
    return stored;
  }
  if (!after.is_array() || std::ranges::is_permutation(before, after)) return after;
  Json list = Json::array();
  for (const Json& one : stored) {
    if (list_has(after, one) || !list_has(before, one)) list.push_back(one);
  }
  for (const Json& one : after) {
    if (!list_has(before, one) && !list_has(list, one)) list.push_back(one);
  }
  return list;
}

}  // namespace

Json load_options() {
  const std::filesystem::path path = options_path();
  const std::string text = exists(path) ? read_text_file(path, kLargestOptions) : "";
  if (trim(text).empty()) return Json::object();
  if (Json options = analysis::parse_object(text); !options.is_null()) return options;
  std::string cause = "it is no JSON object";
  try {
    std::ignore = Json::parse(text).type();
  } catch (const Json::exception& error) {
    // It starts with the library's own number for it, in brackets.
    cause = error.what();
    cause.erase(0, cause.find("] ") + 2);
  }
  throw InputError(fmt::format("{}: {}", printable(path.string()), printable(cause)));
}

void save_options(const Json& before, const Json& after) {
  if (!after.is_object()) throw InputError("the options must be a JSON object");
  const std::filesystem::path path = options_path();
  create_directories(path.parent_path());
  // Tabs and viewers take turns.
  const Descriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  flock(folder.get(), LOCK_EX);
  trace::OutputFile file(path, trace::FileKind::kJson, trace::OutputFile::Purpose::kEdit);
  Json options;
  try {
    options = load_options();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}; no option is saved until that is mended", error.what()));
  }
  options.emplace(key_in(options, "version"), 1);
  options = with_change(options, before.is_object() ? before : Json::object(), after);
  const std::string text = options.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  if (text.size() > kLargestOptions) throw InputError("the options may have at most 1 MiB");
  file.write(text);
  file.commit();
}

}  // namespace ibscope::cli
