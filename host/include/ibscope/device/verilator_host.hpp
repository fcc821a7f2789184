#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "ibscope/device/callbacks.hpp"
#include "ibscope/error.hpp"

namespace ibscope::device {

// The host of a probe in a Verilator bench. `Top` is a Verilated module that has the ports
// scope_rst, scope_s_axi_* and scope_irq of a generated top, and for the full form scope_m_axi_*
// too.
template <typename Top>
class VerilatorHost {
 public:
  // `run_cycle` runs the design up to and through the next rising edge of scope_clk.
  VerilatorHost(Top& top, std::function<void()> run_cycle, std::size_t memory_bytes = 32 << 20)
      : top_(top), run_cycle_(std::move(run_cycle)), memory_(kHasDma ? memory_bytes : 0) {
    top_.scope_s_axi_awvalid = top_.scope_s_axi_wvalid = top_.scope_s_axi_arvalid = 0;
    top_.scope_s_axi_bready = top_.scope_s_axi_rready = 1;
    top_.scope_s_axi_wstrb = 0xF;
    if constexpr (kHasDma) show_memory();
  }

  // Call it after scope_rst has ended. This object must outlive the device.
  std::unique_ptr<Device> open() {
    return open_engine(
        {.read = [this](std::uint32_t address) { return read(address); },
         .write = [this](std::uint32_t at, std::uint32_t value) { write(at, value); },
         .wait = [this] { wait(); },
         .memory = memory_});
  }

  // One cycle, in which the memory answers the probe. Use it to let the design run.
  void cycle() {
    top_.eval();
    if constexpr (kHasDma) serve_memory();
    run_cycle_();
    if constexpr (kHasDma) show_memory();
    top_.eval();
  }

 private:
  static constexpr bool kHasDma = requires(Top top) { top.scope_m_axi_awvalid; };
  // 64, or 128 with the wide engine.
  static constexpr std::size_t beat_bytes() {
    return sizeof(std::declval<Top>().scope_m_axi_wdata);
  }
  static constexpr int kMostCyclesOfAnAccess = 100'000;
  static constexpr int kCyclesOfAWait = 256;

  struct Burst {
    std::uint64_t address = 0;
    std::uint32_t beats = 0;  // That are left
  };

  // Runs cycles until `is_done`, which sees the ports just before an edge.
  template <typename Condition>
  void run_until(Condition is_done) {
    for (int cycles = 0; cycles < kMostCyclesOfAnAccess; ++cycles) {
      top_.eval();
      const bool was_done = is_done();
      const bool takes_address = top_.scope_s_axi_awready;
      const bool takes_data = top_.scope_s_axi_wready;
      const bool takes_read = top_.scope_s_axi_arready;
      cycle();
      if (takes_address) top_.scope_s_axi_awvalid = 0;
      if (takes_data) top_.scope_s_axi_wvalid = 0;
      if (takes_read) top_.scope_s_axi_arvalid = 0;
      if (was_done) return;
    }
    throw IoError("the probe does not answer; is scope_rst low, and does scope_clk run?");
  }

  std::uint32_t read(std::uint32_t address) {
    std::uint32_t value = 0;
    top_.scope_s_axi_araddr = static_cast<std::uint16_t>(address);
    top_.scope_s_axi_arvalid = 1;
    run_until([&] {
      value = top_.scope_s_axi_rdata;
      return top_.scope_s_axi_rvalid != 0;
    });
    return value;
  }

  void write(std::uint32_t address, std::uint32_t value) {
    top_.scope_s_axi_awaddr = static_cast<std::uint16_t>(address);
    top_.scope_s_axi_wdata = value;
    top_.scope_s_axi_awvalid = top_.scope_s_axi_wvalid = 1;
    run_until([this] { return top_.scope_s_axi_bvalid != 0; });
  }

  void wait() {
    int cycles = 0;
    do {
      cycle();
    } while (++cycles < kCyclesOfAWait && top_.scope_irq == 0);
  }

  std::uint8_t* beat_at(std::uint64_t address) {
    if (address >= memory_.size()) throw IoError("the probe's DMA went outside the memory");
    return &memory_[address / beat_bytes() * beat_bytes()];
  }

  // Takes the transfers of the coming edge.
  void serve_memory() {
    if (top_.scope_rst) {
      writing_ = reading_ = {};
      has_response_ = false;
      return;
    }
    if (top_.scope_m_axi_bready) has_response_ = false;
    if (top_.scope_m_axi_wvalid && top_.scope_m_axi_wready) {
      std::uint8_t* const beat = beat_at(writing_.address);
      std::uint8_t strobes[beat_bytes() / 8];
      std::memcpy(strobes, &top_.scope_m_axi_wstrb, sizeof strobes);
      for (std::size_t i = 0; i < beat_bytes(); ++i) {
        if ((strobes[i / 8] >> i % 8 & 1) != 0)
          beat[i] = static_cast<std::uint8_t>(top_.scope_m_axi_wdata[i / 4] >> 8 * (i % 4));
      }
      writing_ = {writing_.address + beat_bytes(), writing_.beats - 1};
      has_response_ = writing_.beats == 0;
    }
    if (top_.scope_m_axi_awvalid && top_.scope_m_axi_awready)
      writing_ = {top_.scope_m_axi_awaddr, top_.scope_m_axi_awlen + 1U};
    if (top_.scope_m_axi_rvalid && top_.scope_m_axi_rready)
      reading_ = {reading_.address + beat_bytes(), reading_.beats - 1};
    if (top_.scope_m_axi_arvalid && top_.scope_m_axi_arready)
      reading_ = {top_.scope_m_axi_araddr, top_.scope_m_axi_arlen + 1U};
  }

  void show_memory() {
    top_.scope_m_axi_awready = writing_.beats == 0 && !has_response_;
    top_.scope_m_axi_wready = writing_.beats != 0;
    top_.scope_m_axi_bvalid = has_response_;
    top_.scope_m_axi_arready = reading_.beats == 0;
    top_.scope_m_axi_rvalid = reading_.beats != 0;
    top_.scope_m_axi_bresp = top_.scope_m_axi_rresp = 0;
    if (reading_.beats != 0)
      std::memcpy(&top_.scope_m_axi_rdata[0], beat_at(reading_.address), beat_bytes());
  }

  Top& top_;
  std::function<void()> run_cycle_;
  std::vector<std::uint8_t> memory_;
  Burst writing_;
  Burst reading_;
  bool has_response_ = false;
};

}  // namespace ibscope::device
