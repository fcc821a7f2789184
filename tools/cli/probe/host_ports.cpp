#include "probe/host_ports.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace ibscope::probe {
namespace {

struct BoardPort {
  [[nodiscard]] bool is_input() const { return name.ends_with("_i"); }
  [[nodiscard]] bool is_in_top(bool is_small) const {
    return bits != 0 && !(is_small && name.starts_with("m_"));
  }
  // With names such as scope_s_axi_awvalid, vendors' tools see the buses.
  [[nodiscard]] std::string name_in_top() const {
    const std::string_view bare = name.substr(0, name.size() - 2);
    return bare[1] == '_' ? fmt::format("scope_{}_axi{}", bare[0], bare.substr(1))
                          : fmt::format("scope_{}", bare);
  }

  std::string_view name;
  std::uint32_t bits = 1;      // 0 for a port that the top leaves out
  std::string_view type = "";  // In place of the bits, if they depend on the engine's width
};

constexpr std::string_view kBusData = "ibscope_dma_pkg::bus_data_t";

// clang-format off
constexpr auto kBoardPorts = std::to_array<BoardPort>({
    {"clk_i"}, {"rst_i"},
    {"s_awvalid_i"}, {"s_awready_o"}, {"s_awaddr_i", 16},
    {"s_wvalid_i"}, {"s_wready_o"}, {"s_wdata_i", 32}, {"s_wstrb_i", 4},
    {"s_bvalid_o"}, {"s_bready_i"}, {"s_bresp_o", 2},
    {"s_arvalid_i"}, {"s_arready_o"}, {"s_araddr_i", 16},
    {"s_rvalid_o"}, {"s_rready_i"}, {"s_rdata_o", 32}, {"s_rresp_o", 2},
    {"m_awvalid_o"}, {"m_awready_i"}, {"m_awaddr_o", 64}, {"m_awlen_o", 8}, {"m_awsize_o", 3},
    {"m_awburst_o", 2},
    {"m_wvalid_o"}, {"m_wready_i"}, {"m_wlast_o"},
    {"m_wdata_o", 1, kBusData}, {"m_wstrb_o", 1, "ibscope_dma_pkg::bus_strobes_t"},
    {"m_bvalid_i"}, {"m_bready_o"}, {"m_bresp_i", 2},
    {"m_arvalid_o"}, {"m_arready_i"}, {"m_araddr_o", 64}, {"m_arlen_o", 8}, {"m_arsize_o", 3},
    {"m_arburst_o", 2},
    {"m_rvalid_i"}, {"m_rready_o"}, {"m_rdata_i", 1, kBusData}, {"m_rresp_i", 2},
    {"irq_o"}, {"trigger_in_i"}, {"ext_i", 8}, {"outputs_o", 4}, {"recording_o"}, {"triggered_o"},
    {"period_i", 0}, {"has_calendar_i", 0}, {"epoch_ns_i", 0}, {"time_step_ns_i", 0},
    {"wake_ns_o", 0}, {"button_i", 0}, {"stop_i", 0}});
// clang-format on

}  // namespace

std::vector<std::string> host_ports(bool is_small) {
  std::vector<std::string> ports;
  for (const BoardPort& port : kBoardPorts) {
    if (!port.is_in_top(is_small)) continue;
    const std::string plain = port.bits > 1 ? fmt::format("logic [{}:0]", port.bits - 1) : "logic";
    ports.push_back(fmt::format("{} {} {}", port.is_input() ? "input " : "output",
                                port.type.empty() ? plain : port.type, port.name_in_top()));
  }
  return ports;
}

std::vector<std::string> host_connections(bool is_small) {
  std::vector<std::string> connections;
  for (const BoardPort& port : kBoardPorts) {
    const std::string tied_off = port.is_input() ? "'0" : "";
    connections.push_back(fmt::format(".{}({})", port.name,
                                      port.is_in_top(is_small) ? port.name_in_top() : tied_off));
  }
  return connections;
}

}  // namespace ibscope::probe
