#include <fmt/core.h>

#include <algorithm>
#include <cstddef>

#include "cursor.hpp"
#include "descriptions.hpp"
#include "guard.hpp"
#include "ibscope/device/c_handle.hpp"
#include "ibscope/device/callbacks.hpp"
#include "ibscope/device/waiter.hpp"
#include "ibscope/trace/save.hpp"
#include "records.hpp"

using namespace ibscope;
using c::guard;

struct ibscope_device {
  explicit ibscope_device(std::unique_ptr<device::Device> opened) : device(std::move(opened)) {}

  // For a call that changes the run. The latest record does not outlast it.
  device::Device& steer() {
    has_record = false;
    if (waiter) waiter->wake();
    return *device;
  }

  device::Waiter& waiting() { return waiter ? *waiter : waiter.emplace(*device); }

  // `read` fills in the latest record.
  template <typename Reader>
  int give(const ibscope_record*& result, Reader read) {
    result = nullptr;
    has_record = false;
    const device::Read outcome = read();
    if (outcome != device::Read::kRecord)
      return outcome == device::Read::kEnd ? IBSCOPE_END : IBSCOPE_NOTHING_YET;
    has_record = true;
    if (latest.is_packet()) {
      previous_frame_ns = frames == 0 ? latest.time_ns : frame_ns;
      frame_ns = latest.time_ns;
      if (frames++ == 0) first_frame_ns = frame_ns;
    }
    c::fill(record, latest);
    result = &record;
    return IBSCOPE_OK;
  }

  // With the numbers and times that a trace of the run would give it.
  const protocol::Subject* subject_of_latest() {
    if (!has_record) return nullptr;
    protocol::Subject& made = subject.emplace(latest);
    made.frame = latest.is_packet() ? frames : 0;
    made.first_frame_ns = frames != 0 ? first_frame_ns : latest.time_ns;
    made.previous_frame_ns = frames == 0          ? latest.time_ns
                             : latest.is_packet() ? previous_frame_ns
                                                  : frame_ns;
    return &made;
  }

  std::unique_ptr<device::Device> device;
  std::optional<device::Waiter> waiter;
  Record latest;
  bool has_record = false;
  std::uint64_t frames = 0;
  std::uint64_t first_frame_ns = 0;
  std::uint64_t previous_frame_ns = 0;
  std::uint64_t frame_ns = 0;
  std::optional<protocol::Subject> subject;
  ibscope_cursor cursor{device->info().description, [this] { return subject_of_latest(); }};
  ibscope_record record{.described = c::number_of(cursor.description)};
  ibscope_status status{};
};

namespace {

// A program may have been built against an older header, or a newer one.
ibscope_settings as_known(const ibscope_settings* given) {
  constexpr std::size_t kFirstSize = offsetof(ibscope_settings, lanes) + sizeof given->lanes;
  constexpr std::size_t kLargestSize = 4096;
  if (given->size < kFirstSize || given->size > kLargestSize)
    throw InputError("the settings have no valid size; start from IBSCOPE_DEFAULT_SETTINGS");
  const Bytes bytes(reinterpret_cast<const std::uint8_t*>(given), given->size);
  ibscope_settings known = IBSCOPE_DEFAULT_SETTINGS;
  const std::size_t shared = std::min(bytes.size(), sizeof known);
  std::memcpy(&known, bytes.data(), shared);
  if (std::ranges::any_of(bytes.subspan(shared), [](std::uint8_t byte) { return byte != 0; }))
    throw InputError("the settings use what libibscope " IBSCOPE_VERSION " does not have");
  return known;
}

device::Settings settings_of(const ibscope_settings& given, const protocol::Description* fields) {
  device::Settings settings{
      .buffer_bytes = given.buffer_bytes,
      .position = given.position,
      .packet_limit = given.packet_limit,
      .duration_ns = given.duration_ns,
      .codes = given.codes != 0,
      .lanes = {hw::LinkLanes::unpack(given.lanes[0]), hw::LinkLanes::unpack(given.lanes[1])},
      .segments = given.segments,
      .upload_bytes = given.upload_bytes};
  if (given.trigger != nullptr)
    settings.trigger = trigger::Program::parse(given.trigger, "trigger", fields);
  if (given.drop != nullptr) settings.drop = trigger::Expression::parse(given.drop, "drop", fields);
  if (given.mode != IBSCOPE_MODE_AUTOMATIC && given.mode >= hw::kModeNames.size())
    throw InputError(fmt::format("{} is no mode", given.mode));
  settings.mode = given.mode == IBSCOPE_MODE_AUTOMATIC ? device::usual_mode(settings)
                                                       : static_cast<hw::Mode>(given.mode);
  return settings;
}

device::Callbacks callbacks_of(const ibscope_transport& given) {
  if (given.size < sizeof given || given.read == nullptr || given.write == nullptr ||
      given.wait == nullptr)
    throw InputError("the transport needs its size, and the callbacks read, write and wait");
  const auto check = [](int result) {
    if (result != 0) throw IoError("a callback of the transport failed");
  };
  return {.read =
              [given, check](std::uint32_t address) {
                std::uint32_t value = 0;
                check(given.read(given.user, address, &value));
                return value;
              },
          .write = [given, check](
                       std::uint32_t address,
                       std::uint32_t value) { check(given.write(given.user, address, value)); },
          .wait = [given, check] { check(given.wait(given.user)); },
          .memory = {given.memory, given.memory != nullptr ? given.memory_bytes : 0},
          .memory_address = given.memory_address};
}

ibscope_status status_of(const device::Status& from) {
  ibscope_status to{.state = static_cast<std::uint32_t>(from.state),
                    .stop_reason = static_cast<std::uint32_t>(from.stop_reason),
                    .triggers = from.triggers,
                    .sequencer_state = from.sequencer_state,
                    .start_time_ns = from.start_time_ns,
                    .elapsed_ns = from.elapsed_ns,
                    .trigger_time_ns = from.trigger_time_ns.value_or(0),
                    .recorded = from.recorded,
                    .dropped = from.dropped,
                    .lost = from.lost,
                    .written_bytes = from.written_bytes,
                    .uploaded_bytes = from.uploaded_bytes,
                    .upload_bytes = from.upload_bytes,
                    .left_out_bytes = from.left_out_bytes,
                    .keys_lost = from.keys_lost};
  std::copy_n(from.counters.begin(), std::size(to.counters), to.counters);
  std::ranges::copy(from.state_entries, to.state_entries);
  std::ranges::transform(from.directions, to.directions, [](const device::DirectionStatus& dir) {
    return ibscope_direction_status{dir.data_packets, dir.link_packets, dir.bytes, dir.errors,
                                    dir.link.pack()};
  });
  return to;
}

}  // namespace

