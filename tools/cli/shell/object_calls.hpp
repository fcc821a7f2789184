#pragma once

#include "shell/call.hpp"

// Calls that every sort of handle has.
namespace ibscope::cli::shell {

inline Parameter handle_parameter(rdma::Sort sort) {
  return {analysis::name_in(rdma::kSortNames, sort), "", "Default: the latest"};
}

inline constexpr Parameter kAdapter{
    "ia", "", "An adapter, or any of its objects. Default: the latest adapter, or a new one"};
inline constexpr Parameter kZone{"pz", "",
                                 "A zone, an endpoint or region in it, or an adapter. Default: the "
                                 "latest adapter's zone, or a new one"};
inline constexpr Parameter kOffset{"offset", "0", "Bytes from the start of the region"};
inline constexpr Parameter kSize{"size", "", "Default: to the region's end"};

inline Call query_call(std::string_view name, rdma::Sort sort, std::string_view summary) {
  const Parameter which = handle_parameter(sort);
  return {name, summary, {which}, [=](Arguments& given) {
            return attributes_of(given.handle<rdma::Object>(which.name, {sort}));
          }};
}

inline Call free_call(std::string_view name, rdma::Sort sort,
                      std::string_view summary = "Frees the object. Fails if it is in use") {
  const Parameter which = handle_parameter(sort);
  return {name, summary, {which}, [=](Arguments& given) {
            given.session.free(given.handle<rdma::Object>(which.name, {sort}));
            return Json();
          }};
}

}  // namespace ibscope::cli::shell
