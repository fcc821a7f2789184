#include "capture/rig.hpp"

#include <algorithm>
#include <functional>

#include "analysis/omissions.hpp"
#include "capture/devices.hpp"
#include "ibscope/device/simulator.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/units.hpp"

namespace ibscope::capture {
namespace {

void check_several_devices(const RecordOptions& options) {
  const std::vector<std::string>& names = options.devices;
  const auto refuse = [](bool is_given, std::string_view option) {
    if (is_given) throw BadOption(option, "it takes only one --device");
  };
  refuse(options.rearms, "rearm");
  refuse(options.settings.segments > 1, "segments");
  refuse(!options.script.empty(), "script");
  refuse(!options.setup.bench.waves.empty(), "waves");
  if (names.size() > kMostCards)
    throw BadOption("device", fmt::format("the limit is {} of them", kMostCards));
  for (const std::string& name : names) {
    const bool simulated = device::is_simulator_name(name);
    if (simulated != device::is_simulator_name(names.front()))
      throw BadOption("device", "simulated and real ones share no clock, so they cannot be mixed");
    if (!simulated && std::ranges::count(names, name) > 1)
      throw BadOption("device", in_quotes(name) + " is given twice");
    if (options.shares_triggers && lower_case(name).starts_with("model"))
      throw BadOption("trigger-all", "models do not keep step with each other; use sim");
  }
}

}  // namespace

Rig::Card::Card(std::string given, const RecordOptions& common)
    : name(std::move(given)),
      options(options_for_device(common, name)),
      analyzer(options, std::bind_front(settings_of, std::cref(options))),
      report(options, analyzer.settings(), analyzer) {}

Rig::Rig(const RecordOptions& options, Observer& observer) : options_(options) {
  if (options.devices.size() < 2) {
    if (options.shares_triggers) throw BadOption("trigger-all", "it is for several --device");
    const Card& card = cards_.emplace_back(options.device, options);
    if (options.rearms && !is_simulated(card.options.device))
      rearming_.emplace(card.analyzer.device(), options.most_windows);
    return;
  }
  check_several_devices(options);
  std::vector<device::Device*> devices;
  for (const std::string& name : options.devices) {
    devices.push_back(&cards_.emplace_back(name, options).analyzer.device());
    if (devices.back()->info().description != devices.front()->info().description)
      throw BadOption("device",
                      "a trace has room for one set of your own fields, and theirs differ");
  }
  if (options.shares_triggers && !device::Window(settings()).overwrites)
    throw BadOption("trigger-all", "it needs event or manual mode");
  const Card& first = cards_.front();
  merged_.emplace(devices,
                  MergedCards::Options{is_simulated(first.options.device), options.shares_triggers},
                  observer);
  total_.emplace(first.options, settings(), first.analyzer);
}

device::Device& Rig::device() {
  if (merged_) return *merged_;
  return rearming_ ? *rearming_ : cards_.front().analyzer.device();
}

bool Rig::uploads() const {
  return std::ranges::any_of(cards_, [](const Card& card) { return card.analyzer.uploads(); });
}

Omitted Rig::omitted_by_sources() const {
  Omitted bits = 0;
  for (const Card& card : cards_) bits |= card.analyzer.omitted_by_source();
  return bits;
}

device::Status Rig::status_of(std::size_t card, const device::Status& total) const {
  return merged_ ? merged_->card(card).status() : total;
}

void Rig::configure() {
  if (!merged_) return device().configure(settings());
  for (std::size_t card = 0; card < cards_.size(); ++card)
    merged_->configure(card, cards_[card].analyzer.settings());
}

trace::Metadata Rig::head() const {
  analysis::Json settings = report().settings();
  trace::Metadata metadata{.omitted = omitted_by_sources(),
                           .description = cards_.front().analyzer.device().info().description};
  for (const Card& card : cards_) {
    const analysis::Json own = card.report.settings();
    metadata.omitted |= analysis::omitted_in(
        {.settings = analysis::dump(own), .description = metadata.description});
    if (!merged_) continue;
    settings["cards"].push_back(own);
    metadata.cards.push_back({card.name, card.analyzer.device().info().link_type()});
  }
  if (merged_) settings["device"] = fmt::to_string(fmt::join(options_.devices, " "));
  metadata.settings = analysis::dump(settings);
  return metadata;
}

void Rig::accept(Record& record) {
  Card& card = cards_[record.card];
  if (const sim::FileReplay* const replay = card.analyzer.replay()) {
    // A pipe shows its gaps only now, and editcap drops a declaration that no packet follows.
    if (replay->has_passed_a_break()) record.omitted |= omitted::kLoss;
    card.analyzer.source().remove_additions(record);
  }
  if (total_) total_->tally.add(record);
  card.report.tally.add(record, total_ ? total_->tally.frames() : 0);
}

analysis::Json Rig::part_summary() {
  analysis::Json summary = analysis::Json::object();
  try {
    const device::Status total = device().status();
    for (std::size_t card = 0; card < cards_.size(); ++card) {
      analysis::Json& seen = (merged_ ? summary["cards"][card] : summary)["seen"];
      const device::Status status = status_of(card, total);
      const protocol::FrontEnd& front_end = protocol::front_end(status.protocol);
      for (const device::DirectionStatus& direction : status.directions)
        seen.push_back({{"link", front_end.has_line_code()
                                     ? analysis::Json(front_end.describe_link(direction.link))
                                     : analysis::Json()}});
    }
    if (merged_) summary["clocks"] = clocks_json();
  } catch (const IoError&) {
    // The part is whole without them, and reading will report the failure.
  }
  return summary;
}

void Rig::read_final_status() {
  const device::Status total = device().status();
  if (total_) total_->status = total;
  for (std::size_t card = 0; card < cards_.size(); ++card)
    cards_[card].report.status = status_of(card, total);
}

// Simulated cards have the times of their replays, which nothing here can compare.
analysis::Json Rig::clocks_json() const {
  if (!merged_ || is_simulated(cards_.front().options.device)) return {};
  std::int64_t worst_ns = 0;
  analysis::Json corrections = analysis::Json::array();
  for (std::size_t card = 0; card < cards_.size(); ++card) {
    const CardClock& clock = merged_->card(card).clock;
    worst_ns = std::max(worst_ns, clock.worst_error_ns());
    corrections.push_back(clock.correction_ns());
  }
  return {{"agree_within_ns", worst_ns != 0 ? analysis::Json(worst_ns) : analysis::Json()},
          {"corrections_ns", corrections}};
}

analysis::Json Rig::summary() const {
  analysis::Json summary = report().summary();
  if (options_.rearms) summary["unarmed_ns"] = rearming_ ? rearming_->unarmed_ns() : 0;
  if (!merged_) return summary;
  summary["out_of_order"] = merged_->out_of_order();
  summary["clocks"] = clocks_json();
  for (std::size_t card = 0; card < cards_.size(); ++card) {
    analysis::Json own{{"device", cards_[card].name}, {"failures", merged_->card(card).failures()}};
    own.update(cards_[card].report.summary());
    summary["cards"].push_back(std::move(own));
  }
  return summary;
}

std::string Rig::text(const std::string& path) const {
  std::string lines = report().text(path);
  if (rearming_)
    lines +=
        fmt::format("Not armed for {} between the windows\n", format_time(rearming_->unarmed_ns()));
  for (std::size_t card = 0; merged_ && card < cards_.size(); ++card) {
    const Tally& tally = cards_[card].report.tally;
    lines +=
        fmt::format("Card {}, {}: {} packets, {} link packets, {} lost\n", card,
                    printable(cards_[card].name), tally.packets, tally.link_packets, tally.lost);
  }
  if (const std::uint64_t error_ns = analysis::count_in(
          analysis::parse_object(analysis::dump(clocks_json())), "agree_within_ns"))
    lines += fmt::format("The cards' clocks agree within {}\n", format_time(error_ns));
  return lines;
}

std::vector<std::string> Rig::notices() const {
  if (!merged_) {
    std::vector<std::string> lines = report().notices();
    if (options_.rearms && !rearming_ &&
        report().status.stop_reason == hw::StopReason::kBufferFull &&
        settings().segments != options_.most_windows)
      lines.push_back(fmt::format(
          "a simulation has room for only {} such windows; a smaller --buffer gives more",
          settings().segments));
    return lines;
  }
  std::vector<std::string> lines;
  for (std::size_t card = 0; card < cards_.size(); ++card) {
    for (const std::string& line : cards_[card].report.notices())
      lines.push_back(fmt::format("card {}: {}", card, line));
  }
  if (const std::uint64_t late = merged_->out_of_order())
    lines.push_back(fmt::format(
        "{} packets come after later ones of another card, whose buffer could not wait for them",
        late));
  return lines;
}

std::string Rig::failure() const {
  for (std::size_t card = 0; merged_ && card < cards_.size(); ++card) {
    if (const auto& failures = merged_->card(card).failures(); !failures.empty())
      return fmt::format("{}; a gap record marks where card {} failed", failures.front(), card);
  }
  return {};
}

}  // namespace ibscope::capture
