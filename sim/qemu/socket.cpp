#include "qemu/socket.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "ibscope/bytes.hpp"
#include "ibscope/error.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kMostDescriptors = 8;
constexpr std::size_t kLongestLine = 1 << 16;

// The bytes that a call moved, or 0 if it should be tried again.
std::size_t moved(ssize_t result) {
  if (result > 0) return result;
  if (result < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
  throw QemuGone{};
}

}  // namespace

Socket::Socket() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
    throw IoError(fmt::format("cannot make a socket: {}", std::strerror(errno)));
  ours_ = Descriptor(ends[0]);
  theirs_ = Descriptor(ends[1]);
  fcntl(ours(), F_SETFD, FD_CLOEXEC);
}

void Socket::send(std::string_view bytes) const {
  while (!bytes.empty())
    bytes.remove_prefix(moved(::send(ours(), bytes.data(), bytes.size(), MSG_NOSIGNAL)));
}

void Socket::receive(std::span<std::byte> buffer, std::vector<Descriptor>& passed) const {
  while (!buffer.empty()) {
    alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
    iovec part{buffer.data(), buffer.size()};
    msghdr message{.msg_iov = &part,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    buffer = buffer.subspan(moved(recvmsg(ours(), &message, MSG_CMSG_CLOEXEC)));
    const cmsghdr* const rights = CMSG_FIRSTHDR(&message);
    if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int))
      passed.emplace_back(load_little<int>(CMSG_DATA(rights) + at));
  }
}

std::optional<std::string> Socket::receive_line(bool wait) {
  std::size_t end = 0;
  while ((end = unread_.find('\n')) == std::string::npos) {
    // So long a line is nonsense, and is cut so that memory stays bounded.
    if (unread_.size() > kLongestLine) unread_.resize(kLongestLine);
    std::array<char, 4096> chunk{};
    const std::size_t bytes =
        moved(recv(ours(), chunk.data(), chunk.size(), wait ? 0 : MSG_DONTWAIT));
    if (bytes == 0 && !wait) return std::nullopt;
    unread_.append(chunk.data(), bytes);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

}  // namespace ibscope::sim
