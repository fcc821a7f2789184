#include "bench/axi_slave.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "ibscope/error.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint8_t kOkay = 0;
constexpr std::uint8_t kSlaveError = 2;
constexpr std::uint8_t kIncrement = 1;

void require(bool holds, const char* rule) {
  if (!holds) throw IoError(fmt::format("the engine broke an AXI rule: {}", rule));
}

std::uint64_t cycles(std::uint64_t time_ns, Femtoseconds period) {
  return static_cast<std::uint64_t>(hw::Uint128{time_ns} * kNanosecond / period);
}

}  // namespace

AxiSlave::AxiSlave(const sc_core::sc_module_name& name, CorePins& pins, const BenchOptions& options,
                   Femtoseconds period)
    : sc_module(name),
      pins_(pins),
      beat_bytes_(pins.m_wdata_o.size()),
      options_(options.bus),
      latency_cycles_(cycles(options.bus.latency_ns, period)),
      stall_cycles_(std::max<std::uint64_t>(cycles(options.bus.stall_ns, period), 1)),
      random_(options.seed) {}

void AxiSlave::sample() {
  check_held();
  if (pins_.m_awvalid_o != 0 && pins_.m_awready_i != 0) take_address();
  if (pins_.m_wvalid_o != 0 && pins_.m_wready_i != 0) take_beat();
  if (pins_.m_arvalid_o != 0 && pins_.m_arready_i != 0) {
    require(pins_.m_arlen_o == 0 && 1U << pins_.m_arsize_o == kReadBytes &&
                pins_.m_araddr_o % kReadBytes == 0,
            "a read is one aligned transfer of 64 bytes");
    read_address_ = pins_.m_araddr_o;
    read_due_ = cycle_ + latency_cycles_;
  }
  if (pins_.m_bready_o != 0) answer_taken_ = true;
  if (pins_.m_rready_o != 0) data_taken_ = true;
}

void AxiSlave::check_held() {
  if (held_address_) {
    require(pins_.m_awvalid_o != 0 && pins_.m_awaddr_o == *held_address_,
            "an address stays until taken");
    held_address_.reset();
  }
  if (beat_held_) {
    require(pins_.m_wvalid_o != 0 &&
                std::memcmp(pins_.m_wdata_o.data(), held_beat_.data(), beat_bytes_) == 0,
            "a beat stays until taken");
  }
  if (pins_.m_awvalid_o != 0 && pins_.m_awready_i == 0) held_address_ = pins_.m_awaddr_o;
  beat_held_ = pins_.m_wvalid_o != 0 && pins_.m_wready_i == 0;
  if (beat_held_) std::memcpy(held_beat_.data(), pins_.m_wdata_o.data(), beat_bytes_);
}

void AxiSlave::take_address() {
  Burst& burst = bursts_[addressed_++ % kMostBursts];
  burst.address = pins_.m_awaddr_o;
  burst.beats = pins_.m_awlen_o + 1U;
  burst.received = 0;
  require(pins_.m_awburst_o == kIncrement && 1U << pins_.m_awsize_o == beat_bytes_ &&
              burst.address % beat_bytes_ == 0,
          "bursts are of whole, rising beats");
  require(burst.address % hw::kPageBytes + burst.beats * beat_bytes_ <= hw::kPageBytes,
          "a burst stays within 4 KiB");
}

void AxiSlave::take_beat() {
  Burst& burst = bursts_[filled_ % kMostBursts];
  std::memcpy(&burst.data[burst.received * beat_bytes_], pins_.m_wdata_o.data(), beat_bytes_);
  std::ranges::copy(pins_.m_wstrb_o, &burst.strobes[burst.received++ * pins_.m_wstrb_o.size()]);
  require((pins_.m_wlast_o != 0) == (burst.received == burst.beats), "WLAST marks the last beat");
  if (burst.received == burst.beats) {
    burst.due = cycle_ + latency_cycles_;
    ++filled_;
  }
}

bool AxiSlave::access(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> data,
                      std::uint8_t* enables) {
  const auto length = static_cast<unsigned>(data.size());
  payload_.set_command(command);
  payload_.set_address(address);
  payload_.set_data_ptr(data.data());
  payload_.set_data_length(length);
  payload_.set_streaming_width(length);
  payload_.set_byte_enable_ptr(enables);
  payload_.set_byte_enable_length(enables != nullptr ? length : 0);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  sc_core::sc_time delay;
  socket->b_transport(payload_, delay);
  return payload_.is_response_ok();
}

bool AxiSlave::store(Burst& burst) {
  if (answered_in_run_++ == options_.refused_burst) return false;
  const auto data = std::span(burst.data).first(burst.beats * beat_bytes_);
  const auto strobes = std::span(burst.strobes).first(data.size() / 8);
  if (std::ranges::all_of(strobes, [](std::uint8_t bits) { return bits == UINT8_MAX; })) {
    return access(tlm::TLM_WRITE_COMMAND, burst.address, data, nullptr);
  }
  std::array<std::uint8_t, hw::kPageBytes> enables;
  for (std::size_t i = 0; i < data.size(); ++i) {
    enables[i] = (strobes[i / 8] >> i % 8 & 1) != 0 ? TLM_BYTE_ENABLED : TLM_BYTE_DISABLED;
  }
  return access(tlm::TLM_WRITE_COMMAND, burst.address, data, enables.data());
}

// Stalls have one length. The times between them are random, with the mean that gives their share.
bool AxiSlave::stalled() {
  if (options_.stall_share == 0) return false;
  if (cycle_ >= stall_end_) {
    const double mean = static_cast<double>(stall_cycles_) * (1 / options_.stall_share - 1);
    const double free_cycles = std::log1p(-random_.fraction()) / -std::log1p(1 / mean);
    stall_start_ = cycle_ + static_cast<std::uint64_t>(std::min(free_cycles, 1e18));
    stall_end_ = stall_start_ + stall_cycles_;
  }
  return cycle_ >= stall_start_;
}

void AxiSlave::drive() {
  ++cycle_;
  const bool open = !stalled();
  pins_.m_awready_i = open && addressed_ - answered_ < kMostBursts;
  pins_.m_wready_i = open && filled_ < addressed_;
  pins_.m_arready_i = open && !read_address_;

  if (std::exchange(answer_taken_, false)) pins_.m_bvalid_i = 0;
  if (pins_.m_bvalid_i == 0 && answered_ < filled_ &&
      bursts_[answered_ % kMostBursts].due < cycle_) {
    pins_.m_bresp_i = store(bursts_[answered_++ % kMostBursts]) ? kOkay : kSlaveError;
    pins_.m_bvalid_i = 1;
  }
  if (std::exchange(data_taken_, false)) pins_.m_rvalid_i = 0;
  if (pins_.m_rvalid_i == 0 && read_address_ && read_due_ < cycle_) {
    // On a wider bus, the bytes come in the lanes of their address.
    const PinBytes beat = pins_.m_rdata_i.subspan(*read_address_ % beat_bytes_, kReadBytes);
    pins_.m_rresp_i =
        access(tlm::TLM_READ_COMMAND, *read_address_, beat, nullptr) ? kOkay : kSlaveError;
    pins_.m_rvalid_i = 1;
    read_address_.reset();
  }
}

}  // namespace ibscope::sim
