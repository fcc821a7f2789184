#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "analysis/packet.hpp"

namespace ibscope::analysis {

// What a QP's messages hold. kUnknown leaves it to the CM exchange and to the messages' looks.
enum class Protocol : std::uint8_t { kUnknown, kNone, kSrp, kIpoib, kLua };
inline constexpr std::array<std::string_view, 5> kProtocolNames{"auto", "none", "srp", "ipoib",
                                                                "lua"};

struct ScriptText {
  static constexpr std::size_t kLongest = 1 << 18;
  static ScriptText load(const std::string& path);

  std::string name;
  std::string source;
};

// What the user has said about queue pairs.
class Assignments {
 public:
  struct Entry {
    Protocol protocol = Protocol::kUnknown;
    ScriptText decoder;  // Of Protocol::kLua
    std::optional<Endpoint> peer;
  };

  // Adds those that a trace holds, where none is given yet. Throws InputError.
  void add_saved(const std::string& json);
  // "QP=VALUE", as docs/guide/decoding.md describes it. Throws InputError.
  void add(std::string_view text);
  // Empty if there is nothing to save.
  [[nodiscard]] std::string to_json() const;

  // The entry that gives the QP a protocol, or null.
  [[nodiscard]] const Entry* protocol_of(const Endpoint& qp) const;
  [[nodiscard]] std::optional<Endpoint> peer_of(const Endpoint& qp) const;
  [[nodiscard]] bool names(const Address& address) const {
    const auto found = entries_.lower_bound({address});
    return found != entries_.end() && found->first.address == address;
  }
  [[nodiscard]] bool names_protocols() const {
    return std::ranges::any_of(
        entries_, [](const auto& entry) { return entry.second.protocol != Protocol::kUnknown; });
  }
  [[nodiscard]] const std::map<Endpoint, Entry>& entries() const { return entries_; }

 private:
  void unpair(const Endpoint& qp);

  std::map<Endpoint, Entry> entries_;
};

}  // namespace ibscope::analysis
