#include "traffic/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "ibscope/error.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kBatchBytes = 1 << 16;

struct MessageHead {
  std::uint64_t type : 8;
  std::uint64_t body_bytes : 56;
};

bool can_read(const Descriptor& socket, int timeout_ms) {
  pollfd wanted{socket.get(), POLLIN, 0};
  return poll(&wanted, 1, timeout_ms) == 1;
}

}  // namespace

void Channel::queue(MessageType type, Bytes body, Bytes more) {
  const MessageHead head{static_cast<std::uint8_t>(type),
                         static_cast<std::uint32_t>(body.size() + more.size())};
  for (const Bytes part : {bytes_of(head), body, more})
    unsent_.insert(unsent_.end(), part.begin(), part.end());
  if (unsent_.size() >= kBatchBytes) flush();
}

void Channel::send(MessageType type, Bytes body) {
  queue(type, body);
  flush();
}

void Channel::flush() {
  for (Bytes rest = unsent_; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    rest = rest.subspan(std::max<ssize_t>(sent, 0));
  }
  unsent_.clear();
}

// Reads until so many bytes wait to be taken. False if they do not come.
bool Channel::buffer(std::size_t bytes) {
  while (received_.size() - taken_ < bytes) {
    if (!socket_ || (gives_up && gives_up())) return false;
    if (!can_read(socket_, 100)) continue;
    received_.erase(received_.begin(), received_.begin() + static_cast<std::ptrdiff_t>(taken_));
    taken_ = 0;
    const std::size_t had = received_.size();
    received_.resize(had + kBatchBytes);
    const ssize_t got = read(socket_.get(), &received_[had], kBatchBytes);
    received_.resize(had + std::max<ssize_t>(got, 0));
    if (got <= 0) return false;
  }
  return true;
}

std::optional<ChannelMessage> Channel::receive() {
  MessageHead head{};
  if (!buffer(sizeof head)) return std::nullopt;
  copy_bytes(Bytes(received_).subspan(taken_, sizeof head), &head);
  const std::size_t body_bytes = head.body_bytes;
  if (!buffer(sizeof head + body_bytes)) return std::nullopt;
  const auto type = static_cast<MessageType>(head.type);
  const Bytes body = Bytes(received_).subspan(taken_ + sizeof head, body_bytes);
  taken_ += sizeof head + body_bytes;
  has_news_ = false;
  if (type == MessageType::kInputError) throw InputError(std::string(body.begin(), body.end()));
  if (type == MessageType::kIoError) throw IoError(std::string(body.begin(), body.end()));
  return ChannelMessage{type, body};
}

bool Channel::has_news() {
  const auto now = std::chrono::steady_clock::now();
  if (has_news_ || now < next_look_) return has_news_;
  next_look_ = now + std::chrono::milliseconds(10);
  has_news_ = taken_ != received_.size() || can_read(socket_, 0);
  return has_news_;
}

}  // namespace ibscope::sim
