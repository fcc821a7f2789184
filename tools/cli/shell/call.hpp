#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "command_line.hpp"
#include "shell/context.hpp"

// One table of calls gives the functions of the shell, their help, completion and reference.
namespace ibscope::cli::shell {

struct Parameter {
  std::string_view name;
  std::string_view usual;  // The default, as a user would write it
  std::string_view help;
};
using Parameters = std::vector<Parameter>;

inline Parameters operator+(Parameters some, const Parameters& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

inline constexpr Parameter kName{"name", "", "A name for the handle. Default: a generated one"};
inline constexpr Parameter kTimeout{"timeout", "5s", "How long to wait"};

class Arguments;

struct Call {
  std::string_view name;
  std::string_view summary;
  Parameters parameters;
  std::function<Json(Arguments&)> run;
  bool gives_many = false;  // The members of its list are its results
};

struct Topic {
  std::string_view title;
  std::vector<Call> calls;
};

const std::vector<Topic>& topics();
// With or without "dat_". Null if there is none.
const Call* find_call(std::string_view name);
std::vector<std::string_view> call_names();

// The DAT status of what a call has thrown, and the message that a script gets for it.
std::string_view status_of(const std::exception& error);
std::string failure_text(const Call& call, const std::exception& error);

std::vector<Topic> object_topics();
std::vector<Topic> connection_topics();
std::vector<Topic> transfer_topics();
std::vector<Topic> model_topics();
std::vector<Topic> analyzer_topics();
std::vector<Topic> general_topics();

// The values of one call. A getter throws Failure for one that is wrong, or absent with no default.
class Arguments {
 public:
  Arguments(Context& where, const Call& call, const Json& positional, Json named);

  [[nodiscard]] bool has(std::string_view name) const { return given_.contains(name); }
  [[nodiscard]] Json value(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string text_or_empty(std::string_view name) const {
    return has(name) ? text(name) : "";
  }
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] double share(std::string_view name) const;
  // A negative number stands for one of 64 bits.
  [[nodiscard]] std::uint64_t number(std::string_view name, std::uint64_t low = 0,
                                     std::uint64_t high = UINT64_MAX) const;
  template <typename T>
  [[nodiscard]] T small(std::string_view name, std::uint64_t low = 0,
                        std::uint64_t high = std::numeric_limits<T>::max()) const {
    return static_cast<T>(number(name, low, high));
  }
  // A number in the table that stands for a handle, perhaps of another rank.
  static std::uint64_t member(const Json& table, std::string_view name, const char* key,
                              std::uint64_t high = UINT64_MAX);
  // A list of numbers, or one.
  [[nodiscard]] std::vector<std::uint64_t> numbers(std::string_view name, std::uint64_t low,
                                                   std::uint64_t high) const;
  [[nodiscard]] std::uint64_t time_ns(std::string_view name) const;
  template <typename Enum, typename Names>
  [[nodiscard]] Enum choice(std::string_view name, const Names& names) const {
    const std::string word = text(name);
    try {
      return static_cast<Enum>(parse_choice(word, names));
    } catch (const InputError& error) {
      refuse(name, error.what());
    }
  }

  // The handle, which must be of one of the sorts; or else the latest of the first sort.
  template <typename T>
  [[nodiscard]] T& handle(std::string_view name, std::initializer_list<rdma::Sort> sorts) const {
    return static_cast<T&>(object(name, sorts));
  }
  template <typename T>
  [[nodiscard]] T* handle_or_null(std::string_view name, rdma::Sort sort) const {
    return has(name) ? &handle<T>(name, {sort}) : nullptr;
  }
  [[nodiscard]] rdma::Ep& ep() const { return handle<rdma::Ep>("ep", {rdma::Sort::kEp}); }
  // Of any handle that belongs to one. Without a handle the latest, or a new one.
  [[nodiscard]] rdma::Ia& ia() const;
  [[nodiscard]] rdma::Pz& pz() const;
  // What "offset" and "size" choose of the region.
  [[nodiscard]] rdma::Memory part_of(const rdma::Area& area,
                                     std::optional<std::uint64_t> size = {}) const;

  [[noreturn]] static void refuse(std::string_view name, std::string_view cause);

  Context& context;
  rdma::Session& session;

 private:
  [[nodiscard]] rdma::Object& object(std::string_view name,
                                     std::initializer_list<rdma::Sort> sorts) const;

  const Call& call_;
  Json given_;
};

// What the query call of its sort gives.
Json attributes_of(const rdma::Object& object);
Json json_of(const rdma::Notice& notice);

}  // namespace ibscope::cli::shell
