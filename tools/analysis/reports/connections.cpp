#include <map>

#include "analysis/reports/report.hpp"

namespace ibscope::analysis {
namespace {

constexpr std::size_t kMostListed = 20'000;

Json unless_zero(std::uint64_t value) { return value != 0 ? Json(value) : Json(); }

std::string_view state_of(const Connection& connection) {
  if (connection.rej != 0) return "rejected";
  if (connection.dreq != 0) return "closed";
  return connection.rep != 0 && connection.rtu == 0 ? "no RTU" : "open";
}

Json json_of(const Connection& connection) {
  Json ends = Json::array();
  for (const Connection::End& end : connection.ends) {
    ends.push_back({{"address", end.endpoint.address.text()},
                    {"qp", or_null(end.endpoint.qp)},
                    {"packets", end.packets},
                    {"bytes", end.bytes},
                    {"messages", end.messages},
                    {"retries", end.retries},
                    {"naks", end.naks},
                    {"rnrs", end.rnrs}});
  }
  const Json handshake{{"req", connection.req},
                       {"rep", unless_zero(connection.rep)},
                       {"rtu", unless_zero(connection.rtu)},
                       {"rej", unless_zero(connection.rej)},
                       {"service_id", or_null(connection.service_id)}};
  return {{"connection", connection.id},
          {"last_frame", connection.last_frame},
          {"service", name_in(kServiceNames, connection.service)},
          {"origin", name_in(Connection::kOriginNames, connection.origin)},
          {"state", state_of(connection)},
          {"protocol", connection.protocol == Protocol::kUnknown
                           ? Json()
                           : Json(name_in(kProtocolNames, connection.protocol))},
          {"mtu", unless_zero(connection.mtu != 0 ? connection.mtu : connection.cm_mtu)},
          {"handshake", connection.req != 0 ? handshake : Json()},
          {"dreq", unless_zero(connection.dreq)},
          {"ends", ends}};
}

class ConnectionsReport final : public Report {
 public:
  using Report::Report;

 private:
  [[nodiscard]] bool is_only_about_infiniband() const override { return true; }
  [[nodiscard]] Levels levels() const override { return level_bit(Level::kScsi); }

  void connection(const Connection& connection) override {
    const bool has_frame_inside =
        connection.ends[0].packets + connection.ends[1].packets != 0 ||
        std::ranges::any_of(
            std::array{connection.id, connection.rep, connection.rtu, connection.rej,
                       connection.dreq},
            [this](std::uint64_t frame) { return frame != 0 && chosen.range.holds(frame); });
    if (!has_frame_inside) return;
    ++count_;
    handshakes_ += connection.req != 0;
    by_frame_.emplace(connection.id, connection);
    if (by_frame_.size() > kMostListed) by_frame_.erase(std::prev(by_frame_.end()));
  }

  Json result(const Outcome& /*outcome*/, const trace::Metadata& /*metadata*/) override {
    Json list = Json::array();
    for (const auto& [frame, connection] : by_frame_) list.push_back(json_of(connection));
    return {{"count", count_}, {"handshakes", handshakes_}, {"connections", std::move(list)}};
  }

  std::multimap<std::uint64_t, Connection> by_frame_;
  std::uint64_t count_ = 0;
  std::uint64_t handshakes_ = 0;
};

}  // namespace

std::unique_ptr<Report> connections_report(const ReportOptions& options) {
  return std::make_unique<ConnectionsReport>(options);
}

}  // namespace ibscope::analysis
