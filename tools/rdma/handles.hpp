#pragma once

#include <functional>
#include <map>
#include <set>

#include "rdma/objects.hpp"

namespace ibscope::rdma {

// Owns the objects, and finds them by name. A name that was made up here is never used again.
class Handles {
 public:
  static constexpr std::size_t kMost = 100'000;

  // Throws Failure unless add() can take the name. Empty is for one that is made up.
  void check_name(const std::string& name) const;

  template <typename T>
  T& add(std::unique_ptr<T> object, Sort sort, const std::string& name, Ia* ia,
         const std::vector<Object*>& needs) {
    T& added = *object;
    object->sort = sort;
    object->ia = ia;
    adopt(std::move(object), name, needs);
    return added;
  }
  void set_needs(Object& object, const std::vector<Object*>& needs);
  void remove(Object& object);

  // Throws Failure for a name that is unknown or stale.
  [[nodiscard]] Object& named(const std::string& name) const;
  [[nodiscard]] bool knows(const std::string& name) const { return names_.contains(name); }
  [[nodiscard]] Object* find(Id id) const;
  [[nodiscard]] Object* latest(Sort sort, const std::function<bool(Object&)>& fits = {}) const;
  [[nodiscard]] std::vector<Object*> all() const;
  Id new_id() { return ++last_id_; }

 private:
  void adopt(std::unique_ptr<Object> object, std::string name, const std::vector<Object*>& needs);
  [[nodiscard]] bool was_made_up(const std::string& name) const;

  Id last_id_ = 0;
  std::map<Id, std::unique_ptr<Object>> objects_;
  std::array<std::map<Id, Object*>, kSortNames.size()> by_sort_;
  std::map<std::string, Object*> names_;
  std::set<std::string> freed_names_;
  std::array<std::uint64_t, kSortNames.size()> made_up_{};
};

}  // namespace ibscope::rdma
