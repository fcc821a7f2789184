#include "fabric/tool_messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "fabric/lines.hpp"
#include "ibscope/text.hpp"

namespace ibscope::fabric {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kMostFailuresListed = 100;
constexpr std::size_t kMostOtherWarnings = 20;
constexpr std::size_t kLongestWarning = 200;

bool has_part(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

template <typename Number>
std::optional<Number> number_behind(std::string_view text, std::string_view mark, int base) {
  const std::size_t at = text.find(mark);
  if (at == kNowhere) return std::nullopt;
  Number value = 0;
  const auto result =
      std::from_chars(&text[at] + mark.size(), text.data() + text.size(), value, base);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

// False if it is new, and the list is full.
template <typename Item>
bool note_once(std::vector<Item>& list, const Item& item, std::size_t most) {
  if (std::ranges::count(list, item) != 0) return true;
  if (list.size() == most) return false;
  list.push_back(item);
  return true;
}

// libibnetdisc starts a message with its own place, as in "src/query_smp.c:195; ".
std::size_t source_place_in(std::string_view line) {
  const std::size_t suffix = line.find(".c:");
  const std::size_t end =
      suffix == kNowhere ? kNowhere : line.find_first_not_of("0123456789", suffix + 3);
  if (end == kNowhere || end == suffix + 3 || line[end] != ';') return kNowhere;
  const std::size_t word = line.find_last_of(" \t\"'[]()=#", suffix) + 1;
  // The word may begin with a piece of the line that the message broke into.
  if (const std::size_t folder = line.rfind("src/", suffix);
      folder != kNowhere && folder > word && line[folder - 1] != '/')
    return folder;
  if (word == 0) return 0;
  std::size_t start = kNowhere;
  for (const std::string_view root : {"src/", "libibnetdisc/", "../", "./", "/"})
    start = std::min(start, line.find(root, word));
  return start < suffix ? start : word;
}

// Warnings go to stderr at once, and the rest to stdout in blocks. In a file of both, a warning may
// thus start in the middle of a line, whose rest follows it.
std::size_t warning_in(std::string_view line) {
  if (line.starts_with('#')) return kNowhere;
  if (line.starts_with("WARNING failed ") || line.starts_with("ibnetdiscover: ")) return 0;
  std::size_t start = source_place_in(line);
  for (const std::string_view mark : {"ibwarn: [", "ibdebug: [", "ibpanic: ["})
    start = std::min(start, line.find(mark));
  // What has a closing quote behind it is a node's description.
  return start == 0 || line.find_first_of("\"'", start) == kNowhere ? start : kNowhere;
}

// As in: DR path slid 0; dlid 0; 0,1 -> new Switch {0002c90200493108} portnum 0 lid 0-0 ""
bool is_progress(std::string_view line) {
  return line.starts_with("DR path") ||
         has_part(line.substr(0, line.find_first_of("\"'#")), "} portnum ");
}

// From "DR path slid 0; dlid 0; 0,1,7", or the older "DR path 0,1,7". Empty if there is none.
std::string_view route_in(std::string_view line) {
  const std::size_t path = line.find("DR path");
  if (path == kNowhere) return {};
  const std::size_t lids = line.find("dlid", path);
  const std::size_t first =
      line.find_first_of("0123456789", lids == kNowhere ? path : line.find(';', lids));
  if (first == kNowhere) return {};
  return line.substr(
      first,
      std::min<std::size_t>(line.find_first_not_of("0123456789,", first) - first, kLongestWarning));
}

// The port by which a directed route leaves its last node but one.
std::optional<End> last_exit(const Fabric& fabric, std::string_view route) {
  std::optional<End> exit;
  const auto hops = split(route, ',');
  for (std::size_t hop = 1; hop < hops.size(); ++hop) {
    const auto here = exit ? fabric.at(*exit).remote : fabric.origin;
    std::uint32_t port = 0;
    std::from_chars(hops[hop].data(), hops[hop].data() + hops[hop].size(), port);
    if (!here || port == 0 || port > fabric.nodes[here->node].last_port()) return std::nullopt;
    exit = {here->node, port};
  }
  return exit;
}

// Without an answer, the tool prints an empty description, and LID 0.
void forget_unanswered(Node& node, std::uint32_t port, std::uint32_t attribute) {
  if (attribute == IB_ATTR_NODE_DESC && node.description == "") node.description.reset();
  if (attribute == IB_ATTR_PORT_INFO && node.lid(port) == 0U)
    node.ports[node.is_switch ? 0 : port].info = {};
}

}  // namespace

ToolMessages::ToolMessages(std::string& text) {
  std::string kept;
  std::string line;  // It may start with what a warning broke off
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view piece = take_line(rest);
    const std::size_t indent = std::min(piece.find_first_not_of(" \t"), piece.size());
    const std::size_t warning = warning_in(piece.substr(indent));
    if (warning != kNowhere) {
      line += piece.substr(0, indent + warning);
      take_warning(piece.substr(indent + warning));
    } else if (line += piece; is_progress(trim(line))) {
      take_progress(std::exchange(line, {}));
    } else {
      kept += std::exchange(line, {});
    }
    kept += '\n';
  }
  text = std::move(kept += line);
}

void ToolMessages::take_warning(std::string_view line) {
  const auto says = [line](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [line](auto word) { return has_part(line, word); });
  };
  // The rest is what -d and the simulator print.
  if (!says(
          {"fail", "Fail", "bad status", "error", "Error", "timeout after", "Duplicate", "can't"}))
    return;
  const std::string_view route = route_in(line);
  if (route.empty()) {
    unlisted_ +=
        !note_once(other_warnings_, printable(line.substr(0, kLongestWarning)), kMostOtherWarnings);
    return;
  }
  const Failure failure{std::string(route),
                        number_behind<std::uint32_t>(line, "Attr 0x", 16).value_or(0),
                        !says({"status 0x"})};
  unlisted_ += !note_once(failures_, failure, kMostFailuresListed);
}

void ToolMessages::take_progress(std::string_view line) {
  if (route_in(line) != "0") return;
  origin_guid_ = number_behind<std::uint64_t>(line, "{", 16);
  origin_port_ = number_behind<std::uint32_t>(line, "portnum ", 10).value_or(0);
}

void ToolMessages::apply_to(Fabric& fabric) const {
  const auto first = origin_guid_ ? fabric.find_by_node_guid(*origin_guid_) : std::nullopt;
  if (!fabric.origin && first && origin_port_ <= fabric.nodes[*first].last_port())
    fabric.origin = {*first, origin_port_};
  for (const Failure& failure : failures_) {
    const auto exit = last_exit(fabric, failure.route);
    const auto reached = exit ? fabric.at(*exit).remote : std::nullopt;
    if (reached) forget_unanswered(fabric.nodes[reached->node], reached->port, failure.attribute);
    fabric.notices.push_back(fmt::format(
        "the node {}on the directed route {} {}, so {}",
        exit ? fmt::format("at {}, ", port_name(fabric, *exit)) : "",
        failure.route + (exit ? "," : ""),
        failure.timed_out ? "did not answer ibnetdiscover" : "answered ibnetdiscover with an error",
        reached ? "some of its details or links may be missing"
                : "it and what is behind it may be missing"));
  }
  for (const std::string& warning : other_warnings_)
    fabric.notices.push_back("ibnetdiscover warned: " + warning);
  if (unlisted_ != 0)
    fabric.notices.push_back(fmt::format("ibnetdiscover gave {} more warnings", unlisted_));
}

}  // namespace ibscope::fabric
