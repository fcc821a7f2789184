#include "updates/release.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <filesystem>

#include "board/engine_image.hpp"
#include "ibscope/error.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/text.hpp"
#include "ibscope/update/bitstream.hpp"
#include "ibscope/update/install.hpp"
#include "updates/cabinet.hpp"
#include "updates/key_file.hpp"

namespace ibscope::updates {
namespace {

namespace fs = std::filesystem;
using analysis::Json;
using update::Image;

constexpr unsigned kManifestFormat = 1;
constexpr std::size_t kLongestManifest = 1 << 20;
constexpr std::size_t kLargestMember = std::size_t{1} << 30;
constexpr std::size_t kMostMembers = 200;

std::string signature_name() { return std::string(kManifestName) + ".sig"; }

std::string cabinet_name(const std::string& image_name) {
  return fs::path(image_name).replace_extension(".cab");
}

bool is_firmware(const Release::Member& member) {
  return member.image && member.image->header().kind == IBSCOPE_IMAGE_FIRMWARE;
}

[[noreturn]] void refuse(const std::string& path, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", printable(path), cause));
}

// Each name is that of a file in the folder itself, and of only one, whatever the file system.
void require_own_names(const std::vector<Release::Member>& members, const std::string& place) {
  if (members.size() > kMostMembers)
    refuse(place, fmt::format("a release has at most {} files", kMostMembers));
  std::vector<std::string> taken{std::string(kManifestName), signature_name()};
  const auto take = [&](const std::string& name) {
    if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos ||
        printable(name) != name)
      refuse(place, in_quotes(name) +
                        " is no name for a file of a release: it must be printable, with no slash "
                        "and no dot at its start");
    if (std::ranges::count(taken, lower_case(name)) != 0)
      refuse(place, "two files would have the name " + in_quotes(name));
    taken.push_back(lower_case(name));
  };
  for (const Release::Member& member : members) {
    take(member.name);
    if (is_firmware(member)) take(cabinet_name(member.name));
  }
}

// A key image names the next owner, so signing another's would give the analyzers away.
Image load_slotted_image(const std::string& path) {
  Image image = Image::load(path);
  if (image.header().kind == IBSCOPE_IMAGE_KEY) refuse(path, "a release has no key images");
  require_loadable(image);
  return image;
}

std::string checked_contents(const Release::Member& member) {
  std::string contents = read_file(member.path, kLargestMember);
  if (update::sha256_text(bytes_of_text(contents)) != member.sha256)
    refuse(member.path, "it does not have the digest that the manifest gives");
  return contents;
}

void require_as_listed(const Image& image, const Json& entry) {
  const Json actual = contents_json(image);
  for (const auto& [key, value] : actual.items()) {
    if (entry.value(key, Json()) != value) {
      refuse(image.path,
             fmt::format("its {} is {}, and the manifest says {}", key, analysis::dump(value),
                         analysis::dump(entry.value(key, Json()))));
    }
  }
}

bool fit_together(const Image& one, const Image& other) {
  const ibscope_image_header a = one.header();
  const ibscope_image_header b = other.header();
  return a.kind != b.kind && a.board == b.board && ibscope_images_fit(&a.facts, &b.facts) != 0;
}

}  // namespace

Json facts_json(const update::Facts& facts) {
  return {{"version", update::format_version(facts.version)},
          {"provides", facts.provides},
          {"needs", facts.needs},
          {"security_counter", facts.security_counter}};
}

Json contents_json(const Image& image) {
  const ibscope_image_header header = image.header();
  Json json{{"kind", update::kKindNames[header.kind]},
            {"format", header.format},
            {"board", header.board},
            {"payload_bytes", header.payload_bytes},
            {"payload_sha256", to_hex(header.payload_sha256)}};
  json.update(header.kind == IBSCOPE_IMAGE_KEY ? Json{{"key", to_hex(image.payload())}}
                                               : facts_json(header.facts));
  return json;
}

void require_signer(const Image& image, const update::PublicKey& maker) {
  if (image.signer() == maker) return;
  refuse(image.path, fmt::format("it is {}, and the maker's key is {}",
                                 image.is_signed() ? "signed by " + update::key_name(image.signer())
                                                   : "unsigned",
                                 update::key_name(maker)));
}

void require_loadable(const Image& image) {
  const ibscope_image_header header = image.header();
  if (header.kind != IBSCOPE_IMAGE_BUSENGINE || header.board != IBSCOPE_FIRST_BOARD ||
      !update::starts_as_bitstream(image.payload())) {
    return;
  }
  try {
    update::check_bitstream(image.payload());
  } catch (const InputError& error) {
    refuse(image.path, error.what());
  }
}

Release Release::of_files(const std::vector<std::string>& paths, Signer& signer) {
  Release release;
  for (const std::string& path : paths) {
    Member member{fs::path(path).filename(), path};
    const std::string contents = read_file(path, kLargestMember);
    if (update::starts_as_image(bytes_of_text(contents)) || lower_case(path).ends_with(".img")) {
      const Image& image = member.image.emplace(load_slotted_image(path));
      if (image.is_signed()) require_signer(image, signer.key());
    } else if (contents.empty()) {
      refuse(path, "it is empty");
    } else if (holds_secret_key(contents) || signer.has_passphrase_in(path)) {
      refuse(path, "this is a secret key or its passphrase, and a release is for publishing");
    } else {
      member.sha256 = update::sha256_text(bytes_of_text(contents));
    }
    release.members_.push_back(std::move(member));
  }
  if (std::ranges::none_of(release.members_,
                           [](const Member& one) { return one.image.has_value(); }))
    throw InputError("a release needs an image; 'ibscope update pack' makes one");
  require_own_names(release.members_, "the release");

  release.maker_ = signer.key();
  release.manifest_ = release.manifest_text();
  release.signature_ = signer.sign(std::string(kManifestName), bytes_of_text(release.manifest_));
  release.sign_images(signer);
  return release;
}

