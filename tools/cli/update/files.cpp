#include "update/files.hpp"

#include <filesystem>
#include <memory>
#include <optional>

#include "board/engine_image.hpp"
#include "ibscope/protocol/front_end.hpp"
#include "ibscope/trace/output_file.hpp"
#include "ibscope/units.hpp"
#include "json.hpp"
#include "update/signing.hpp"
#include "updates/key_file.hpp"
#include "updates/release.hpp"

namespace ibscope::cli {
namespace {

using update::Image;

struct KeygenOptions {
  std::string path;
  updates::Passphrase passphrase;
  bool no_passphrase = false;
  bool dry_run = false;
};

int keygen(const KeygenOptions& options) {
  const std::string& path = options.path;
  if (path.empty() || path.ends_with(".pub") || updates::is_token_uri(path))
    throw InputError("name the secret key's file, such as owner.key");
  if (options.no_passphrase && !options.passphrase.file.empty())
    throw InputError("give --passphrase-file or --no-passphrase, not both");
  const std::string public_path =
      (path.ends_with(".key") ? path.substr(0, path.rfind('.')) : path) + ".pub";
  for (const std::string& file : {path, public_path}) {
    if (std::error_code unknown; std::filesystem::exists(file, unknown))
      throw InputError(printable(file) + ": it exists, and no key is replaced");
  }
  if (options.dry_run) {
    fmt::print("Would write {} and {}\n", printable(path), printable(public_path));
    return kDone;
  }
  const auto passphrase = options.no_passphrase
                              ? std::nullopt
                              : options.passphrase.choose("a passphrase for " + printable(path));
  fmt::print("Key {}: {} is secret, and {} is public\n",
             update::key_name(updates::create_key(path, public_path, passphrase)), printable(path),
             printable(public_path));
  if (!passphrase && !options.no_passphrase)
    report(printable(path) +
           " is not encrypted, since there was no terminal to ask for a passphrase");
  return kDone;
}

struct PackOptions {
  unsigned kind = 0;
  std::string payload;
  SigningFlags signing;
  bool is_unsigned = false;
  std::uint32_t board = IBSCOPE_FIRST_BOARD;
  std::optional<std::uint32_t> version, provides, needs, security_counter;
};

std::string payload_of(const PackOptions& options) {
  if (options.kind == IBSCOPE_IMAGE_KEY) {
    const update::PublicKey key =
        updates::public_key_of(options.payload, options.signing.how.passphrase);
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

// Throws InputError for a BusEngine that the board could not load.
std::optional<std::uint32_t> own_version(const PackOptions& options, Bytes payload) {
  if (options.kind == IBSCOPE_IMAGE_FIRMWARE) {
    if (const auto engine = sim::EngineImage::if_known(payload); engine.build || engine.user_code)
      throw InputError(printable(options.payload) + ": this is a BusEngine, and no firmware");
    return update::version_in_firmware(payload);
  }
  if (options.board != IBSCOPE_FIRST_BOARD) {
    report(
        fmt::format("the payload is not checked, since board {}'s FPGA is unknown", options.board));
    return std::nullopt;
  }
  try {
    return sim::EngineImage::of(payload).version;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", printable(options.payload), error.what()));
  }
}

update::Facts facts_of(const PackOptions& options, Bytes payload) {
  if (options.kind == IBSCOPE_IMAGE_KEY) {
    if (options.version || options.provides || options.needs || options.security_counter)
      throw InputError("a key has no version, interface or security counter");
    return {};
  }
  const auto own = own_version(options, payload);
  const auto version = options.version ? options.version : own;
  if (!version) {
    throw InputError(printable(options.payload) +
                     ": it does not say its version; give one, such as --version 1.2.0");
  }
  const update::Facts usual = update::release_facts(options.kind);
  return {*version, options.provides.value_or(usual.provides), options.needs.value_or(usual.needs),
          options.security_counter.value_or(0)};
}

int pack(const PackOptions& options) {
  if (options.signing.how.key.empty() != options.is_unsigned)
    throw InputError("give either --key FILE or --unsigned");
  const std::string payload = payload_of(options);
  const Bytes bytes = bytes_of_text(payload);
  sign_and_save(Image::pack(options.kind, options.board, facts_of(options, bytes), bytes, nullptr),
                options.signing);
  return kDone;
}

void add_pack(Command& parent) {
  const auto options = std::make_shared<PackOptions>();
  const auto number = [](auto& target) -> Command::Setter {
    return [&target](const auto& text) {
      target = static_cast<std::uint32_t>(parse_between(text, 0, UINT32_MAX));
    };
  };
  Command command = parent.subcommand("pack", "Make a signed image");
  command
      .required("KIND", "", "firmware, busengine or key",
                [options](const auto& text) {
                  options->kind = static_cast<unsigned>(parse_choice(text, update::kKindNames));
                })
      .required("PAYLOAD", "", "A raw binary, a bitstream, or the new public key",
                store(options->payload))
      .flag("--unsigned", "Sign with none; no device takes such an image", options->is_unsigned)
      .option("--version", "X.Y.Z", "The image's version (default: the payload's own)",
              [options](const auto& text) { options->version = update::parse_version(text); })
      .option("--board", "N", "The board that it is for (default 1)", number(options->board))
      .option("--provides", "N", "Its interface version (default: this release's)",
              number(options->provides))
      .option("--needs", "N", "The least interface version of the other kind (the same default)",
              number(options->needs))
      .option("--security-counter", "N",
              "Once it is confirmed, images with a lower one are shut out for good (default 0)",
              number(options->security_counter));
  options->signing.add_to(command, "The image to write");
  command.runs([options] { return pack(*options); });
}

struct InspectOptions {
  std::string image;
  std::string key;
  updates::Passphrase passphrase;
  bool json = false;
};

sim::EngineImage engine_in(const Image& image) {
  return image.header().kind == IBSCOPE_IMAGE_BUSENGINE
             ? sim::EngineImage::if_known(image.payload())
             : sim::EngineImage();
}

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
  const sim::EngineImage engine = engine_in(image);
  if (engine.user_code) line("User code", fmt::format("{:#010x}", *engine.user_code));
  if (engine.protocol) line("Taps", protocol::front_end(*engine.protocol).title);
  line("SHA-256", to_hex(header.payload_sha256));
  line("Signed by", image.is_signed() ? update::key_name(header.signer) : "nobody");
}

Json image_json(const Image& image) {
  Json json = updates::contents_json(image);
  json["signer"] = image.is_signed() ? Json(to_hex(image.signer())) : Json();
  const sim::EngineImage engine = engine_in(image);
  if (engine.user_code) json["user_code"] = *engine.user_code;
  if (engine.protocol) json["protocol"] = protocol::front_end(*engine.protocol).name;
  return json;
}

int inspect(const InspectOptions& options) {
  const Image image = Image::load(options.image);
  const auto key = options.key.empty()
                       ? std::nullopt
                       : std::optional(updates::public_key_of(options.key, options.passphrase));
  options.json ? fmt::print("{}\n", dump(image_json(image))) : print_image(image);
  const ibscope_image_header header = image.header();
  if (!key || std::ranges::equal(*key, header.signer)) return kDone;
  report(fmt::format("{}: it is not signed by {}", printable(image.path), update::key_name(*key)));
  return kAnswerIsNo;
}

}  // namespace

void add_update_file_commands(Command& parent) {
  const auto keys = std::make_shared<KeygenOptions>();
  parent.subcommand("keygen", "Make a key: NAME.key, and NAME.pub beside it")
      .required("FILE", "", "For the secret key", store(keys->path))
      .option("--passphrase-file", "FILE",
              "Encrypt it with the first line there (default: ask on a terminal)",
              store(keys->passphrase.file))
      .flag("--no-passphrase", "Do not encrypt it", keys->no_passphrase)
      .flag("--dry-run", "Write nothing", keys->dry_run)
      .runs([keys] { return keygen(*keys); });
  add_pack(parent);
  const auto options = std::make_shared<InspectOptions>();
  parent.subcommand("inspect", "Check an image, and show its header")
      .required("IMAGE", "", "", store(options->image))
      .option("--key", "KEY", "Exit with 1 unless this key has signed it", store(options->key))
      .option("--passphrase-file", "FILE", "If that key needs one", store(options->passphrase.file))
      .flag("--json", "Print one JSON object", options->json)
      .runs([options] { return inspect(*options); });
}

}  // namespace ibscope::cli
