#include "ibscope/update/image.hpp"

#include <fmt/core.h>
#include <sodium.h>
#include <zlib.h>

#include <algorithm>
#include <charconv>

#include "ibscope/error.hpp"
#include "ibscope/hw.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::update {
namespace {

using Header = ibscope_image_header;
constexpr std::size_t kSignedBytes = offsetof(Header, signature);

// DFU 1.1, appendix B.
struct DfuSuffix {
  std::uint16_t device = 0xFFFF;
  std::uint16_t product = hw::kUsbProduct;
  std::uint16_t vendor = hw::kUsbVendor;
  std::uint16_t dfu_version = 0x0100;
  std::array<char, 4> signature_and_length{'U', 'F', 'D', 16};
  std::uint32_t crc = 0;
};

bool is_dfu_suffix(Bytes bytes) {
  return bytes.size() == sizeof(DfuSuffix) &&
         load_little<DfuSuffix>(bytes.data()).signature_and_length ==
             DfuSuffix{}.signature_and_length;
}

std::array<std::uint8_t, IBSCOPE_DIGEST_BYTES> sha256(Bytes bytes) {
  std::array<std::uint8_t, IBSCOPE_DIGEST_BYTES> digest{};
  crypto_hash_sha256(digest.data(), bytes.data(), bytes.size());
  return digest;
}

// Empty if it is whole. Whose signature it has is for the device to judge.
std::string fault_of(const Image& image) {
  if (!starts_as_image(image.bytes))
    return "this is no update image; 'ibscope update pack' makes one";
  if (image.bytes.size() < sizeof(Header))
    return fmt::format("the image is cut off at byte {}, within its header", image.bytes.size());
  const Header header = image.header();
  if (header.format != IBSCOPE_IMAGE_FORMAT)
    return fmt::format("the image has format {}, which needs a newer ibscope", header.format);
  if (image.is_signed() &&
      !has_signed(image.signer(), image.signed_part(), load_little<Signature>(header.signature))) {
    return "the image was altered: its header does not fit its signature";
  }
  if (header.kind >= kKindNames.size())
    return fmt::format("the image is of kind {}, which needs a newer ibscope", header.kind);
  const Bytes rest = image.payload();
  if (rest.size() < header.payload_bytes) {
    return fmt::format("the image is cut off at byte {} of {}", image.bytes.size(),
                       sizeof header + header.payload_bytes);
  }
  if (!std::ranges::equal(sha256(rest.first(header.payload_bytes)), header.payload_sha256))
    return "the image was altered: its payload does not fit the digest in its header";
  if (header.kind == IBSCOPE_IMAGE_KEY && header.payload_bytes != IBSCOPE_KEY_BYTES)
    return "the image's payload is no key";
  const Bytes tail = rest.subspan(header.payload_bytes);
  if (tail.empty() || is_dfu_suffix(tail)) return {};
  return fmt::format("the image is cut off or altered: the {} bytes after it are no DFU suffix",
                     tail.size());
}

}  // namespace

bool starts_as_image(Bytes bytes) {
  return bytes.size() >= 4 && load_little<std::uint32_t>(bytes.data()) == IBSCOPE_IMAGE_MAGIC;
}

Image Image::pack(unsigned kind, std::uint32_t board, const Facts& facts, Bytes payload,
                  const SecretKey* key) {
  if (payload.empty()) throw InputError("the payload is empty");
  if (payload.size() > kMostPayloadBytes.at(kind)) {
    throw InputError(fmt::format("a {} has at most {} bytes, and the payload has {}",
                                 kKindTitles[kind], kMostPayloadBytes[kind], payload.size()));
  }
  Header header{.magic = IBSCOPE_IMAGE_MAGIC,
                .format = IBSCOPE_IMAGE_FORMAT,
                .kind = static_cast<std::uint16_t>(kind),
                .board = board,
                .payload_bytes = static_cast<std::uint32_t>(payload.size()),
                .facts = facts};
  std::ranges::copy(sha256(payload), header.payload_sha256);
  Image image{.bytes = std::vector<std::uint8_t>(sizeof header + payload.size())};
  std::ranges::copy(payload, std::ranges::copy(bytes_of(header), image.bytes.begin()).out);
  if (key != nullptr) {
    image.set_signer(key->public_key());
    image.set_signature(key->sign(image.signed_part()));
  }
  return image;
}

