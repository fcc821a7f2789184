#pragma once

#include <string>
#include <vector>

#include "analysis/json.hpp"
#include "updates/signer.hpp"

// A release is a folder of signed images and other files, with a signed manifest that lists them.
// docs/guide/releases.md has the format. All that is wrong with one throws InputError.
namespace ibscope::updates {

inline constexpr std::string_view kManifestName = "ibscope-manifest.json";

class Release {
 public:
  // Of these files, under their own names. Their images must be unsigned, or signed by `signer`.
  static Release of_files(const std::vector<std::string>& paths, Signer& signer);
  // Checks the manifest's signature, and that the folder's images are exactly those that it lists.
  static Release load(const std::string& folder);
  static bool is_in(const std::string& folder);

  // Checks that the maker has signed the manifest and each image, and that no other file differs.
  void check_maker(const update::PublicKey& maker) const;
  // What else the folder has. The maker has not signed it, and save() leaves it out.
  [[nodiscard]] std::vector<std::string> unlisted_files() const;
  // The manifest stays the maker's, since nothing in it depends on who has signed the images.
  void sign_images(Signer& signer);
  // With a cabinet for each firmware.
  void save(NewFolder& folder) const;

  struct Member {
    std::string name;
    std::string path;
    std::optional<update::Image> image;
    std::string sha256;  // Of any other file
  };
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

 private:
  [[nodiscard]] std::string manifest_text() const;

  std::vector<Member> members_;
  std::string manifest_;
  std::string manifest_path_;
  update::PublicKey maker_{};
  update::Signature signature_{};
};

// The fields of an image's header, which stay the same whoever signs it.
analysis::Json facts_json(const update::Facts& facts);
analysis::Json contents_json(const update::Image& image);

// These throw InputError, which names the image's file.
void require_signer(const update::Image& image, const update::PublicKey& maker);
// For a bitstream that the board's FPGA would not take.
void require_loadable(const update::Image& image);

}  // namespace ibscope::updates
