#include "update_files.hpp"

#include <filesystem>
#include <memory>
#include <optional>

#include "ibscope/trace/output_file.hpp"
#include "ibscope/units.hpp"
#include "link_flags.hpp"

namespace ibscope::cli {
namespace {

using update::Image;

int keygen(const std::string& path, bool dry_run) {
  if (path.empty() || path.ends_with(".pub"))
    throw InputError("name the secret key's file, such as owner.key");
  const std::string public_path =
      (path.ends_with(".key") ? path.substr(0, path.rfind('.')) : path) + ".pub";
  for (const std::string& file : {path, public_path}) {
    if (std::error_code unknown; std::filesystem::exists(file, unknown))
      throw InputError(printable(file) + ": it exists, and no key is replaced");
  }
  if (dry_run) {
    fmt::print("Would write {} and {}\n", printable(path), printable(public_path));
    return kDone;
  }
  const auto key = update::SecretKey::generate();
  key.save(path, public_path);
  fmt::print("Key {}: {} is secret, and {} is public\n", update::key_name(key.public_key()),
             printable(path), printable(public_path));
  return kDone;
}

struct PackOptions {
  unsigned kind = 0;
  std::string payload;
  std::string output;
  std::string key;
  bool is_unsigned = false;
  bool dry_run = false;
  std::uint32_t board = IBSCOPE_FIRST_BOARD;
  std::optional<std::uint32_t> version, provides, needs, security_counter;
};

std::string payload_of(const PackOptions& options) {
  if (options.kind == IBSCOPE_IMAGE_KEY) {
    const update::PublicKey key = update::load_public_key(options.payload);
    return {key.begin(), key.end()};
  }
  std::string payload = read_file(options.payload, update::kMostPayloadBytes[options.kind]);
  const char* const fault =
      payload.empty()                                   ? "it is empty"
      : update::starts_as_image(bytes_of_text(payload)) ? "this is an image already"
      : payload.starts_with("\177ELF")
          ? "this is an ELF file; give the raw binary (objcopy -O binary)"
      : update::holds_key(payload) ? "this is a public or secret key; 'pack key' takes those"
                                   : nullptr;
  if (fault != nullptr) throw InputError(fmt::format("{}: {}", printable(options.payload), fault));
  return payload;
}

update::Facts facts_of(const PackOptions& options) {
  if (options.kind == IBSCOPE_IMAGE_KEY) {
    if (options.version || options.provides || options.needs || options.security_counter)
      throw InputError("a key has no version, interface or security counter");
    return {};
  }
  if (!options.version) throw InputError("give the image a --version, such as 1.2.0");
  const update::Facts usual = update::release_facts(options.kind);
  return {*options.version, options.provides.value_or(usual.provides),
          options.needs.value_or(usual.needs), options.security_counter.value_or(0)};
}

int pack(const PackOptions& options) {
  if (options.key.empty() != options.is_unsigned)
    throw InputError("give either --key FILE or --unsigned");
  std::optional<update::SecretKey> key;
  if (!options.is_unsigned) key = update::SecretKey::load(options.key);
  const Image image = Image::pack(options.kind, options.board, facts_of(options),
                                  bytes_of_text(payload_of(options)), key ? &*key : nullptr);
  if (options.dry_run) {
    // It is refused as the real one would be, and never appears.
    const trace::OutputFile trial(options.output, trace::FileKind::kImage);
  } else {
    image.save(options.output);
  }
  fmt::print(trace::names_stdout(options.output) ? stderr : stdout, "{}{}: {}, {}\n",
             options.dry_run ? "Would write " : "", printable(options.output), image.title(),
             key ? "signed by " + update::key_name(key->public_key()) : "unsigned");
  return kDone;
}

void add_pack(Command& parent) {
  const auto options = std::make_shared<PackOptions>();
  const auto number = [](auto& target) -> Command::Setter {
    return [&target](const auto& text) {
      target = static_cast<std::uint32_t>(parse_between(text, 0, UINT32_MAX));
    };
  };
  parent.subcommand("pack", "Make a signed image")
      .required("KIND", "", "firmware, busengine or key",
                [options](const auto& text) {
                  options->kind = static_cast<unsigned>(parse_choice(text, update::kKindNames));
                })
      .required("PAYLOAD", "", "A raw binary, a bitstream, or the new public key",
                store(options->payload))
      .required("-o,--output", "IMAGE", "The file to write", store(options->output))
      .option("--key", "FILE", "The secret key that signs", store(options->key))
      .flag("--unsigned", "Sign with none; no device takes such an image", options->is_unsigned)
      .option("--version", "X.Y.Z", "The image's version",
              [options](const auto& text) { options->version = update::parse_version(text); })
      .option("--board", "N", "The board that it is for (default 1)", number(options->board))
      .option("--provides", "N", "Its interface version (default: this release's)",
              number(options->provides))
      .option("--needs", "N", "The least interface version of the other kind (the same default)",
              number(options->needs))
      .option("--security-counter", "N",
              "Once it is confirmed, images with a lower one are shut out for good (default 0)",
              number(options->security_counter))
      .flag("--dry-run", "Write nothing", options->dry_run)
      .runs([options] { return pack(*options); });
}

struct InspectOptions {
  std::string image;
  std::string key;
  bool json = false;
};

void print_image(const Image& image) {
  const ibscope_image_header header = image.header();
  const auto line = [](std::string_view name, const auto& value) {
    fmt::print("{:<18}{}\n", name, value);
  };
  line("Image", image.title());
  line("Board", header.board);
  if (header.kind != IBSCOPE_IMAGE_KEY) {
    line("Interface", header.facts.provides);
    line("Needs", fmt::format("{} interface {} or later", update::kKindTitles[header.kind ^ 1U],
                              header.facts.needs));
    line("Security counter", header.facts.security_counter);
  }
  line("Payload", format_size(header.payload_bytes));
  line("SHA-256", to_hex(header.payload_sha256));
  line("Signed by", image.is_signed() ? update::key_name(header.signer) : "nobody");
}

Json image_json(const Image& image) {
  const ibscope_image_header header = image.header();
  Json json{{"kind", update::kKindNames[header.kind]},
            {"format", header.format},
            {"board", header.board},
            {"payload_bytes", header.payload_bytes},
            {"payload_sha256", to_hex(header.payload_sha256)},
            {"signer", image.is_signed() ? Json(to_hex(header.signer)) : Json()}};
  json.update(header.kind == IBSCOPE_IMAGE_KEY ? Json{{"key", to_hex(image.payload())}}
                                               : facts_json(header.facts));
  return json;
}

int inspect(const InspectOptions& options) {
  const Image image = Image::load(options.image);
  const auto key =
      options.key.empty() ? std::nullopt : std::optional(update::load_public_key(options.key));
  options.json ? fmt::print("{}\n", dump(image_json(image))) : print_image(image);
  const ibscope_image_header header = image.header();
  if (!key || std::ranges::equal(*key, header.signer)) return kDone;
  report(fmt::format("{}: it is not signed by {}", printable(image.path), update::key_name(*key)));
  return kAnswerIsNo;
}

}  // namespace

Json facts_json(const update::Facts& facts) {
  return {{"version", update::format_version(facts.version)},
          {"provides", facts.provides},
          {"needs", facts.needs},
          {"security_counter", facts.security_counter}};
}

void add_update_file_commands(Command& parent) {
  const auto keys = std::make_shared<std::pair<std::string, bool>>();
  parent.subcommand("keygen", "Make an owner's key: NAME.key, and NAME.pub beside it")
      .required("FILE", "", "For the secret key", store(keys->first))
      .flag("--dry-run", "Write nothing", keys->second)
      .runs([keys] { return keygen(keys->first, keys->second); });
  add_pack(parent);
  const auto options = std::make_shared<InspectOptions>();
  parent.subcommand("inspect", "Check an image, and show its header")
      .required("IMAGE", "", "", store(options->image))
      .option("--key", "FILE", "Exit with 1 unless this key has signed it", store(options->key))
      .flag("--json", "Print one JSON object", options->json)
      .runs([options] { return inspect(*options); });
}

}  // namespace ibscope::cli
