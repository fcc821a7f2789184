#include "bench/engine_model.hpp"

#include <VSmallCore.h>
#include <VWideCore.h>
#include <fmt/core.h>
#include <unistd.h>
#include <verilated_fst_c.h>

#ifdef IBSCOPE_COVERAGE
#include <verilated_cov.h>
#endif

#include <algorithm>
#include <filesystem>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::sim {
namespace {

// For VerilatedContext::randReset.
constexpr int kZeros = 0;
constexpr int kRandomValues = 2;
constexpr int kAllLevels = 99;

}  // namespace

CorePins EngineModel::create_core(const BenchOptions& options, const FrontEndRtl& front_end) {
  context_.randReset(options.random_start ? kRandomValues : kZeros);
  context_.randSeed(static_cast<int>(options.seed % INT32_MAX) + 1);
  context_.assertOn(false);
  context_.fatalOnError(false);
  context_.traceEverOn(!options.waves.empty());
  if (front_end.wide && (options.build == Build::kFull || !front_end.narrow)) {
    wide_core_ = std::make_unique<VWideCore>(&context_, "ibscope");
    return CorePins::of(*wide_core_);
  }
  if (options.build == Build::kSmall) {
    small_core_ = std::make_unique<VSmallCore>(&context_, "ibscope");
    return CorePins::of(*small_core_);
  }
  full_core_ = std::make_unique<VCore>(&context_, "ibscope");
  return CorePins::of(*full_core_);
}

EngineModel::EngineModel(const BenchOptions& options, const FrontEndRtl& front_end)
    : pins_(create_core(options, front_end)),
      front_end_((wide_core_ ? front_end.wide : front_end.narrow)({context_, pins_, options})) {
  CorePins& in = pins_;
  in.clk_i = front_end_->clk_i = 0;
  in.rst_i = 1;
  in.has_calendar_i = options.calendar;
  in.time_step_ns_i = 0;
  in.button_i = in.trigger_in_i = in.stop_i = in.ext_i = 0;
  in.s_awvalid_i = in.s_wvalid_i = in.s_arvalid_i = 0;
  in.s_bready_i = in.s_rready_i = 1;
  in.m_awready_i = in.m_wready_i = in.m_bvalid_i = in.m_arready_i = in.m_rvalid_i = 0;
  eval_core();
  join();
  front_end_->eval();
  in.protocol_i = front_end_->protocol_o;

  // The small core has no code for waves, which would double its time to compile.
  if (!options.waves.empty() && !small_core_) open_waves(options.waves);
}

EngineModel::~EngineModel() {
  select();
#ifdef IBSCOPE_COVERAGE
  static int models = 0;
  context_.coveragep()->write(fmt::format("coverage-{}-{}.dat", getpid(), models++).c_str());
#endif
  if (waves_) waves_->close();
}

void EngineModel::eval_core() {
  full_core_ ? full_core_->eval() : wide_core_ ? wide_core_->eval() : small_core_->eval();
}

// What the core tells the front end comes from flip-flops, so it changes only when clk_i rises.
void EngineModel::join() {
  is_joined_ = true;
  front_end_->ctrl_i = pins_.front_end_ctrl_o;
}

void EngineModel::settle() {
  if (is_joined_) {
    front_end_->settle();
    std::ranges::copy(front_end_->streams_o, pins_.streams_i.begin());
  }
  eval_core();
}

// Neither model's new outputs reach the other before both have taken the edge.
void EngineModel::rise(Femtoseconds now) {
  if (waves_) {
    rise_in_waves(front_end_->clk_i, now, replay().core_period());
  } else if (is_joined_) {
    front_end_->pulse(front_end_->clk_i);
  }
  pins_.clk_i = 1;
  eval_core();
  if (!waves_) pins_.clk_i = 0;
  if (is_joined_) join();
}

void EngineModel::rise(const LinkEdge& edge) {
  LaneReplay& lanes = *front_end_->lanes;
  if (waves_) fall_before(edge.time);
  lanes.show(edge.dir, edge.word);
  if (!waves_) return front_end_->pulse(lanes.clock_pin(edge.dir));
  rise_in_waves(lanes.clock_pin(edge.dir), edge.time, lanes.clock_period(edge.dir));
  dump(edge.time);
}

void EngineModel::rise_in_waves(CData& clock, Femtoseconds now, Femtoseconds period) {
  fall_before(now);
  front_end_->rise(clock);
  falls_.emplace(now + period / 2, &clock);
}

void EngineModel::fall_before(Femtoseconds now) {
  while (!falls_.empty() && falls_.begin()->first <= now) {
    const auto [time, clock] = *falls_.begin();
    falls_.erase(falls_.begin());
    *clock = 0;
    pins_.clk_i = front_end_->clk_i;
    dump(time);
  }
}

void EngineModel::open_waves(const std::string& path) {
  // FST is written by seeking, and then renamed into place.
  if (path == "-" || (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)))
    throw InputError(fmt::format("{}: waves need a plain file", printable(path)));
  waves_file_ = std::make_unique<trace::OutputFile>(path, trace::FileKind::kWaves);
  waves_ = std::make_unique<VerilatedFstC>();
  full_core_ ? full_core_->trace(waves_.get(), kAllLevels)
             : wide_core_->trace(waves_.get(), kAllLevels);
  front_end_->trace(*waves_, kAllLevels);
  waves_->open(waves_file_->temporary_path().c_str());
}

void EngineModel::dump(Femtoseconds now) {
  front_end_->eval();
  front_end_->just_risen = nullptr;
  settle();
  // Two edges may fall in one picosecond, and FST wants rising times.
  dumped_ps_ = std::max(dumped_ps_ + 1, static_cast<std::uint64_t>(now / 1000));
  waves_->dump(dumped_ps_);
}

void EngineModel::save_waves(bool replace) {
  if (!waves_) return;
  fall_before(INT64_MAX);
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
