#pragma once

#include <ibscope/image.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibscope/update/keys.hpp"

// Update images and their files. See docs/guide/updates.md.
namespace ibscope::update {

inline constexpr std::array<std::string_view, 3> kKindNames{"firmware", "busengine", "key"};
inline constexpr std::array<std::string_view, 3> kKindTitles{"firmware", "BusEngine", "key"};
inline constexpr std::array<std::uint32_t, 3> kMostPayloadBytes{
    IBSCOPE_MOST_FIRMWARE_BYTES, IBSCOPE_MOST_BUSENGINE_BYTES, IBSCOPE_KEY_BYTES};
// What this library needs of each kind, and what the images of its release provide.
inline constexpr std::array<std::uint32_t, IBSCOPE_SLOTTED_KINDS> kInterfaces{
    IBSCOPE_FIRMWARE_INTERFACE, IBSCOPE_BUSENGINE_INTERFACE};

using Facts = ibscope_image_facts;

struct Image {
  // Unsigned without a key. Throws InputError for a payload of a wrong size.
  static Image pack(unsigned kind, std::uint32_t board, const Facts& facts, Bytes payload,
                    const SecretKey* key);
  // Throws InputError for a file that is no image, is cut off, or has been altered.
  static Image load(const std::string& path);

  [[nodiscard]] ibscope_image_header header() const {
    return load_little<ibscope_image_header>(bytes.data());
  }
  [[nodiscard]] Bytes payload() const { return Bytes(bytes).subspan(sizeof(ibscope_image_header)); }
  [[nodiscard]] bool is_signed() const;
  [[nodiscard]] PublicKey signer() const { return load_little<PublicKey>(header().signer); }
  // To sign it: name the signer, have signed_part() signed, and put the signature in.
  void set_signer(const PublicKey& key);
  [[nodiscard]] Bytes signed_part() const;
  void set_signature(const Signature& signature);
  // Such as "firmware 1.2.0".
  [[nodiscard]] std::string title() const;
  // With the suffix that DFU programs look for.
  void save(const std::string& to) const;

  std::string path;
  std::vector<std::uint8_t> bytes;  // Header and payload, as a device takes them
};

bool starts_as_image(Bytes bytes);

std::string sha256_text(Bytes bytes);

// The version that a firmware's program was built with, if it says.
std::optional<std::uint32_t> version_in_firmware(Bytes payload);
std::uint32_t parse_version(std::string_view text);  // 1.2.3, v1.2
std::string format_version(std::uint32_t version);
std::string title_of(unsigned kind, const Facts& facts);
// Of the images that are released with this library.
Facts release_facts(unsigned kind);

}  // namespace ibscope::update
