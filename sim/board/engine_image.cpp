#include "board/engine_image.hpp"

#include <fmt/core.h>
#include <ibscope/soc.h>

#include <algorithm>

#include "front_end.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/update/bitstream.hpp"
#include "ibscope/update/image.hpp"

namespace ibscope::sim {
namespace {

// Its second line may be "version 1.2.3".
std::optional<std::uint32_t> stand_in_version(std::string_view text) {
  constexpr std::string_view kWord = "version ";
  text.remove_prefix(text.find('\n') + 1);
  if (!text.starts_with(kWord)) return std::nullopt;
  return update::parse_version(text.substr(0, text.find('\n')).substr(kWord.size()));
}

std::optional<EngineImage> as_stand_in(std::string_view text) {
  for (std::size_t build = 0; build < kBuildImages.size(); ++build) {
    if (text.starts_with(kBuildImages[build]))
      return EngineImage{.build = static_cast<Build>(build), .is_general = true};
  }
  for (const FrontEnd* const one : front_ends()) {
    if (one->has_own_image && text.starts_with(image_for(*one)))
      return EngineImage{Build::kFull, one->protocol};
  }
  return std::nullopt;
}

}  // namespace

std::string image_for(const FrontEnd& front_end) {
  if (!front_end.has_own_image) return std::string(kBuildImages.front());
  return fmt::format("ibscope-sim {}\n", protocol::front_end(front_end.protocol).name);
}

EngineImage EngineImage::of(Bytes payload) {
  constexpr std::size_t kLongestLines = 256;
  std::string lines(text_of_bytes(payload).substr(0, kLongestLines));
  std::erase(lines, '\r');
  if (auto image = as_stand_in(lines)) {
    image->version = stand_in_version(lines);
    return *image;
  }
  const std::uint32_t user_code = update::check_bitstream(payload);
  EngineImage image{.user_code = user_code};
  const auto identity = update::identity_in(user_code);
  if (!identity || std::ranges::count(front_ends(), identity->protocol, &FrontEnd::protocol) == 0)
    return image;
  image.protocol = identity->protocol;
  image.version = identity->version;
  if (identity->build == SOC_ENGINE_BUILD_FULL) image.build = Build::kFull;
  if (identity->build == SOC_ENGINE_BUILD_SMALL) image.build = Build::kSmall;
  return image;
}

EngineImage EngineImage::if_known(Bytes payload) {
  try {
    return of(payload);
  } catch (const InputError&) {
    return {};
  }
}

bool EngineImage::may_tap(hw::Protocol wanted) const {
  return is_general ? !front_end(wanted).has_own_image : protocol.value_or(wanted) == wanted;
}

}  // namespace ibscope::sim
