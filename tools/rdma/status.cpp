#include "rdma/status.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace ibscope::rdma {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kOutcomes{{
    {"DAT_DTO_SUCCESS", "it succeeded"},
    {"DAT_DTO_ERR_FLUSHED", "the connection ended first"},
    {"DAT_DTO_ERR_LOCAL_LENGTH", "the message is longer than the buffer"},
    {"DAT_DTO_ERR_LOCAL_EP", "the endpoint refused it"},
    {"DAT_DTO_ERR_LOCAL_PROTECTION", "the local memory does not allow it"},
    {"DAT_DTO_ERR_BAD_RESPONSE", "the response makes no sense"},
    {"DAT_DTO_ERR_REMOTE_ACCESS", "the other side refused the key, the bounds or the access"},
    {"DAT_DTO_ERR_REMOTE_RESPONDER", "the other side found the request invalid"},
    {"DAT_DTO_ERR_TRANSPORT", "no answer came after all retries"},
    {"DAT_DTO_ERR_RECEIVER_NOT_READY", "the other side had no receive posted after all retries"},
}};

std::string_view status_of_errno(int number) {
  switch (number) {
    case ENOMEM:
    case EMFILE:
      return kNoResources;
    case EINVAL:
      return kInvalidParameter;
    case EADDRINUSE:
      return kQualifierInUse;
    case EADDRNOTAVAIL:
    case ENETUNREACH:
    case EHOSTUNREACH:
      return kInvalidAddress;
    case EACCES:
    case EPERM:
      return kPrivilegesViolation;
    case EOPNOTSUPP:
      return kNotSupported;
    default:
      return kInternalError;
  }
}

}  // namespace

std::string_view status_of(Outcome outcome) {
  return kOutcomes.at(static_cast<std::size_t>(outcome)).first;
}

std::string_view cause_of(Outcome outcome) {
  return kOutcomes.at(static_cast<std::size_t>(outcome)).second;
}

void fail_with_errno(std::string_view function) {
  const int number = errno;
  throw Failure(status_of_errno(number), fmt::format("{}: {}", function, std::strerror(number)));
}

}  // namespace ibscope::rdma
