#include "qemu/usb_redirect.hpp"

#include <linux/usb/ch9.h>
#include <sys/socket.h>
#include <usbredirparser.h>

#include <algorithm>
#include <cerrno>

namespace ibscope::sim {
namespace {

using Result = UsbTransfer::Result;

constexpr std::uint64_t kOwnRequest = UINT64_MAX;
constexpr std::uint16_t kLongestDescriptor = 255;
// The 2 ms that a device gets to take a new address.
constexpr std::uint64_t kSettleCycles = ControllerModel::kClockHz / 500;

std::uint8_t status_of(Result result) {
  return result == Result::kDone      ? usb_redir_success
         : result == Result::kStalled ? usb_redir_stall
         : result == Result::kBabble  ? usb_redir_babble
                                      : usb_redir_ioerror;
}

std::uint8_t first_byte(const UsbTransfer& transfer) {
  return transfer.received.empty() ? 0 : transfer.received.front();
}

// As the parser wants it: null for none.
std::uint8_t* data_of(UsbTransfer& transfer) {
  return transfer.received.empty() ? nullptr : transfer.received.data();
}

}  // namespace

// The parser's callbacks. They only queue work, since nothing may be thrown through it.
struct RedirectHandlers {
  static UsbRedirect& self(void* context) { return *static_cast<UsbRedirect*>(context); }

  static int read(void* context, std::uint8_t* data, int count) {
    const auto bytes =
        static_cast<int>(recv(self(context).socket.ours(), data, count, MSG_DONTWAIT));
    return bytes > 0 ? bytes : bytes < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
  }

  // QEMU may be waiting for a card's answer, and not reading.
  static int write(void* context, std::uint8_t* data, int count) {
    const auto bytes = static_cast<int>(
        send(self(context).socket.ours(), data, count, MSG_DONTWAIT | MSG_NOSIGNAL));
    return bytes >= 0 ? bytes : errno == EAGAIN || errno == EINTR ? 0 : -1;
  }

  static void configuration(void* context, std::uint64_t id, const usb::Request& request) {
    usbredirparser* const parser = self(context).parser_.get();
    const bool asks = request.request == kGetConfiguration;
    self(context).request(id, request, asks, {}, [=](std::uint8_t status, UsbTransfer& transfer) {
      usb_redir_configuration_status_header answer{
          status, asks ? first_byte(transfer) : static_cast<std::uint8_t>(request.value)};
      usbredirparser_send_configuration_status(parser, id, &answer);
    });
  }

  static void alternative(void* context, std::uint64_t id, const usb::Request& request) {
    usbredirparser* const parser = self(context).parser_.get();
    const bool asks = request.request == kGetInterface;
    self(context).request(id, request, asks, {}, [=](std::uint8_t status, UsbTransfer& transfer) {
      usb_redir_alt_setting_status_header answer{
          status, static_cast<std::uint8_t>(request.index),
          asks ? first_byte(transfer) : static_cast<std::uint8_t>(request.value)};
      usbredirparser_send_alt_setting_status(parser, id, &answer);
    });
  }

  static void control(void* context, std::uint64_t id, usb_redir_control_packet_header* header,
                      std::uint8_t* data, int bytes) {
    usbredirparser* const parser = self(context).parser_.get();
    self(context).has_host_ = true;
    self(context).request(
        id, {header->requesttype, header->request, header->value, header->index}, header->length,
        {data, static_cast<std::size_t>(bytes)},
        [parser, id, answer = *header](std::uint8_t status, UsbTransfer& transfer) mutable {
          answer.status = status;
          answer.length = static_cast<std::uint16_t>(transfer.moved());
          usbredirparser_send_control_packet(parser, id, &answer, data_of(transfer),
                                             static_cast<int>(transfer.received.size()));
        });
    usbredirparser_free_packet_data(parser, data);
  }

