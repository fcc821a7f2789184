// The top works out where each field lies by itself, with probe_pkg's functions, since widths may
// be its parameters. Its own signals start with scope_, so that they hide none of the user's.
#include "probe/top.hpp"

#include <fmt/format.h>

#include <functional>

#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"
#include "probe/bus_ports.hpp"
#include "probe/host_ports.hpp"

namespace ibscope::probe {
namespace {

using Lines = std::vector<std::string>;

std::string listed(const Lines& items, std::string_view indent) {
  return fmt::format("{}{}\n", indent, fmt::join(items, fmt::format(",\n{}", indent)));
}

class TopWriter {
 public:
  TopWriter(const ProbeFile& file, const TopOptions& options)
      : file_(file), options_(options), bus_(file, options) {}

  std::string write() {
    write_head();
    write_checks();
    for (std::size_t number = 0; number < file_.channels.size(); ++number) write_places(number);
    write_description();
    write_engine();
    for (std::size_t number = 0; number < file_.channels.size(); ++number) write_channel(number);
    return text_ + "endmodule\n";
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  [[nodiscard]] std::string name_of(std::string_view what, std::size_t channel,
                                    std::size_t field) const {
    return fmt::format("Scope{}{}_{}", what, channel,
                       file_.channels[channel].channel.fields[field].name);
  }

  [[nodiscard]] std::vector<std::pair<std::string_view, std::uint32_t>> capacities() const {
    const trigger::Capacity has =
        options_.is_small ? small_capacity(hw::Protocol::kProbe) : trigger::Capacity();
    std::vector<std::pair<std::string_view, std::uint32_t>> all{{"Comparators", has.comparators},
                                                                {"Gates", has.gates},
                                                                {"Terms", has.terms},
                                                                {"Events", has.events},
                                                                {"States", has.states}};
    if (options_.is_small) {
      all.emplace_back("RamBytes", kSmallRamBytes);
    } else {
      all.insert(all.end(), {{"Tables", has.tables}, {"Keys", has.keys}});
    }
    all.emplace_back("QueueDepth", kQueueDepth);
    return all;
  }

  void write_head() {
    Lines parameters{fmt::format("parameter int unsigned ClockPeriodPs = {}", options_.period_ps)};
    Lines ports;
    for (const BusPorts::Port& port : bus_.all()) {
      for (const std::string& name : port.parameters)
        parameters.push_back(fmt::format("parameter int {} = -1", name));
      ports.push_back(fmt::format("input  logic {}{}{}", port.dimensions,
                                  port.dimensions.empty() ? "" : " ", port.name));
    }
    for (const auto& [name, value] : capacities())
      parameters.push_back(fmt::format("parameter int unsigned {} = {}", name, value));
    std::ranges::move(host_ports(options_.is_small), std::back_inserter(ports));
    line("// {} from a probe file. Do not edit it.", trace::kSourceMark);
    line("// ibscope's docs/guide/probe-hardware.md describes the parameters and the ports.");
    line("/* verilator lint_off UNUSEDSIGNAL */\n/* verilator lint_off PINCONNECTEMPTY */");
    line("/* verilator lint_off TIMESCALEMOD */");
    line("module {}_probe #(\n{}) (\n{});", file_.name, listed(parameters, "    "),
         listed(ports, "    "));
  }

  void refuse_if(const std::string& condition, const std::string& message) {
    line("  if ({}) begin : scope_check_{}\n    $error(\"{}\");\n  end", condition, checks_++,
         message);
  }

  void write_checks() {
    refuse_if("ClockPeriodPs == 0", "set ClockPeriodPs to the period of the bus's clock");
    for (const BusPorts::Port& port : bus_.all()) {
      if (port.parameters.size() == 2) {
        refuse_if(fmt::format("{} < 0", fmt::join(port.parameters, " < 0 || ")),
                  fmt::format("set {} to the range with which {} is declared",
                              fmt::join(port.parameters, " and "), port.name));
      } else if (port.parameters.size() == 1) {
        refuse_if(fmt::format("{} < {}", port.parameters[0], port.is_optional ? 0 : 1),
                  fmt::format("set {} to the width of {}{}", port.parameters[0], port.name,
                              port.is_optional ? ", or to 0 if the bus lacks it" : ""));
      }
    }
    if (!options_.dimensions.empty()) return;
    for (const WiredChannel& wired : file_.channels) {
      Lines widths{"0"};
      for (const Wires& field : wired.fields) widths.push_back(bus_.bits(field));
      refuse_if(
          fmt::format("{} > {}", fmt::join(widths, " + "), kMostFieldBits),
          fmt::format("the fields of {} have over {} bits", wired.channel.name, kMostFieldBits));
      if (!wired.data) continue;
      refuse_if(
          fmt::format("{0} % 8 != 0 || {0} > {1}", bus_.bits(*wired.data), 8 * kMostDataBytes),
          fmt::format("the data of {} must be whole bytes, up to {} bits", wired.channel.name,
                      8 * kMostDataBytes));
      if (!wired.keep) continue;
      refuse_if(
          fmt::format("{0} != 0 && 8 * {0} != {1}", bus_.bits(*wired.keep), bus_.bits(*wired.data)),
          fmt::format("the keep of {} needs one bit for each byte", wired.channel.name));
    }
  }

  void write_places(std::size_t number) {
    const WiredChannel& wired = file_.channels[number];
    line("\n  // Where the frames of {} have their fields.", wired.channel.name);
    // Each field that the design has takes one bit after the header too.
    std::string free = std::to_string(kHeaderBits);
    for (std::size_t i = 0; i < wired.fields.size(); ++i) {
      line("  localparam int {} = {};", name_of("Bits", number, i), bus_.bits(wired.fields[i]));
      free += fmt::format("\n      + int'({} != 0)", name_of("Bits", number, i));
    }
    for (std::size_t i = 0; i < wired.fields.size(); ++i) {
      line("  localparam int {} = ibscope_probe_pkg::place_field({}, {});",
           name_of("At", number, i), free, name_of("Bits", number, i));
      free = name_of("At", number, i) + " + " + name_of("Bits", number, i);
    }
    line("  localparam int ScopeHeadBytes{} = {};", number,
         wired.channel.is_carrying ? "0"
                                   : fmt::format("ibscope_probe_pkg::head_bytes({}, 1'b{:d})", free,
                                                 wired.channel.is_stream));
  }

  // Each number in the text is a call, which gives a fixed number of digits.
  void write_description() {
    constexpr char kMark = '\1';
    std::size_t digits = 0;
    Lines calls;
    const auto call = [&](std::string_view function, std::size_t count, const std::string& value) {
      digits += count;
      calls.push_back(fmt::format("ibscope_probe_pkg::{}({})", function, value));
      return fmt::format("{0}{1}{0}", kMark, calls.size() - 1);
    };
    const auto of_field = [&](std::string_view what, std::size_t channel, std::size_t field) {
      return call("four_digits", 4, name_of(what, channel, field));
    };
    const std::string text =
        file_.layout().text({[&] { return call("ten_digits", 10, "ClockPeriodPs"); },
                             std::bind_front(of_field, "Bits"), std::bind_front(of_field, "At")});
    Lines parts;
    std::size_t bytes = digits;
    std::string literal;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != kMark) {
        ++bytes;
        literal += text[at] == '\n' ? "\\n" : text.substr(at, 1);
        if (text[at] != '\n') continue;
      }
      parts.push_back('"' + std::exchange(literal, "") + '"');
      if (text[at] != kMark) continue;
      parts.push_back(calls[std::stoul(text.substr(at + 1, 8))]);
      at = text.find(kMark, at + 1);
    }
    if (bytes >= hw::kDescriptionBytes)
      throw InputError(printable(file_.path) + ": its names are too many for the probe's ROM");
    line("\n  localparam int ScopeTextBytes = {};", bytes);
    line("  localparam logic [8*ScopeTextBytes-1:0] ScopeText = {{\n{}  }};",
         listed(parts, "    "));
  }

