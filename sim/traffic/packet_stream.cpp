#include "traffic/packet_stream.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "ibscope/error.hpp"
#include "traffic/generator.hpp"

namespace ibscope::sim {
namespace {

constexpr std::size_t kStreamBufferBytes = 1 << 16;

struct PacketHead {
  std::uint64_t time_ns;
  std::uint32_t bytes;
  std::uint32_t flaw_bit;
  Kind kind;
  std::uint8_t dir;
  bool marked_bad;
  Flaw flaw;
  std::uint32_t lanes;
};

}  // namespace

bool PacketSender::await_reader() {
  char greeting = 0;
  return read(socket_.get(), &greeting, 1) == 1;
}

void PacketSender::send(const Packet& packet) {
  const PacketHead head{TrafficOptions().start_ns + packet.time_ns,
                        static_cast<std::uint32_t>(packet.bytes.size()),
                        packet.flaw_bit,
                        packet.kind,
                        packet.dir,
                        packet.marked_bad,
                        packet.flaw,
                        packet.lanes};
  for (const Bytes part : {bytes_of(head), Bytes(packet.bytes)})
    waiting_.insert(waiting_.end(), part.begin(), part.end());
  if (waiting_.size() >= kStreamBufferBytes) flush();
}

void PacketSender::flush() {
  for (Bytes rest = waiting_; socket_ && !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) socket_ = Descriptor();
    rest = rest.subspan(std::max<ssize_t>(sent, 0));
  }
  waiting_.clear();
  char asked = 0;
  is_asked_to_end_ |= socket_ && recv(socket_.get(), &asked, 1, MSG_DONTWAIT) == 1 && asked != 0;
}

void PacketSender::close() {
  const bool was_asked = is_asked_to_end_;
  flush();
  if (was_asked) socket_ = Descriptor();
}

PacketReceiver::PacketReceiver(int socket, bool has_lanes)
    : socket_(socket), has_lanes_(has_lanes), buffer_(kStreamBufferBytes) {
  send(socket_, "", 1, MSG_NOSIGNAL);
}

void PacketReceiver::ask_to_end() const { send(socket_, "!", 1, MSG_NOSIGNAL); }

// A signal ends the stream too, since it asks for a stop.
bool PacketReceiver::take(std::span<std::uint8_t> bytes) {
  while (!bytes.empty()) {
    if (unread_.empty()) {
      const ssize_t got = read(socket_, buffer_.data(), buffer_.size());
      if (got <= 0) return false;
      unread_ = Bytes(buffer_).first(got);
    }
    const std::size_t part = std::min(bytes.size(), unread_.size());
    copy_bytes(unread_.first(part), bytes.data());
    unread_ = unread_.subspan(part);
    bytes = bytes.subspan(part);
  }
  return true;
}

Packet* PacketReceiver::next() {
  PacketHead head{};
  if (!take(writable_bytes_of(head)) || head.bytes > hw::kMaxPacketBytes ||
      head.dir >= hw::kDirections)
    return nullptr;
  if (!has_lanes_ && (head.flaw != Flaw::kNone || head.bytes == 0))
    throw InputError(
        "the model has no lanes: bad bits and codes, and training, need the sim device");
  packet_ = {head.kind,
             head.dir,
             head.marked_bad,
             head.time_ns,
             std::vector<std::uint8_t>(head.bytes),
             head.flaw,
             static_cast<std::uint8_t>(head.lanes),
             head.flaw_bit};
  return take(packet_.bytes) ? &packet_ : nullptr;
}

}  // namespace ibscope::sim