  // QEMU knows that the only bulk endpoint is an input.
  static void bulk(void* context, std::uint64_t id, usb_redir_bulk_packet_header* header,
                   std::uint8_t* data, int /*bytes*/) {
    usbredirparser* const parser = self(context).parser_.get();
    const std::size_t length = std::size_t{header->length_high} << 16 | header->length;
    self(context).bulk_.push_back(
        {id, UsbTransfer::bulk_in(kUsbAddress, header->endpoint, length),
         [parser, id, answer = *header](std::uint8_t status, UsbTransfer& transfer) mutable {
           answer.status = status;
           answer.length = static_cast<std::uint16_t>(transfer.moved());
           answer.length_high = static_cast<std::uint16_t>(transfer.moved() >> 16);
           usbredirparser_send_bulk_packet(parser, id, &answer, data_of(transfer),
                                           static_cast<int>(transfer.moved()));
         }});
    usbredirparser_free_packet_data(parser, data);
  }

  static void install(usbredirparser& parser) {
    parser.log_func = [](void*, int, const char*) {};
    parser.read_func = read;
    parser.write_func = write;
    parser.control_packet_func = control;
    parser.bulk_packet_func = bulk;
    parser.reset_func = [](void* context) { self(context).reset_wanted_ = true; };
    parser.cancel_data_packet_func = [](void* context, std::uint64_t id) {
      self(context).cancel(id);
    };
    parser.set_configuration_func = [](void* context, std::uint64_t id, auto* header) {
      configuration(context, id, {USB_RECIP_DEVICE, kSetConfiguration, header->configuration});
    };
    parser.get_configuration_func = [](void* context, std::uint64_t id) {
      configuration(context, id, {USB_DIR_IN, kGetConfiguration});
    };
    parser.set_alt_setting_func = [](void* context, std::uint64_t id, auto* header) {
      alternative(context, id,
                  {USB_RECIP_INTERFACE, kSetInterface, header->alt, header->interface});
    };
    parser.get_alt_setting_func = [](void* context, std::uint64_t id, auto* header) {
      alternative(context, id,
                  {USB_DIR_IN | USB_RECIP_INTERFACE, kGetInterface, 0, header->interface});
    };
  }
};

UsbRedirect::UsbRedirect(ControllerModel& device)
    : device_(device), parser_(usbredirparser_create(), usbredirparser_destroy) {
  if (!parser_) throw std::bad_alloc();
  parser_->priv = this;
  RedirectHandlers::install(*parser_);
  std::array<std::uint32_t, USB_REDIR_CAPS_SIZE> capabilities{};
  // QEMU needs the last three for a device on xHCI.
  for (const int capability :
       {usb_redir_cap_connect_device_version, usb_redir_cap_ep_info_max_packet_size,
        usb_redir_cap_64bits_ids, usb_redir_cap_32bits_bulk_length}) {
    usbredirparser_caps_set_cap(capabilities.data(), capability);
  }
  usbredirparser_init(parser_.get(), "ibscope", capabilities.data(), capabilities.size(),
                      usbredirparser_fl_usb_host);
}

void UsbRedirect::receive() {
  if (usbredirparser_do_read(parser_.get()) == usbredirparser_read_io_error) throw QemuGone{};
}

bool UsbRedirect::wants_to_send() const {
  return usbredirparser_has_data_to_write(parser_.get()) != 0;
}

void UsbRedirect::request(std::uint64_t id, const usb::Request& request, std::uint16_t length,
                          Bytes data, Done done) {
  control_.push_back(
      {id, UsbTransfer::control(kUsbAddress, request, length, data), std::move(done)});
}

void UsbRedirect::cancel(std::uint64_t id) {
  for (std::deque<Job>* queue : {&control_, &bulk_}) {
    const auto job = std::ranges::find(*queue, id, &Job::id);
    if (job == queue->end()) continue;
    job->done(usb_redir_cancelled, job->transfer);
    queue->erase(job);
  }
}

void UsbRedirect::reset_bus() {
  device_.reset_usb();
  settled_cycle_ = device_.cycles() + kSettleCycles;
  std::erase_if(control_, [](const Job& job) { return job.is_addressing; });
  control_.push_front({kOwnRequest, UsbTransfer::control(0, {0, kSetAddress, kUsbAddress}, 0),
                       [this](auto, auto&) { settled_cycle_ = device_.cycles() + kSettleCycles; },
                       true});
}

void UsbRedirect::read_descriptors() {
  const auto read = [this](unsigned type, Done done) {
    request(kOwnRequest, {USB_DIR_IN, kGetDescriptor, static_cast<std::uint16_t>(type << 8)},
            kLongestDescriptor, {}, std::move(done));
  };
  read(USB_DT_DEVICE, [this, read](auto, UsbTransfer& device) {
    read(USB_DT_CONFIG, [this, bytes = device.received](auto, UsbTransfer& configuration) {
      announce(bytes, configuration.received);
    });
  });
}

void UsbRedirect::announce(Bytes device, Bytes configuration) {
  if (device.size() != USB_DT_DEVICE_SIZE) return;
  const auto facts = load_little<usb_device_descriptor>(device.data());
  usb_redir_interface_info_header interfaces{};
  usb_redir_ep_info_header endpoints{};
  std::ranges::fill(endpoints.type, usb_redir_type_invalid);
  const auto add_endpoint = [&](unsigned address, unsigned type, std::uint16_t packet_bytes) {
    const unsigned index = (address & USB_DIR_IN) >> 3 | (address & USB_ENDPOINT_NUMBER_MASK);
    endpoints.type[index] = static_cast<std::uint8_t>(type);
    endpoints.max_packet_size[index] = packet_bytes;
  };
  add_endpoint(0, usb_redir_type_control, facts.bMaxPacketSize0);
  add_endpoint(USB_DIR_IN, usb_redir_type_control, facts.bMaxPacketSize0);

  for (Bytes rest = configuration; rest.size() >= 2 && rest[0] >= 2 && rest[0] <= rest.size();
       rest = rest.subspan(rest[0])) {
    if (rest[1] == USB_DT_INTERFACE && rest[0] == USB_DT_INTERFACE_SIZE) {
      const auto interface = load_little<usb_interface_descriptor>(rest.data());
      const std::uint32_t i = interfaces.interface_count++;
      interfaces.interface[i] = interface.bInterfaceNumber;
      interfaces.interface_class[i] = interface.bInterfaceClass;
      interfaces.interface_subclass[i] = interface.bInterfaceSubClass;
      interfaces.interface_protocol[i] = interface.bInterfaceProtocol;
    } else if (rest[1] == USB_DT_ENDPOINT && rest[0] == USB_DT_ENDPOINT_SIZE &&
               (rest[2] & USB_DIR_IN) != 0 && rest[3] == USB_ENDPOINT_XFER_BULK) {
      add_endpoint(rest[2], usb_redir_type_bulk, load_little<std::uint16_t>(&rest[4]));
    }
  }
  usb_redir_device_connect_header connect{
      static_cast<std::uint8_t>(device_.is_at_full_speed() ? usb_redir_speed_full
                                                           : usb_redir_speed_high),
      facts.bDeviceClass,
      facts.bDeviceSubClass,
      facts.bDeviceProtocol,
      facts.idVendor,
      facts.idProduct,
      facts.bcdDevice};
  usbredirparser_send_interface_info(parser_.get(), &interfaces);
  usbredirparser_send_ep_info(parser_.get(), &endpoints);
  usbredirparser_send_device_connect(parser_.get(), &connect);
  announced_ = true;
}

void UsbRedirect::advance(std::deque<Job>& queue) {
  while (!queue.empty() && (device_.idle() || device_.cycles() >= settled_cycle_)) {
    const Result result =
        attachment_ != 0 ? queue.front().transfer.advance(device_) : Result::kNoAnswer;
    if (result == Result::kPending) return;
    Job job = std::move(queue.front());
    queue.pop_front();
    job.done(status_of(result), job.transfer);
  }
}

void UsbRedirect::advance() {
  const bool is_ready = plugged_ && usbredirparser_have_peer_caps(parser_.get()) != 0;
  const std::uint64_t now = is_ready ? device_.usb_attachment() : 0;
  if (std::exchange(attachment_, now) != now) {
    control_.clear();
    bulk_.clear();
    if (std::exchange(announced_, false)) usbredirparser_send_device_disconnect(parser_.get());
    reset_wanted_ = now != 0;
    if (now != 0) read_descriptors();
  }
  if (std::exchange(reset_wanted_, false) && now != 0) reset_bus();
  advance(control_);
  advance(bulk_);
  if (wants_to_send() && usbredirparser_do_write(parser_.get()) != 0) throw QemuGone{};
}

}  // namespace ibscope::sim
