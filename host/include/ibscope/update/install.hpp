#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ibscope/update/controller.hpp"

namespace ibscope::update {

using Progress = std::function<void(const Image& image, std::size_t bytes_sent)>;

// Has the device judge the images, and changes nothing. They are one key, or at most one of each
// other kind. Throws InputError with the reason why they would be refused.
void check_images(Controller& controller, std::span<const Image> images);
// Checks them, and sends them. A key holds at once; the others get their trial at the next start.
void install(Controller& controller, std::span<const Image> images, const Progress& progress = {});

// Gives the images of before the last update a trial at the next start, or says why it cannot.
std::string roll_back(Controller& controller, bool only_check);

// Why a device refuses an image.
std::string reason_for(ibscope_outcome outcome, const State& state,
                       const ibscope_image_header* header = nullptr);

struct Choice {
  std::vector<Image> images;         // None if what runs is the best
  std::vector<std::string> skipped;  // For each image that cannot be used, why not
};

// The newest pair that fits the device, itself and this library. Throws InputError without one.
Choice choose_images(const State& state, const std::string& folder);

}  // namespace ibscope::update
