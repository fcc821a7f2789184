#include "rdma/handles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "ibscope/text.hpp"

namespace ibscope::rdma {

void Handles::check_name(const std::string& name) const {
  constexpr std::size_t kLongestName = 64;
  if (objects_.size() >= kMost)
    throw Failure(kNoResources, fmt::format("there are {} handles already", kMost));
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.size() > kLongestName || !std::ranges::all_of(name, is_plain)) {
    throw Failure(kInvalidParameter, fmt::format("a name has up to {} letters, digits and '_', "
                                                 "unlike {}",
                                                 kLongestName, in_quotes(name)));
  }
  if (knows(name)) throw Failure(kInvalidParameter, fmt::format("the name '{}' is taken", name));
}

void Handles::adopt(std::unique_ptr<Object> object, std::string name,
                    const std::vector<Object*>& needs) {
  const auto sort = static_cast<std::size_t>(object->sort);
  while (name.empty() || knows(name))
    name = fmt::format("{}{}", kSortNames[sort], ++made_up_[sort]);
  object->id = new_id();
  object->name = name;
  set_needs(*object, needs);
  names_[name] = object.get();
  by_sort_[sort][last_id_] = object.get();
  objects_[last_id_] = std::move(object);
}

void Handles::set_needs(Object& object, const std::vector<Object*>& needs) {
  for (Object* const needed : object.needs) --needed->users;
  object.needs = needs;
  for (Object* const needed : object.needs) ++needed->users;
}

void Handles::remove(Object& object) {
  set_needs(object, {});
  if (!was_made_up(object.name) && freed_names_.size() < kMost) freed_names_.insert(object.name);
  names_.erase(object.name);
  by_sort_[static_cast<std::size_t>(object.sort)].erase(object.id);
  objects_.erase(Id{object.id});
}

bool Handles::was_made_up(const std::string& name) const {
  const std::size_t digits = std::min(name.find_first_of("123456789"), name.size());
  const auto sort = std::ranges::find(kSortNames, name.substr(0, digits));
  std::uint64_t number = 0;
  const char* const end = name.data() + name.size();
  return sort != kSortNames.end() &&
         std::from_chars(name.data() + digits, end, number).ptr == end && number != 0 &&
         number <= made_up_[sort - kSortNames.begin()];
}

Object& Handles::named(const std::string& name) const {
  if (const auto found = names_.find(name); found != names_.end()) return *found->second;
  if (was_made_up(name) || freed_names_.contains(name))
    throw Failure(kInvalidHandle, fmt::format("{} is stale: it was freed", name));
  throw Failure(kInvalidHandle,
                fmt::format("there is no handle {}; handles() lists them", in_quotes(name)));
}

Object* Handles::find(Id id) const {
  const auto found = objects_.find(id);
  return found == objects_.end() ? nullptr : found->second.get();
}

Object* Handles::latest(Sort sort, const std::function<bool(Object&)>& fits) const {
  const auto& objects = by_sort_[static_cast<std::size_t>(sort)];
  for (auto next = objects.rbegin(); next != objects.rend(); ++next) {
    if (!fits || fits(*next->second)) return next->second;
  }
  return nullptr;
}

std::vector<Object*> Handles::all() const {
  std::vector<Object*> objects;
  objects.reserve(objects_.size());
  for (const auto& [id, object] : objects_) objects.push_back(object.get());
  return objects;
}

}  // namespace ibscope::rdma