void Image::set_signer(const PublicKey& key) {
  store_little(&bytes[offsetof(Header, signer)], key);
}
Bytes Image::signed_part() const { return Bytes(bytes).first(kSignedBytes); }
void Image::set_signature(const Signature& signature) {
  store_little(&bytes[kSignedBytes], signature);
}

Image Image::load(const std::string& path) {
  const std::string file =
      read_file(path, sizeof(Header) + IBSCOPE_MOST_BUSENGINE_BYTES + sizeof(DfuSuffix));
  Image image{path, {file.begin(), file.end()}};
  if (const std::string fault = fault_of(image); !fault.empty())
    throw InputError(fmt::format("{}: {}", printable(path), fault));
  image.bytes.resize(sizeof(Header) + image.header().payload_bytes);
  return image;
}

bool Image::is_signed() const {
  const Header fields = header();
  return sodium_is_zero(fields.signer, sizeof fields.signer) == 0;
}

std::string Image::title() const {
  return header().kind == IBSCOPE_IMAGE_KEY ? "key " + key_name(payload())
                                            : title_of(header().kind, header().facts);
}

void Image::save(const std::string& to) const {
  trace::OutputFile file(to, trace::FileKind::kImage);
  const auto room = file.append(bytes.size() + sizeof(DfuSuffix));
  std::ranges::copy(bytes, room.begin());
  store_little(&room[bytes.size()], DfuSuffix{});
  const std::size_t covered = room.size() - sizeof(DfuSuffix::crc);
  store_little(&room[covered], ~static_cast<std::uint32_t>(crc32_z(0, room.data(), covered)));
  file.commit();
}

std::string sha256_text(Bytes bytes) { return to_hex(sha256(bytes)); }

std::optional<std::uint32_t> version_in_firmware(Bytes payload) {
  if (payload.size() < IBSCOPE_LABEL_OFFSET + sizeof(ibscope_firmware_label)) return std::nullopt;
  const auto label = load_little<ibscope_firmware_label>(&payload[IBSCOPE_LABEL_OFFSET]);
  return label.magic == IBSCOPE_LABEL_MAGIC ? std::optional(label.version) : std::nullopt;
}

std::uint32_t parse_version(std::string_view text) {
  constexpr std::array<std::uint32_t, 3> kMost{0xFF, 0xFF, 0xFFFF};
  const std::string lower = lower_case(trim(text));
  const auto parts = split(std::string_view(lower).substr(lower.starts_with('v') ? 1 : 0), '.');
  std::array<std::uint32_t, 3> numbers{};
  bool good = !parts.empty() && parts.size() <= numbers.size();
  for (std::size_t i = 0; good && i < parts.size(); ++i) {
    const auto [end, error] = std::from_chars(parts[i].begin(), parts[i].end(), numbers[i]);
    good = error == std::errc{} && end == parts[i].end() && numbers[i] <= kMost[i];
  }
  if (!good) throw InputError(in_quotes(text) + " is not a version from 0.0.0 to 255.255.65535");
  return numbers[0] << 24 | numbers[1] << 16 | numbers[2];
}

std::string format_version(std::uint32_t version) {
  return fmt::format("{}.{}.{}", version >> 24, version >> 16 & 0xFF, version & 0xFFFF);
}

std::string title_of(unsigned kind, const Facts& facts) {
  return fmt::format("{} {}", kKindTitles.at(kind), format_version(facts.version));
}

Facts release_facts(unsigned kind) {
  return {parse_version(IBSCOPE_VERSION), kInterfaces.at(kind), kInterfaces.at(kind ^ 1), 0};
}

}  // namespace ibscope::update
