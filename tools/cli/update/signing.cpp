#include "update/signing.hpp"

#include <filesystem>
#include <memory>

#include "ibscope/trace/output_file.hpp"
#include "updates/release.hpp"

namespace ibscope::cli {
namespace {

using updates::Release;
using updates::Signer;

void require_one_output(const SigningFlags& flags) {
  if (flags.output.empty() == flags.how.to_sign.empty())
    throw InputError("give either -o, or --to-sign for signing offline");
  if (flags.dry_run && !flags.how.to_sign.empty())
    throw InputError("give --dry-run or --to-sign, not both");
  if (flags.how.key.empty() && !(flags.how.to_sign + flags.how.signature).empty())
    throw InputError("give the signer's public key, with --key");
}

std::string signer_text(const update::Image& image) {
  return image.is_signed() ? "signed by " + update::key_name(image.signer()) : "unsigned";
}

// `make` gives the release, signed. A bad name for its folder is refused before any key is asked
// for.
int save_release(const SigningFlags& flags, const std::function<Release(Signer&)>& make) {
  require_one_output(flags);
  std::optional<updates::NewFolder> folder;
  if (!flags.output.empty()) folder.emplace(flags.output);
  Signer signer(flags.how, Signer::Scope::kRelease);
  const Release release = make(signer);
  signer.finish();
  if (!folder) {
    fmt::print(
        "Sign each NAME.tbs in {} with key {}, into NAME.sig; then run this again with --signature "
        "FOLDER\n",
        printable(flags.how.to_sign), update::key_name(signer.key()));
    return kDone;
  }
  if (!flags.dry_run) release.save(*folder);
  for (const Release::Member& member : release.members()) {
    fmt::print("{}{}: {}\n", flags.dry_run ? "Would write " : "",
               printable((std::filesystem::path(flags.output) / member.name).string()),
               member.image ? member.image->title() + ", " + signer_text(*member.image) : "a copy");
  }
  return kDone;
}

struct SignOptions {
  std::vector<std::string> inputs;
  std::string maker;
  SigningFlags signing;
};

void require_key(const SignOptions& options) {
  if (options.signing.how.key.empty()) throw InputError("give the key that signs, with --key");
}

int sign_for_owner(const SignOptions& options) {
  require_key(options);
  const std::string& input = options.inputs.front();
  const update::PublicKey maker =
      updates::public_key_of(options.maker, options.signing.how.passphrase);
  if (std::error_code unknown; std::filesystem::is_directory(input, unknown)) {
    Release release = Release::load(input);
    release.check_maker(maker);
    for (const std::string& path : release.unlisted_files())
      report(printable(path) + " is left out, since the maker's manifest does not list it");
    return save_release(options.signing, [&release](Signer& signer) {
      release.sign_images(signer);
      return release;
    });
  }
  const update::Image image = update::Image::load(input);
  if (image.header().kind == IBSCOPE_IMAGE_KEY) {
    throw InputError(printable(input) +
                     ": this is a key image, which would give your analyzers to the key in it; if "
                     "that is meant, use 'ibscope update pack key'");
  }
  updates::require_signer(image, maker);
  updates::require_loadable(image);
  sign_and_save(image, options.signing);
  return kDone;
}

int make_release(const SignOptions& options) {
  require_key(options);
  return save_release(options.signing, [&options](Signer& signer) {
    return Release::of_files(options.inputs, signer);
  });
}

}  // namespace

void SigningFlags::add_to(Command& command, const char* output_help) {
  command.option("-o,--output", "OUT", output_help, store(output))
      .option("--key", "KEY", "The key that signs: a file, or a pkcs11: URI", store(how.key))
      .option("--passphrase-file", "FILE",
              "Its first line is the key's passphrase or PIN (default: ask on a terminal)",
              store(how.passphrase.file))
      .option("--to-sign", "OUT", "Only write the bytes to sign offline; KEY may be public",
              store(how.to_sign))
      .option("--signature", "PATH", "Attach the signature of those bytes", store(how.signature))
      .flag("--dry-run", "Write nothing", dry_run);
}

void sign_and_save(update::Image image, const SigningFlags& flags) {
  require_one_output(flags);
  if (!flags.how.key.empty()) Signer(flags.how, Signer::Scope::kImage).sign("", image);
  if (flags.output.empty()) {
    fmt::print(trace::names_stdout(flags.how.to_sign) ? stderr : stdout,
               "Sign {} with key {}; then run this again with --signature FILE\n",
               printable(flags.how.to_sign), update::key_name(image.signer()));
    return;
  }
  if (flags.dry_run) {
    // It is refused as the real one would be, and never appears.
    const trace::OutputFile trial(flags.output, trace::FileKind::kImage);
  } else {
    image.save(flags.output);
  }
  fmt::print(trace::names_stdout(flags.output) ? stderr : stdout, "{}{}: {}, {}\n",
             flags.dry_run ? "Would write " : "", printable(flags.output), image.title(),
             signer_text(image));
}

void add_signing_commands(Command& parent) {
  const auto options = std::make_shared<SignOptions>();
  const auto add_input = [options](const auto& text) { options->inputs.push_back(text); };

  Command sign =
      parent.subcommand("sign", "Check the maker's signature, and sign for your own analyzers");
  sign.required("IMAGE", "", "An image, or the folder of a release", add_input)
      .required("--from", "MAKER.pub", "The maker's public key", store(options->maker));
  options->signing.add_to(sign, "The image or the folder to write");
  sign.runs([options] { return sign_for_owner(*options); });

  Command release =
      parent.subcommand("release", "Make a folder of signed images, with a manifest and cabinets");
  release.repeated("FILE", "", "Images, and other files that belong to the release", add_input);
  options->signing.add_to(release, "The folder to write");
  release.runs([options] { return make_release(*options); });
}

}  // namespace ibscope::cli
