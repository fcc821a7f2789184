#include "bench/engine_model.hpp"

#include <VBusEngineSmall.h>
#include <VBusEngineUpli.h>
#include <fmt/core.h>
#include <unistd.h>
#include <verilated_fst_c.h>

#ifdef IBSCOPE_COVERAGE
#include <verilated_cov.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::sim {
namespace {

constexpr int kRandomValues = 2;

}  // namespace

EnginePins EngineModel::create(std::uint64_t seed, Build build, bool traced) {
  context_.randReset(kRandomValues);
  context_.randSeed(static_cast<int>(seed % INT32_MAX) + 1);
  context_.assertOn(false);
  context_.fatalOnError(false);
  context_.traceEverOn(traced);
  if (build == Build::kSmall) {
    small_ = std::make_unique<VBusEngineSmall>(&context_, "ibscope");
    return EnginePins::of(*small_);
  }
  if (build == Build::kUpli) {
    upli_ = std::make_unique<VBusEngineUpli>(&context_, "ibscope");
    return EnginePins::of(*upli_);
  }
  full_ = std::make_unique<VBusEngine>(&context_, "ibscope");
  return EnginePins::of(*full_);
}

void EngineModel::eval_other() { small_ ? small_->eval() : upli_->eval(); }

EngineModel::EngineModel(std::uint64_t seed, const std::string& waves, Build build)
    : pins_(create(seed, build, !waves.empty())) {
  EnginePins& in = pins_;
  in.clk_i = in.rx0_clk_i = in.rx1_clk_i = 0;
  in.rst_i = 1;
  in.time_step_ns_i = 0;
  in.button_i = in.trigger_in_i = in.stop_i = in.ext_i = 0;
  in.s_awvalid_i = in.s_wvalid_i = in.s_arvalid_i = 0;
  in.s_bready_i = in.s_rready_i = 1;
  in.m_awready_i = in.m_wready_i = in.m_bvalid_i = in.m_arready_i = in.m_rvalid_i = 0;
  drive(kLinkClock0, {});
  drive(kLinkClock1, {});
  // The other builds have no trace code, which would double their time to compile.
  if (waves.empty() || !full_) return;

  // FST is written by seeking, and then renamed into place.
  if (waves == "-" ||
      (std::filesystem::exists(waves) && !std::filesystem::is_regular_file(waves))) {
    throw InputError(fmt::format("{}: waves need a plain file", printable(waves)));
  }
  waves_file_ = std::make_unique<trace::OutputFile>(waves, trace::FileKind::kWaves);
  waves_ = std::make_unique<VerilatedFstC>();
  full_->trace(waves_.get(), 99);
  waves_->open(waves_file_->temporary_path().c_str());
}

EngineModel::~EngineModel() {
  select();
#ifdef IBSCOPE_COVERAGE
  static int models = 0;
  context_.coveragep()->write(fmt::format("coverage-{}-{}.dat", getpid(), models++).c_str());
#endif
  if (waves_) waves_->close();
}

void EngineModel::drive(Clock link, const LaneWord& word) {
  auto& bits = link == kLinkClock0 ? pins_.rx0_bits_i : pins_.rx1_bits_i;
  const auto [a, b, c, d] = word.bits;
  bits[0] = static_cast<EData>(a);
  bits[1] = static_cast<EData>(a >> 32 | b << 8);
  bits[2] = static_cast<EData>(b >> 24 | c << 16);
  bits[3] = static_cast<EData>(c >> 16 | d << 24);
  bits[4] = static_cast<EData>(d >> 8);
  (link == kLinkClock0 ? pins_.rx0_signal_i : pins_.rx1_signal_i) = word.signal;
}

void EngineModel::fall(Clock clock) {
  pin(clock) = 0;
  eval();
}

void EngineModel::dump(Femtoseconds now) {
  // Two edges may fall in one picosecond, and FST wants rising times.
  dumped_ps_ = std::max(dumped_ps_ + 1, static_cast<std::uint64_t>(now / 1000));
  eval();
  waves_->dump(dumped_ps_);
}

void EngineModel::save_waves(bool replace) {
  if (!waves_) return;
  waves_->close();
  waves_.reset();
  const auto file = std::move(waves_file_);
  if (replace) {
    file->commit();
  } else {
    file->salvage();
  }
}

}  // namespace ibscope::sim
