#include "capture/metrics.hpp"

#include <fmt/core.h>

#include <ctime>
#include <functional>

#include "ibscope/trace/output_file.hpp"

namespace ibscope::capture {
namespace {

std::string label_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) escaped.append(c == '"' || c == '\\' ? "\\" : "") += c;
  return escaped;
}

}  // namespace

void write_metrics(const std::string& path, std::span<const CardProgress> cards) {
  using device::DirectionStatus;
  using device::Status;
  std::string text;
  // `add_lines` gets the start of a card's lines, up to its labels' closing brace.
  const auto family = [&](std::string_view name, std::string_view help, auto add_lines) {
    text += fmt::format("{0}{1} {2}\n# TYPE ibscope_{1} {3}\n", trace::kMetricsMark, name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
    for (const CardProgress& card : cards) {
      const std::string number =
          cards.size() > 1 ? fmt::format(",card=\"{}\"", &card - cards.data()) : "";
      add_lines(fmt::format("ibscope_{}{{device=\"{}\"{}", name, label_text(card.device), number),
                card);
    }
  };
  const auto metric = [&](std::string_view name, std::string_view help, auto value_of) {
    family(name, help, [&](const std::string& start, const CardProgress& card) {
      text += fmt::format("{}}} {}\n", start, std::invoke(value_of, card.progress.status));
    });
  };
  const auto by_direction = [&](std::string_view name, std::string_view help, auto value_of) {
    family(name, help, [&](const std::string& start, const CardProgress& card) {
      for (std::size_t dir = 0; dir < hw::kDirections; ++dir)
        text += fmt::format("{},dir=\"{}\"}} {}\n", start, dir,
                            std::invoke(value_of, card.progress.status.directions[dir]));
    });
  };

  metric("recording", "1 while the card records.",
         [](const Status& status) { return int{status.state != hw::RunState::kIdle}; });
  metric("last_update_timestamp_seconds", "When this file was written.",
         [](const Status&) { return std::time(nullptr); });
  metric("link_seconds_total", "Link time since arming.",
         [](const Status& status) { return static_cast<double>(status.elapsed_ns) / 1e9; });
  metric("recorded_packets_total", "Packets recorded.", &Status::recorded);
  metric("dropped_packets_total", "Packets left out on request.", &Status::dropped);
  metric("lost_packets_total", "Packets counted in gaps.", &Status::lost);
  metric("triggers_total", "Times that the trigger has fired.", &Status::triggers);
  family("buffer_fill_ratio", "How full the buffer is, from 0 to 1.",
         [&text](const std::string& start, const CardProgress& card) {
           text += fmt::format("{}}} {}\n", start, card.progress.buffer_fill());
         });
  family("failures_total", "Times that the card has failed while others went on.",
         [&text](const std::string& start, const CardProgress& card) {
           text += fmt::format("{}}} {}\n", start, card.failures);
         });
  by_direction("link_up", "1 while the receiver has lock.",
               [](const DirectionStatus& one) { return int{one.link.up}; });
  by_direction("data_packets_total", "Data packets seen.", &DirectionStatus::data_packets);
  by_direction("link_packets_total", "Link packets seen.", &DirectionStatus::link_packets);
  by_direction("bytes_total", "Bytes of all packets seen.", &DirectionStatus::bytes);
  by_direction("errors_total", "Events with an error.", &DirectionStatus::errors);

  trace::OutputFile file(path, trace::FileKind::kMetrics);
  file.write(text);
  file.commit();
}

}  // namespace ibscope::capture
