#include "shell/call.hpp"

#include <cmath>

#include "front_end_hooks.hpp"
#include "ibscope/units.hpp"
#include "shell/lua_values.hpp"

namespace ibscope::cli::shell {
namespace {

using rdma::Failure;
using rdma::Sort;

constexpr std::uint64_t kLongestWaitNs = 600'000'000'000;

std::string shown(const Json& value) {
  return value.is_string()       ? in_quotes(value.get<std::string>())
         : value.is_structured() ? "a table"
                                 : lua_text(value);
}

std::uint64_t whole_number(std::string_view name, const Json& value, std::uint64_t low,
                           std::uint64_t high) {
  std::uint64_t number = 0;
  if (value.is_number_integer()) {
    number = value.get<std::uint64_t>();
  } else if (value.is_string()) {
    try {
      const auto text = value.get<std::string>();
      number = lower_case(trim(text)).starts_with("0x") ? parse_number(text) : parse_size(text);
    } catch (const InputError& error) {
      Arguments::refuse(name, error.what());
    }
  } else {
    Arguments::refuse(name, shown(value) + " is no whole number");
  }
  if (number < low || number > high)
    Arguments::refuse(name, fmt::format("{} is not from {} to {}", shown(value), low, high));
  return number;
}

}  // namespace

const std::vector<Topic>& topics() {
  static const std::vector<Topic> kTopics = [] {
    std::vector<Topic> all;
    for (const auto& more : {general_topics, object_topics, connection_topics, transfer_topics,
                             model_topics, analyzer_topics})
      std::ranges::move(more(), std::back_inserter(all));
    for (const FrontEnd* const front_end : front_ends()) {
      if (front_end->shell_topics != nullptr)
        std::ranges::move(front_end->shell_topics(), std::back_inserter(all));
    }
    return all;
  }();
  return kTopics;
}

const Call* find_call(std::string_view name) {
  if (name.starts_with("dat_")) name.remove_prefix(4);
  for (const Topic& topic : topics()) {
    const auto found = std::ranges::find(topic.calls, name, &Call::name);
    if (found != topic.calls.end()) return &*found;
  }
  return nullptr;
}

std::vector<std::string_view> call_names() {
  std::vector<std::string_view> names;
  for (const Topic& topic : topics())
    std::ranges::transform(topic.calls, std::back_inserter(names), &Call::name);
  return names;
}

std::string_view status_of(const std::exception& error) {
  if (const auto* const failure = dynamic_cast<const Failure*>(&error)) return failure->status;
  if (dynamic_cast<const InputError*>(&error) != nullptr) return rdma::kInvalidParameter;
  if (dynamic_cast<const IoError*>(&error) != nullptr) return rdma::kAbort;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return rdma::kNoResources;
  return rdma::kInternalError;
}

std::string failure_text(const Call& call, const std::exception& error) {
  return fmt::format("{}: {} ({})", call.name, error.what(), status_of(error));
}

Arguments::Arguments(Context& where, const Call& call, const Json& positional, Json named)
    : context(where), session(where.session), call_(call), given_(std::move(named)) {
  std::vector<std::string_view> names(call.parameters.size());
  std::ranges::transform(call.parameters, names.begin(), &Parameter::name);
  for (const auto& member : given_.items()) {
    if (std::ranges::count(names, member.key()) != 0) continue;
    throw Failure(rdma::kInvalidParameter,
                  fmt::format("it has no parameter {}{}", in_quotes(member.key()),
                              suggestion(member.key(), names)));
  }
  if (positional.size() > names.size())
    throw Failure(rdma::kInvalidParameter, fmt::format("it takes at most {} values", names.size()));
  for (std::size_t i = 0; i < positional.size(); ++i) {
    if (positional[i].is_null()) continue;
    if (has(names[i])) refuse(names[i], "it is given twice, by place and by name");
    given_[names[i]] = positional[i];
  }
}

void Arguments::refuse(std::string_view name, std::string_view cause) {
  throw Failure(rdma::kInvalidParameter, fmt::format("{}: {}", name, cause));
}

Json Arguments::value(std::string_view name) const {
  if (has(name)) return given_[name];
  const auto parameter = std::ranges::find(call_.parameters, name, &Parameter::name);
  if (parameter == call_.parameters.end() || parameter->usual.empty())
    refuse(name, "it is missing");
  const Json literal = Json::parse(parameter->usual, nullptr, false);
  return literal.is_discarded() ? Json(parameter->usual) : literal;
}

std::string Arguments::text(std::string_view name) const {
  const Json given = value(name);
  if (!given.is_string() && !given.is_number()) refuse(name, shown(given) + " is no text");
  return given.is_string() ? given.get<std::string>() : given.dump();
}

bool Arguments::flag(std::string_view name) const {
  const Json given = value(name);
  if (!given.is_boolean()) refuse(name, shown(given) + " is not true or false");
  return given;
}

double Arguments::share(std::string_view name) const {
  const Json given = value(name);
  if (!given.is_number() || !(given >= 0 && given <= 1))
    refuse(name, shown(given) + " is no number from 0 to 1");
  return given;
}

std::uint64_t Arguments::number(std::string_view name, std::uint64_t low,
                                std::uint64_t high) const {
  return whole_number(name, value(name), low, high);
}

std::uint64_t Arguments::member(const Json& table, std::string_view name, const char* key,
                                std::uint64_t high) {
  if (!table.contains(key)) refuse(name, fmt::format("it has no {}", key));
  return whole_number(fmt::format("{}.{}", name, key), table[key], 0, high);
}

std::vector<std::uint64_t> Arguments::numbers(std::string_view name, std::uint64_t low,
                                              std::uint64_t high) const {
  const Json given = value(name);
  if (!given.is_array()) return {number(name, low, high)};
  std::vector<std::uint64_t> list;
  for (const Json& member : given) list.push_back(whole_number(name, member, low, high));
  if (list.empty()) refuse(name, "the list is empty");
  return list;
}

std::uint64_t Arguments::time_ns(std::string_view name) const {
  const std::string given = text(name);
  try {
    const std::uint64_t time = parse_time_ns(given);
    if (time > kLongestWaitNs) refuse(name, "the limit is " + format_time(kLongestWaitNs));
    return time;
  } catch (const InputError& error) {
    refuse(name, error.what());
  }
}

rdma::Object& Arguments::object(std::string_view name, std::initializer_list<Sort> sorts) const {
  const auto name_of = [](Sort sort) { return analysis::name_in(rdma::kSortNames, sort); };
  if (!has(name)) {
    if (rdma::Object* const latest = session.handles.latest(*sorts.begin())) return *latest;
    throw Failure(rdma::kInvalidHandle, fmt::format("there is no {} yet", name_of(*sorts.begin())));
  }
  if (!value(name).is_string())
    throw Failure(rdma::kInvalidHandle,
                  fmt::format("{}: {} is no handle", name, shown(value(name))));
  rdma::Object& found = session.handles.named(text(name));
  if (std::ranges::count(sorts, found.sort) != 0) return found;
  throw Failure(rdma::kInvalidHandle,
                fmt::format("{}: {} is no {}", name, found.name, name_of(*sorts.begin())));
}

rdma::Ia& Arguments::ia() const {
  using enum Sort;
  if (!has("ia") && session.handles.latest(kIa) == nullptr) return session.open("");
  return *object("ia", {kIa, kPz, kEvd, kLmr, kRmr, kEp, kPsp, kRsp}).ia;
}

rdma::Pz& Arguments::pz() const {
  using enum Sort;
  rdma::Object& given = has("pz") ? object("pz", {kPz, kIa, kEp, kLmr, kRmr}) : ia();
  if (given.sort == kPz) return static_cast<rdma::Pz&>(given);
  if (given.sort == kEp) return *static_cast<rdma::Ep&>(given).pz;
  if (given.sort != kIa) return *static_cast<rdma::Area&>(given).pz;
  rdma::Object* const latest =
      session.handles.latest(kPz, [&](const rdma::Object& pz) { return pz.ia == given.ia; });
  return latest != nullptr ? static_cast<rdma::Pz&>(*latest) : session.create_pz(*given.ia);
}

rdma::Memory Arguments::part_of(const rdma::Area& area, std::optional<std::uint64_t> size) const {
  const std::uint64_t room = area.memory.size();
  const std::uint64_t offset = number("offset", 0, rdma::kLargestRegion);
  const std::uint64_t bytes = has("size") ? number("size", 0, rdma::kLargestRegion)
                                          : size.value_or(room - std::min(room, offset));
  if (offset + bytes <= room) return area.memory.subspan(offset, bytes);
  throw Failure(rdma::kLengthError, fmt::format("{} has {} bytes, too few for {} at offset {}",
                                                area.name, room, bytes, offset));
}

}  // namespace ibscope::cli::shell