std::string Release::manifest_text() const {
  Json images = Json::array();
  Json files = Json::array();
  for (const Member& member : members_) {
    Json entry{{"file", member.name}};
    if (!member.image) {
      entry["sha256"] = member.sha256;
      files.push_back(entry);
      continue;
    }
    entry.update(contents_json(*member.image));
    if (is_firmware(member)) {
      entry["cabinet"] = cabinet_name(member.name);
    } else if (const auto tapped = sim::EngineImage::if_known(member.image->payload()).protocol) {
      entry["protocol"] = protocol::front_end(*tapped).name;
    }
    entry["compatible_with"] = Json::array();
    for (const Member& other : members_) {
      if (other.image && fit_together(*member.image, *other.image))
        entry["compatible_with"].push_back(other.name);
    }
    images.push_back(entry);
  }
  const Json manifest{
      {"format", kManifestFormat}, {"maker", to_hex(maker_)}, {"images", images}, {"files", files}};
  return manifest.dump(2) + "\n";
}

bool Release::is_in(const std::string& folder) {
  std::error_code unknown;
  return fs::exists(fs::path(folder) / kManifestName, unknown) ||
         fs::exists(fs::path(folder) / signature_name(), unknown);
}

Release Release::load(const std::string& folder) {
  Release release;
  const std::string path = release.manifest_path_ = fs::path(folder) / kManifestName;
  release.manifest_ = read_text_file(path, kLongestManifest);
  // A checkout or a transfer may have changed the line ends.
  std::erase(release.manifest_, '\r');
  const Json manifest = analysis::parse_object(release.manifest_);
  const std::uint64_t format = analysis::count_in(manifest, "format");
  if (format > kManifestFormat)
    refuse(path, fmt::format("it has format {}, which needs a newer ibscope", format));
  const std::string maker = analysis::text_in(manifest, "maker");
  if (format == 0 || maker.size() != 2 * release.maker_.size() ||
      sodium_hex2bin(release.maker_.data(), release.maker_.size(), maker.data(), maker.size(),
                     nullptr, nullptr, nullptr) != 0) {
    refuse(path, "this is no manifest, or it is damaged or cut off");
  }
  release.signature_ = load_signature(fs::path(folder) / signature_name());
  if (!update::has_signed(release.maker_, bytes_of_text(release.manifest_), release.signature_))
    refuse(path, "it was changed after it was signed, or the signature is another manifest's");

  const Json images = manifest.value("images", Json());
  for (const Json& list : {images, manifest.value("files", Json())}) {
    if (!list.is_array()) refuse(path, "it lacks its list of images or of files");
    for (const Json& entry : list) {
      const std::string name = analysis::text_in(entry, "file");
      release.members_.push_back(
          {name, fs::path(folder) / name, {}, analysis::text_in(entry, "sha256")});
    }
  }
  require_own_names(release.members_, path);
  for (std::size_t i = 0; i < images.size(); ++i) {
    Member& member = release.members_[i];
    if (std::error_code unknown; !fs::exists(member.path, unknown))
      refuse(member.path, "the manifest lists it, and it is missing");
    require_as_listed(member.image.emplace(load_slotted_image(member.path)), images[i]);
  }
  require_own_names(release.members_, path);
  for (const std::string& found : update::image_files(folder)) {
    const bool is_listed = std::ranges::count(release.members_, fs::path(found).filename().string(),
                                              &Member::name) != 0;
    if (!is_listed && Image::load(found).header().kind != IBSCOPE_IMAGE_KEY)
      refuse(found, "this image is not in the manifest; take it out of the release's folder");
  }
  return release;
}

void Release::check_maker(const update::PublicKey& maker) const {
  if (maker_ != maker) {
    refuse(manifest_path_, fmt::format("it is signed by {}, and the maker's key is {}",
                                       update::key_name(maker_), update::key_name(maker)));
  }
  for (const Member& member : members_) {
    if (member.image) {
      require_signer(*member.image, maker);
    } else {
      checked_contents(member);
    }
  }
}

std::vector<std::string> Release::unlisted_files() const {
  std::vector<std::string> found;
  std::error_code unknown;
  for (const auto& entry :
       fs::directory_iterator(fs::path(manifest_path_).parent_path(), unknown)) {
    const std::string name = entry.path().filename();
    const auto lists_it = [&name](const Member& member) {
      return name == member.name || (is_firmware(member) && name == cabinet_name(member.name));
    };
    if (name != kManifestName && name != signature_name() &&
        std::ranges::none_of(members_, lists_it))
      found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

void Release::sign_images(Signer& signer) {
  for (Member& member : members_) {
    if (member.image) signer.sign(member.name, *member.image);
  }
}

void Release::save(NewFolder& folder) const {
  for (const Member& member : members_) {
    if (!member.image) {
      folder.write(member.name, checked_contents(member));
      continue;
    }
    member.image->save(folder.path_of(member.name));
    if (is_firmware(member)) write_cabinet(*member.image, folder, cabinet_name(member.name));
  }
  folder.write(std::string(kManifestName), manifest_);
  folder.write(signature_name(), text_of_bytes(bytes_of(signature_)));
  folder.commit();
}

}  // namespace ibscope::updates
