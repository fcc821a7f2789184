#include "analysis/assignments.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "analysis/json.hpp"
#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kLongestJson = 4 << 20;

std::optional<Protocol> protocol_named(std::string_view name) {
  const auto* const found = std::ranges::find(kProtocolNames, lower_case(name));
  if (found == kProtocolNames.end()) return std::nullopt;
  return static_cast<Protocol>(found - kProtocolNames.begin());
}

}  // namespace

ScriptText ScriptText::load(const std::string& path) {
  return {path, read_text_file(path, kLongest)};
}

void Assignments::add_saved(const std::string& json) {
  if (json.empty()) return;
  const Json saved = parse_object(json);
  const auto list = saved.find("assignments");
  if (list == saved.end() || !list->is_array())
    throw InputError("they are not the JSON that ibscope writes");
  for (const Json& one : *list) {
    const std::string peer = text_in(one, "peer");
    entries_.try_emplace(
        Endpoint::parse(text_in(one, "qp")),
        Entry{protocol_named(text_in(one, "protocol")).value_or(Protocol::kUnknown),
              {text_in(one, "decoder"), text_in(one, "source")},
              peer.empty() ? std::nullopt : std::optional(Endpoint::parse(peer))});
  }
}

void Assignments::unpair(const Endpoint& qp) {
  if (const auto peer = std::exchange(entries_[qp].peer, {})) entries_[*peer].peer.reset();
}

void Assignments::add(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    throw InputError(fmt::format("{} is not QP=VALUE, as in 4/0x48=srp", in_quotes(text)));
  const Endpoint qp = Endpoint::parse(text.substr(0, equals));
  const std::string value(trim(text.substr(equals + 1)));
  const auto protocol = protocol_named(value);
  if (protocol && protocol != Protocol::kLua) {
    if (protocol == Protocol::kUnknown) unpair(qp);
    entries_[qp] = {*protocol, {}, entries_[qp].peer};
  } else if (lower_case(value).ends_with(".lua")) {
    // The trace may be passed on, and the folder is nobody else's business.
    entries_[qp] = {Protocol::kLua,
                    {std::filesystem::path(value).filename(), ScriptText::load(value).source},
                    entries_[qp].peer};
  } else if (value.find('/') != std::string::npos) {
    const Endpoint peer = Endpoint::parse(value);
    // A host behind a router goes by its GID, and its peer by its LID.
    const auto kind = [](const Endpoint& end) {
      return end.address.type == Address::Type::kGid ? Address::Type::kLid : end.address.type;
    };
    if (kind(qp) != kind(peer))
      throw InputError(
          "the two ends of a connection need addresses of one kind, as in 4/0x48=5/0x51");
    unpair(qp);
    unpair(peer);
    entries_[qp].peer = peer;
    entries_[peer].peer = qp;
  } else {
    throw InputError(
        fmt::format("{} is not srp, ipoib, none, auto, FILE.lua or ADDRESS/QP", in_quotes(value)));
  }
}

std::string Assignments::to_json() const {
  Json list = Json::array();
  for (const auto& [qp, entry] : entries_) {
    if (entry.protocol == Protocol::kUnknown && !entry.peer) continue;
    Json one{{"qp", qp.text()}, {"protocol", name_in(kProtocolNames, entry.protocol)}};
    if (entry.peer) one["peer"] = entry.peer->text();
    if (entry.protocol == Protocol::kLua) {
      one["decoder"] = entry.decoder.name;
      one["source"] = entry.decoder.source;
    }
    list.push_back(one);
  }
  std::string text = list.empty() ? "" : dump(Json{{"assignments", list}});
  if (text.size() > kLongestJson)
    throw InputError("the assignments and their decoders are more than 4 MiB");
  return text;
}

const Assignments::Entry* Assignments::protocol_of(const Endpoint& qp) const {
  for (const Endpoint& key : {qp, Endpoint{{}, qp.qp}}) {
    const auto found = entries_.find(key);
    if (found != entries_.end() && found->second.protocol != Protocol::kUnknown)
      return &found->second;
  }
  return nullptr;
}

std::optional<Endpoint> Assignments::peer_of(const Endpoint& qp) const {
  const auto found = entries_.find(qp);
  return found == entries_.end() ? std::nullopt : found->second.peer;
}

}  // namespace ibscope::analysis
