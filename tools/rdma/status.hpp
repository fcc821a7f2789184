#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

// Every backend speaks of outcomes in the words of DAT.
namespace ibscope::rdma {

inline constexpr std::string_view kAbort = "DAT_ABORT";
inline constexpr std::string_view kQualifierInUse = "DAT_CONN_QUAL_IN_USE";
inline constexpr std::string_view kNoResources = "DAT_INSUFFICIENT_RESOURCES";
inline constexpr std::string_view kInternalError = "DAT_INTERNAL_ERROR";
inline constexpr std::string_view kInterrupted = "DAT_INTERRUPTED_CALL";
inline constexpr std::string_view kInvalidAddress = "DAT_INVALID_ADDRESS";
inline constexpr std::string_view kInvalidHandle = "DAT_INVALID_HANDLE";
inline constexpr std::string_view kInvalidParameter = "DAT_INVALID_PARAMETER";
inline constexpr std::string_view kInvalidState = "DAT_INVALID_STATE";
inline constexpr std::string_view kLengthError = "DAT_LENGTH_ERROR";
inline constexpr std::string_view kNotSupported = "DAT_MODEL_NOT_SUPPORTED";
inline constexpr std::string_view kPrivilegesViolation = "DAT_PRIVILEGES_VIOLATION";
inline constexpr std::string_view kProtectionViolation = "DAT_PROTECTION_VIOLATION";
inline constexpr std::string_view kProviderNotFound = "DAT_PROVIDER_NOT_FOUND";
inline constexpr std::string_view kQueueFull = "DAT_QUEUE_FULL";
inline constexpr std::string_view kTimeoutExpired = "DAT_TIMEOUT_EXPIRED";

// A call that did not work. The program can go on.
class Failure : public std::runtime_error {
 public:
  Failure(std::string_view dat_status, const std::string& cause)
      : std::runtime_error(cause), status(dat_status) {}

  std::string_view status;  // Of a text that lasts
};

// How posted work ended, with the numbers of DAT.
enum class Outcome : std::uint8_t {
  kSuccess,
  kFlushed,
  kLocalLength,
  kLocalEndpoint,
  kLocalProtection,
  kBadResponse,
  kRemoteAccess,
  kRemoteResponder,
  kTransport,
  kReceiverNotReady,
};

std::string_view status_of(Outcome outcome);
std::string_view cause_of(Outcome outcome);

// Throws a Failure for errno.
[[noreturn]] void fail_with_errno(std::string_view function);

}  // namespace ibscope::rdma
