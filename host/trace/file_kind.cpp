#include "file_kind.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <initializer_list>

#include "formats.hpp"
#include "ibscope/text.hpp"
#include "ibscope/text_decoder.hpp"
#include "ibscope/trace/input_file.hpp"
#include "ibscope/update/image.hpp"
#include "ibscope/update/keys.hpp"

namespace ibscope::trace {
namespace {

constexpr std::size_t kKindSampleBytes = 64 << 10;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](auto start) { return text.starts_with(start); });
}

bool has_part(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool starts_as_trace(Bytes start) {
  constexpr std::array kMagics{pcapng::kSection, pcap::kMicrosecondMagic, pcap::kNanosecondMagic};
  return start.size() >= 4 && std::ranges::any_of(kMagics, [start](std::uint32_t magic) {
           return load_little<std::uint32_t>(start.data()) == magic ||
                  load_big<std::uint32_t>(start.data()) == magic;
         });
}

// Such as "frame.number,dir".
bool is_list_of_names(std::string_view line) {
  return std::ranges::all_of(split(line, ','), [](std::string_view name) {
    return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
           std::ranges::all_of(name, [](unsigned char one) {
             return std::isalnum(one) != 0 || one == '.' || one == '_';
           });
  });
}

// Empty for text that shows no format.
std::string_view format_of_text(std::string_view text, std::string_view first_line) {
  using enum FileKind;
  if (has_part(first_line, kSourceMark)) return describe(kSource);
  if (text.starts_with(kMetricsMark)) return describe(kMetrics);
  if (text.starts_with("<"))
    return has_part(text, "<testsuite") ? describe(kJunit)
           : has_part(text, "<svg")     ? describe(kSvg)
                                        : "XML or HTML";
  if (starts_with_any(text, {"[dumpfile]", "[*]"})) return describe(kWaveView);
  if (starts_with_any(text, {"{", "[{"})) return describe(kJson);
  if (starts_with_any(text, {"graph ", "digraph "})) return describe(kDot);
  if (text.starts_with(".TH ")) return describe(kManual);
  if (has_part(text, "# Topology file") || has_part(text, "] ==(")) return describe(kFabric);
  if (update::holds_key(text) || text.starts_with("-----BEGIN")) return "a key";
  if (text.starts_with("$")) return "a VCD";
  if (starts_with_any(text, {"#", "--", "local ", "function ", "state ", "event "}))
    return "a script, a trigger or a plan";
  if (has_part(first_line, ",") && is_list_of_names(first_line)) return describe(kCsv);
  return {};
}

std::string_view kind_by_ending(const std::string& path) {
  using enum FileKind;
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  const std::array<std::pair<std::string_view, std::string_view>, 14> known{
      {{".csv", describe(kCsv)},
       {".json", describe(kJson)},
       {".svg", describe(kSvg)},
       {".xml", describe(kJunit)},
       {".dot", describe(kDot)},
       {".lua", "a script"},
       {".trigger", "a trigger"},
       {".topo", "a plan"},
       {".ibnl", "a netlist"},
       {".lanes", "a lane file"},
       {".toml", "TOML"},
       {".sv", "RTL"},
       {".v", "RTL"},
       {".key", "a key"}}};
  for (const auto& [one, kind] : known) {
    if (one == ending) return kind;
  }
  return describe(kText);
}

std::string_view kind_of(std::string_view start, const std::string& path, FileKind wanted) {
  const Bytes bytes = bytes_of_text(start);
  if (starts_as_trace(bytes)) return describe(FileKind::kTrace);
  if (update::starts_as_image(bytes)) return describe(FileKind::kImage);
  if (starts_as_fst(bytes)) return describe(FileKind::kWaves);
  const std::string decoded = to_utf8(start);
  if (!looks_like_text(bytes) || decoded.find('\0') != std::string::npos) return "other data";
  const std::string_view text = trim(decoded);
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (const auto format = format_of_text(text, first_line); !format.empty()) return format;
  // A CSV of one column shows no format.
  const std::string_view named = kind_by_ending(path);
  if (wanted == FileKind::kCsv && named == describe(FileKind::kText) &&
      is_list_of_names(first_line))
    return describe(wanted);
  // Nor does a fabric without a link, in the style of iblinkinfo.
  if (wanted == FileKind::kFabric && starts_with_any(text, {"Switch: ", "CA: "}))
    return describe(wanted);
  return wanted == FileKind::kText && named == describe(FileKind::kCsv) ? describe(wanted) : named;
}

}  // namespace

// The first block is a header of a fixed length, or it wraps the whole file in gzip.
bool starts_as_fst(Bytes start) {
  constexpr std::uint64_t kHeaderBytes = 329;
  constexpr std::uint8_t kWrapper = 254;
  if (start.size() < kFstSampleBytes) return false;
  const auto length = load_big<std::uint64_t>(&start[1]);
  return start[0] == kWrapper ? length >> 40 == 0 : start[0] == 0 && length == kHeaderBytes;
}

std::string_view describe(FileKind kind) {
  constexpr std::array<std::string_view, 16> kNames{
      "a trace",          "FST waves",   "a GTKWave view", "an update image",
      "a board's flash",  "CSV",         "JSON",           "SVG",
      "JUnit XML",        "a DOT graph", "a fabric",       "a manual page",
      "generated source", "metrics",     "this output",    "text"};
  static_assert(kNames.size() == static_cast<std::size_t>(FileKind::kText) + 1);
  return kNames[static_cast<std::size_t>(kind)];
}

std::string_view other_kind_in(int descriptor, const std::string& path, FileKind kind) {
  std::string start(kKindSampleBytes, '\0');
  const ssize_t got = pread(descriptor, start.data(), start.size(), 0);
  if (got < 0) return "something that cannot be read";
  if (got == 0) return {};
  start.resize(got);
  const std::string_view found = kind_of(start, path, kind);
  return found == describe(kind) ? std::string_view() : found;
}

}  // namespace ibscope::trace
