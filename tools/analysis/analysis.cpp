#include "analysis/analysis.hpp"

#include <fmt/format.h>

#include <map>

#include "analysis/context.hpp"
#include "analysis/front_end.hpp"
#include "ibscope/trace/subjects.hpp"

namespace ibscope::analysis {
namespace {

using protocol::Subject;

Rule rule_of(hw::Error error) {
  using enum hw::Error;
  if (error == kLength) return Rule::kLength;
  return error == kIcrc || error == kVcrc || error == kLpcrc ? Rule::kCrc : Rule::kSymbols;
}

// Hands each packet of one link to the decoder of its front end.
class LinkPass {
 public:
  LinkPass(const Options& options, Listener& listener, RowMerger* merger)
      : context_(options, listener) {
    context_.merger = merger;
    for (const FrontEnd* one : front_ends()) {
      if (auto decoder = one->make_decoder(context_))
        decoders_.emplace(one->host.protocol, std::move(decoder));
    }
  }

  void start(const trace::Reader& reader, const Subject& first) {
    const trace::Metadata metadata = metadata_of_card(reader.metadata(), first.record.card);
    context_.latest.loss_ns = context_.latest.now_ns = first.record.time_ns;
    context_.outcome.omissions = omissions_of(metadata);
    const Json settings = parse_object(metadata.settings);
    context_.rates.take_settings(settings);
    for (const auto& [protocol, decoder] : decoders_) decoder->begin(settings);
    try {
      context_.assignments.add_saved(metadata.assignments);
    } catch (const InputError& error) {
      context_.notice(
          fmt::format("{}: its assignments are left out: {}", reader.file().name(), error.what()));
    }
  }

  void add(const Subject& subject, const trace::Entry& entry) {
    const Record& record = subject.record;
    // Both are set from a copy: to copy one to the other would wait for the stores before it.
    Progress now = context_.latest;
    if (subject.frame != 0) now.frame = subject.frame;
    now.now_ns = std::max(now.now_ns, record.time_ns);
    context_.latest = now;
    context_.go_to(now);
    context_.listener.entry(subject, entry);
    if (record.errors != 0) report_error_flags(record);
    if (!record.is_packet()) return add_event(subject);
    if (record.errors != 0) context_.note_errors(subject.frame, record.errors);
    if (record.carrier == Carrier::kOther) {
      ++context_.outcome.foreign;
    } else {
      context_.outcome.protocols.set(static_cast<std::size_t>(record.transport()));
    }
    if (!record.is_foreign()) decode(record.protocol, subject, entry);
    if (record.is_roce()) decode(record.transport(), subject, entry);
  }

  Outcome finish(const trace::Metadata& metadata) {
    const Omissions& omissions = context_.outcome.omissions = omissions_of(metadata);
    if (!omissions.data_packets.empty())
      context_.notice(omissions.data_packets + ", so messages may seem incomplete");
    if (!omissions.order.empty())
      context_.notice(omissions.order +
                      ", so there are no latencies, and messages may seem incomplete");
    const Json summary = parse_object(metadata.summary);
    context_.rates.take_summary(summary);
    for (const auto& [protocol, decoder] : decoders_) decoder->finish(summary);
    context_.finish();
    return std::move(context_.outcome);
  }

 private:
  void decode(hw::Protocol protocol, const Subject& subject, const trace::Entry& entry) {
    if (const auto found = decoders_.find(protocol); found != decoders_.end())
      found->second->add(subject, entry);
  }

  void add_event(const Subject& subject) {
    const Record& record = subject.record;
    context_.rates.add(record);
    if (record.kind == Kind::kGap || record.kind == Kind::kEnd) {
      context_.note_gap();
    } else if (record.kind == Kind::kLinkState && !record.link_state.up) {
      context_.note_loss();
    } else {
      return;
    }
    for (const auto& [protocol, decoder] : decoders_) decoder->interrupt(subject);
  }

  void report_error_flags(const Record& record) {
    const FrontEnd& link = front_end(record.protocol);
    for (std::size_t bit = 0; bit < hw::kErrorNames.size(); ++bit) {
      if ((record.errors >> bit & 1) == 0) continue;
      const std::string_view meaning = link.error_text(error_bit(static_cast<hw::Error>(bit)));
      std::string message = !meaning.empty()
                                ? std::string(meaning)
                                : fmt::format("{} error{}", link.host.error_name(bit),
                                              record.is_packet() ? "" : " between packets");
      context_.listener.finding({rule_of(static_cast<hw::Error>(bit)), context_.frame,
                                 record.time_ns, std::move(message), true});
    }
  }

  Context context_;
  std::map<hw::Protocol, std::unique_ptr<Decoder>> decoders_;
};

// A rule that is blind on one link is blind in the trace, since its findings do not name their
// link.
void add_outcome(Outcome& total, const Outcome& more, const std::string& prefix) {
  const auto fill = [](std::string& text, const std::string& other) {
    if (text.empty()) text = other;
  };
  for (const std::string& notice : more.notices) total.notices.push_back(prefix + notice);
  for (std::size_t rule = 0; rule < kRuleNames.size(); ++rule) {
    total.checked[rule] += more.checked[rule];
    fill(total.unchecked[rule], more.unchecked[rule]);
    fill(total.blind[rule], more.blind[rule]);
  }
  for (const auto reason : {&Omissions::data_packets, &Omissions::link_packets, &Omissions::order})
    fill(total.omissions.*reason, more.omissions.*reason);
  total.protocols |= more.protocols;
  total.foreign += more.foreign;
}

}  // namespace

// Each card's link has decoders of its own, since two links may use the same addresses and QPs.
Outcome analyse(trace::Reader& reader, const Options& options, Listener& listener) {
  const std::size_t cards = cards_to_read(reader);
  const auto merger =
      cards > 1 && options.describe ? std::make_unique<RowMerger>(cards, listener) : nullptr;
  std::array<std::unique_ptr<LinkPass>, kMostCards> links;
  const auto has_begun = [&links] {
    return std::ranges::any_of(links, [](const auto& link) { return link != nullptr; });
  };
  Outcome outcome;
  try {
    const auto add = [&](const Subject& subject, const trace::Entry& entry) {
      std::unique_ptr<LinkPass>& link = links[subject.record.card];
      if (!link) {
        link = std::make_unique<LinkPass>(options, listener, merger.get());
        link->start(reader, subject);
      }
      link->add(subject, entry);
      return !options.goes_on || options.goes_on();
    };
    trace::for_each_subject(reader, add, trace::Pace::kAhead);
  } catch (const trace::DamagedFile& error) {
    if (!has_begun()) throw;
    outcome.damage = error.what();
  }
  if (!has_begun())
    links[reader.card().value_or(0)] = std::make_unique<LinkPass>(options, listener, nullptr);
  for (std::size_t card = 0; card < links.size(); ++card) {
    if (!links[card]) continue;
    add_outcome(outcome, links[card]->finish(metadata_of_card(reader.metadata(), card)),
                cards > 1 ? fmt::format("card {}: ", card) : "");
  }
  if (merger) merger->finish();
  return outcome;
}

void require_understood_frames(const Outcome& outcome, const trace::Reader& reader) {
  if (outcome.foreign == 0 || outcome.protocols.any()) return;
  std::vector<std::string_view> known;
  for (const protocol::FrontEnd* one : protocol::front_ends()) {
    if (!one->carries_transport && !one->needs_description) known.push_back(one->title);
  }
  throw InputError(fmt::format("{}: none of its {} frames is {} or RoCE", reader.file().name(),
                               outcome.foreign, fmt::join(known, ", ")));
}

}  // namespace ibscope::analysis
