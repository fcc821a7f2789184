#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ibscope/update/controller.hpp"

namespace ibscope::update {

using Progress = std::function<void(const Image& image, std::size_t bytes_sent)>;

// What becomes of a waiting image that the new ones do not replace.
enum class Waiting : std::uint8_t { kStays, kIsDropped };

// Has the device judge the images, and changes nothing. They are one key, or at most one of each
// other kind. Throws InputError with the reason why they would be refused.
void check_images(Controller& controller, std::span<const Image> images,
                  Waiting waiting = Waiting::kStays);
// Checks them, and sends them. A key holds at once; the others get their trial at the next start.
void install(Controller& controller, std::span<const Image> images, const Progress& progress = {},
             Waiting waiting = Waiting::kStays);

// Gives the images of before the last update a trial at the next start, or says why it cannot.
std::string roll_back(Controller& controller, bool only_check);
// Takes back the images that wait for their trial, or says why it cannot.
std::string drop_waiting(Controller& controller, bool only_check);

// Why a device refuses an image.
std::string reason_for(ibscope_outcome outcome, const State& state,
                       const ibscope_image_header* header = nullptr);

struct Choice {
  std::vector<Image> images;  // None if the device has the best already
  Waiting waiting = Waiting::kStays;
  bool needs_restart = false;        // Even without images: the best is there, but does not run
  std::vector<std::string> skipped;  // For each image that cannot be used, why not
};

// The files of a folder that start as images, in order of name. Throws InputError.
std::vector<std::string> image_files(const std::string& folder);

// Why an image is not to be chosen, or nothing.
using Objection = std::function<std::string(const Image&)>;

// The newest pair that fits the device, itself and this library. Throws InputError without one,
// or if the folder has images and none of them can be used.
Choice choose_images(const State& state, const std::string& folder, const Objection& more = {});

}  // namespace ibscope::update