ibscope_device* device::to_c_handle(std::unique_ptr<Device> device) {
  return new ibscope_device(std::move(device));
}

int ibscope_open(const char* name, ibscope_device** device) {
  if (device != nullptr) *device = nullptr;
  return guard({name, device}, [&] { *device = device::to_c_handle(device::open_analyzer(name)); });
}

int ibscope_open_transport(const ibscope_transport* transport, ibscope_device** device) {
  if (device != nullptr) *device = nullptr;
  return guard({transport, device}, [&] {
    *device = device::to_c_handle(device::open_engine(callbacks_of(*transport)));
  });
}

void ibscope_close(ibscope_device* device) { delete device; }

int ibscope_configure(ibscope_device* device, const ibscope_settings* settings) {
  return guard({device, settings}, [&] {
    device->steer().configure(settings_of(as_known(settings), device->cursor.description));
  });
}

int ibscope_arm(ibscope_device* device) {
  return guard({device}, [&] {
    device->frames = 0;
    device->steer().arm();
  });
}

int ibscope_read(ibscope_device* device, const ibscope_record** record) {
  return guard({device, record}, [&] {
    return device->give(*record, [device] { return device->steer().read(device->latest); });
  });
}

int ibscope_read_within(ibscope_device* device, int timeout_ms, const ibscope_record** record) {
  return guard({device, record}, [&] {
    return device->give(*record, [&] {
      return device->waiting().read(device->latest, std::chrono::milliseconds(timeout_ms));
    });
  });
}

int ibscope_get_descriptor(ibscope_device* device) {
  return guard({device}, [&] { return device->waiting().descriptor(); });
}

int ibscope_get_ring(ibscope_device* device, const uint8_t** ring, uint64_t* bytes) {
  return guard({device, ring, bytes}, [&] {
    *ring = device->device->ring().data();
    *bytes = device->device->ring().size();
  });
}

ibscope_cursor* ibscope_device_cursor(ibscope_device* device) {
  return device != nullptr ? &device->cursor : nullptr;
}

int ibscope_press_button(ibscope_device* device) {
  return guard({device}, [&] { device->steer().press_button(); });
}

int ibscope_stop(ibscope_device* device) {
  return guard({device}, [&] { device->steer().stop(); });
}

int ibscope_abort_upload(ibscope_device* device) {
  return guard({device}, [&] { device->steer().abort_upload(); });
}

int ibscope_save(ibscope_device* device, const char* path) {
  return guard({device, path}, [&] { trace::save(device->steer(), path); });
}

int ibscope_get_status(ibscope_device* device, const ibscope_status** status) {
  return guard({device, status}, [&] {
    device->status = status_of(device->device->status());
    *status = &device->status;
  });
}