  template <typename Predicate>
  [[nodiscard]] std::string channels_with(Predicate has) const {
    std::string bits;
    for (const WiredChannel& wired : file_.channels) bits.insert(0, has(wired.channel) ? "1" : "0");
    return fmt::format("{}'b{}", bits.size(), bits);
  }

  [[nodiscard]] std::string reset_connection() const {
    return fmt::format(".in_reset_i({})", file_.reset ? bus_.value(*file_.reset, "1'b0") : "1'b0");
  }

  void write_engine() {
    const std::size_t count = file_.channels.size();
    const auto carried = file_.layout().carried;
    Lines parameters{fmt::format(".Channels({})", count),
                     fmt::format(".Streams({})",
                                 channels_with([](const Channel& one) { return one.is_stream; })),
                     fmt::format(".Reversed({})",
                                 channels_with([](const Channel& one) { return one.dir != 0; })),
                     fmt::format(".Carrying({})",
                                 channels_with([](const Channel& one) { return one.is_carrying; })),
                     fmt::format(".Carries(ibscope_probe_pkg::Carries{})",
                                 !carried                               ? "Nothing"
                                 : carried == hw::Protocol::kInfiniband ? "Infiniband"
                                                                        : "Ethernet"),
                     ".PeriodPs(ClockPeriodPs)",
                     ".TextBytes(ScopeTextBytes)",
                     ".Text(ScopeText)"};
    for (const auto& [name, value] : capacities())
      parameters.push_back(fmt::format(".{0}({0})", name));
    Lines connections{fmt::format(".bus_clk_i({})", bus_.value(file_.clock)), reset_connection(),
                      ".channel_ctrl_o(scope_ctrl)", ".channels_i(scope_channels)",
                      ".channel_pop_o(scope_pop)"};
    std::ranges::move(host_connections(options_.is_small), std::back_inserter(connections));
    line("\n  ibscope_probe_pkg::channel_ctrl_t scope_ctrl;");
    line("  ibscope_probe_pkg::channel_t [{}:0] scope_channels;", count - 1);
    line("  logic [{}:0] scope_pop;", count - 1);
    line("\n  ibscope_probe_bus_engine #(\n{}  ) scope_engine (\n{}  );",
         listed(parameters, "      "), listed(connections, "      "));
  }

