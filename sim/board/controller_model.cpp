#include "board/controller_model.hpp"

#include <VController.h>
#include <VController___024root.h>
#include <verilated.h>

#include <algorithm>

#include "ibscope/error.hpp"

namespace ibscope::sim {
namespace {

constexpr std::uint64_t kCyclesPerTick = ControllerModel::kClockHz / SOC_TICK_HZ;
constexpr int kMomentCycles = 2000;
constexpr int kPowerResetCycles = 4;
constexpr int kRandomStart = 2;

}  // namespace

ControllerModel::ControllerModel(ControllerOptions options, NorFlash& flash, Fpga& fpga,
                                 BoardRam& ram)
    : options_(std::move(options)), flash_(flash), fpga_(fpga), ram_(ram) {}

ControllerModel::~ControllerModel() {
  if (context_) Verilated::threadContextp(context_.get());
}

void ControllerModel::power_up() {
  if (context_) Verilated::threadContextp(context_.get());
  top_.reset();
  context_ = std::make_unique<VerilatedContext>();
  Verilated::threadContextp(context_.get());
  context_->assertOn(false);
  context_->fatalOnError(false);
  context_->randReset(kRandomStart);
  context_->randSeed(static_cast<int>(options_.seed++ % INT32_MAX) + 1);
  const std::string rom = "+rom=" + options_.rom;
  const char* argument = rom.c_str();
  context_->commandArgsAdd(1, &argument);
  top_ = std::make_unique<VController>(context_.get());

  VController& top = *top_;
  top.board_i = options_.board;
  top.serial_i = options_.serial;
  top.board_ram_mib_i = BoardRam::kMebibytes;
  top.button_i = button_;
  top.usb_full_speed_i = options_.full_speed;
  top.m_awready_i = top.m_wready_i = top.m_arready_i = top.ram_ready_i = 1;
  top.m_bvalid_i = top.m_rvalid_i = top.ram_done_i = top.tick_i = top.mailbox_select_i = 0;
  top.usb_reset_i = top.usb_starts_i = top.usb_step_i = top.usb_good_i = 0;
  top.engine_ready_i = top.engine_recording_i = top.engine_triggered_i = 0;
  // Until its reset has taken effect, its outputs and assertions mean nothing.
  top.power_rst_i = 1;
  for (int edge = 0; edge < 2 * kPowerResetCycles; ++edge) {
    top.clk_i = edge % 2 != 0;
    top.eval();
  }
  top.power_rst_i = 0;
  context_->assertOn(true);

  if (!flash_.has_power()) flash_.restore_power();
  spi_.emplace(flash_);
  fpga_.load(std::nullopt);
  cycles_to_tick_ = kCyclesPerTick;
  attached_ = false;
}

// Chips that are clocked with it take its outputs before the edge, and answer after it.
void ControllerModel::cycle() {
  VController& top = *top_;
  top.tick_i = --cycles_to_tick_ == 0;
  if (top.tick_i != 0) {
    cycles_to_tick_ = kCyclesPerTick;
    ++ticks_;
  }
  top.clk_i = 0;
  top.eval();
  const bool at_ram = top.ram_valid_o != 0;
  std::uint32_t ram_data = 0;
  if (at_ram) {
    std::uint8_t* const word = ram_.locate(std::uint64_t{top.ram_word_o} * 4, 4, true);
    for (int i = 0; i < 4; ++i) {
      if ((top.ram_strobes_o >> i & 1) != 0)
        word[i] = static_cast<std::uint8_t>(top.ram_data_o >> 8 * i);
    }
    ram_data = load_little<std::uint32_t>(word);
  }
  const bool writes_engine = (top.m_awvalid_o & top.m_wvalid_o) != 0;
  const bool reads_engine = top.m_arvalid_o != 0;
  if (writes_engine) fpga_.write(top.m_address_o, top.m_wdata_o);
  const std::uint32_t engine_data = reads_engine ? fpga_.read(top.m_address_o) : 0;
  if ((top.engine_clear_o | top.engine_byte_valid_o) != 0) follow_engine_image();

  // The BusEngine, which may just have run, has a context of its own.
  Verilated::threadContextp(context_.get());
  top.clk_i = 1;
  top.eval();
  if (context_->gotError()) throw IoError("an assertion in the controller's RTL failed");
  ++cycles_;
  top.ram_done_i = at_ram;
  top.ram_data_i = ram_data;
  top.m_bvalid_i = writes_engine;
  top.m_rvalid_i = reads_engine;
  top.m_rdata_i = engine_data;
  top.flash_miso_i =
      spi_->step(top.flash_select_no == 0, top.flash_sck_o != 0, top.flash_mosi_o != 0);
  attachments_ += top.usb_attach_o != 0 && !attached_;
  attached_ = top.usb_attach_o != 0;
}

void ControllerModel::follow_engine_image() {
  VController& top = *top_;
  if (top.engine_clear_o != 0 || top.engine_ready_i != 0) {
    engine_image_.clear();
    fpga_.load(std::nullopt);
  }
  if (top.engine_clear_o == 0) {
    if (engine_image_.size() < FLASH_BYTES) engine_image_ += static_cast<char>(top.engine_byte_o);
    if (top.engine_byte_last_o != 0) fpga_.load_image(engine_image_);
  }
  top.engine_ready_i = fpga_.engine() != nullptr;
}

bool ControllerModel::idle() const { return !has_power() || top_->idle_o != 0; }

void ControllerModel::run_a_moment() {
  if (!has_power()) return;
  const Bench* const engine = fpga_.engine();
  top_->engine_recording_i = engine != nullptr && engine->recording();
  top_->engine_triggered_i = engine != nullptr && engine->triggered();
  for (int i = 0; i < kMomentCycles && !idle(); ++i) cycle();
}

void ControllerModel::skip_to_tick() {
  if (!has_power()) return;
  spi_->finish_work();
  cycles_to_tick_ = 1;
  cycle();
  run_a_moment();
}

void ControllerModel::hold_button(bool held) {
  button_ = held;
  if (top_) top_->button_i = held;
}

std::uint8_t ControllerModel::leds() const { return has_power() ? top_->leds_o : 0; }

std::vector<std::uint32_t> ControllerModel::ram() const {
  const auto& words = top_->rootp->controller__DOT__u_bus__DOT__u_ram__DOT__memory_q.m_storage;
  return {std::begin(words), std::end(words)};
}

std::uint32_t ControllerModel::read_mailbox(std::uint32_t offset) {
  if (!has_power()) return UINT32_MAX;
  top_->mailbox_select_i = 1;
  top_->mailbox_write_i = 0;
  top_->mailbox_word_i = static_cast<std::uint16_t>(offset % (2 * SOC_MAILBOX_BYTES) / 4);
  cycle();
  top_->mailbox_select_i = 0;
  return top_->mailbox_data_o;
}

void ControllerModel::write_mailbox(std::uint32_t offset, std::uint32_t value) {
  if (!has_power()) return;
  top_->mailbox_select_i = top_->mailbox_write_i = 1;
  top_->mailbox_word_i = static_cast<std::uint16_t>(offset % (2 * SOC_MAILBOX_BYTES) / 4);
  top_->mailbox_data_i = value;
  cycle();
  top_->mailbox_select_i = 0;
}

std::uint64_t ControllerModel::usb_attachment() const {
  return has_power() && attached_ ? attachments_ : 0;
}

void ControllerModel::reset_usb() {
  if (!has_power()) return;
  top_->usb_reset_i = 1;
  cycle();
  top_->usb_reset_i = 0;
}

unsigned ControllerModel::usb_test_mode() const { return has_power() ? top_->usb_test_mode_o : 0; }

std::optional<unsigned> ControllerModel::transact(const Transaction& transaction,
                                                  std::vector<std::uint8_t>& in) {
  if (usb_attachment() == 0 || top_->usb_address_o != transaction.address || usb_test_mode() != 0)
    return std::nullopt;
  VController& top = *top_;
  const auto pulse = [this](CData& pin) {
    pin = 1;
    cycle();
    pin = 0;
  };
  top.usb_endpoint_i = transaction.endpoint;
  top.usb_token_i = static_cast<std::uint8_t>(transaction.token);
  pulse(top.usb_starts_i);
  const unsigned answer = top.usb_answer_o;
  if (answer != SOC_USB_ANSWER_ACK) return answer;

  const bool to_host = transaction.token == SOC_USB_TOKEN_IN;
  const std::size_t bytes = to_host ? top.usb_bytes_o : transaction.out.size();
  for (std::size_t at = 0; at < bytes; at += 4) {
    const std::size_t count = std::min<std::size_t>(4, bytes - at);
    top.usb_data_i = 0;
    if (!to_host) std::memcpy(&top.usb_data_i, &transaction.out[at], count);
    pulse(top.usb_step_i);
    if (to_host && transaction.good)
      std::copy_n(bytes_of(top.usb_data_o).begin(), count, std::back_inserter(in));
  }
  top.usb_bytes_i = static_cast<std::uint8_t>(transaction.out.size());
  if (transaction.good) pulse(top.usb_good_i);
  return answer;
}

}  // namespace ibscope::sim