  // Declares scope_fields, as they leave the queue, and scope_head, which has them in their places.
  void write_frame_head(std::size_t number) {
    const WiredChannel& wired = file_.channels[number];
    line(
        "    localparam int ScopeHeadBits = 8 * ibscope_probe_pkg::at_least_one(ScopeHeadBytes{});",
        number);
    line("    struct packed {{");
    for (std::size_t i = 0; i < wired.fields.size(); ++i) {
      line("      logic [ibscope_probe_pkg::at_least_one({})-1:0] f_{};",
           name_of("Bits", number, i), wired.channel.fields[i].name);
    }
    if (wired.fields.empty()) line("      logic none;");
    line("    }} scope_fields;\n    logic [ScopeHeadBits-1:0] scope_head;\n");
    if (wired.channel.is_carrying) return line("    assign scope_head = '0;");
    text_ += fmt::format(
        "    assign scope_head = ScopeHeadBits'(ibscope_probe_pkg::frame_header(4'd{}, {}))"
        " << (ScopeHeadBits - {})",
        number, wired.channel.is_stream ? fmt::format("ScopeHeadBytes{}", number) : "0",
        kHeaderBits);
    for (std::size_t i = 0; i < wired.fields.size(); ++i) {
      text_ += fmt::format(
          "\n        | ScopeHeadBits'(scope_fields.f_{}) << (ScopeHeadBits - {} - {})",
          wired.channel.fields[i].name, name_of("At", number, i), name_of("Bits", number, i));
    }
    line(";");
  }

  void write_channel(std::size_t number) {
    const WiredChannel& wired = file_.channels[number];
    Lines when;
    for (const Wires& condition : wired.when) when.push_back(bus_.value(condition, "1'b1"));
    Lines fields;
    for (const Wires& field : wired.fields) fields.push_back(bus_.value(field, "1'b0"));
    if (fields.empty()) fields.emplace_back("1'b0");
    Lines parameters{".FieldBits($bits(scope_fields))",
                     fmt::format(".HeadBytes(ScopeHeadBytes{})", number), ".Depth(QueueDepth)"};
    Lines connections{fmt::format(".bus_clk_i({})", bus_.value(file_.clock)), reset_connection(),
                      fmt::format(".valid_i({})", fmt::join(when, " && ")),
                      fmt::format(".fields_i({{{}}})", fmt::join(fields, ", "))};
    line("\n  if (1) begin : scope_channel_{}", wired.channel.name);
    write_frame_head(number);
    if (wired.data) {
      line("    localparam int ScopeDataBytes = {} / 8;", bus_.bits(*wired.data));
      parameters.emplace_back(".DataBytes(ScopeDataBytes)");
      const std::string all = "{ScopeDataBytes{1'b1}}";
      connections.push_back(fmt::format(".data_i({})", bus_.value(*wired.data)));
      connections.push_back(!wired.keep ? fmt::format(".keep_i({})", all)
                                        : fmt::format(".keep_i({} != 0 ? ScopeDataBytes'({}) : {})",
                                                      bus_.bits(*wired.keep),
                                                      bus_.value(*wired.keep), all));
      connections.push_back(
          fmt::format(".last_i({})", wired.last ? bus_.value(*wired.last, "1'b1") : "1'b1"));
    }
    connections.insert(connections.end(), {".clk_i(scope_clk)", ".fields_o(scope_fields)",
                                           ".head_i(scope_head)", ".ctrl_i(scope_ctrl)",
                                           fmt::format(".channel_o(scope_channels[{}])", number),
                                           fmt::format(".pop_i(scope_pop[{}])", number)});
    line("\n    ibscope_probe_{} #(\n{}    ) scope_queue (\n{}    );\n  end",
         wired.data ? "stream" : "channel", listed(parameters, "        "),
         listed(connections, "        "));
  }

  const ProbeFile& file_;
  const TopOptions& options_;
  BusPorts bus_;
  std::string text_;
  std::size_t checks_ = 0;
};

}  // namespace

std::string generate_top(const ProbeFile& file, const TopOptions& options) {
  return TopWriter(file, options).write() +
         "/* verilator lint_on TIMESCALEMOD */\n"
         "/* verilator lint_on PINCONNECTEMPTY */\n/* verilator lint_on UNUSEDSIGNAL */\n";
}

}  // namespace ibscope::probe
