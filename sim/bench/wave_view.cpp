#include "bench/wave_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "ibscope/text.hpp"
#include "ibscope/trace/output_file.hpp"

namespace ibscope::sim {
namespace {

constexpr std::string_view kTop = "ibscope.bus_engine.";
constexpr std::string_view kSequencer = "ibscope.bus_engine.u_engine.u_sequencer.";

// How GTKWave shows the signals that follow.
constexpr std::string_view kBinary = "@28\n";
constexpr std::string_view kDecimal = "@24\n";
constexpr std::string_view kTranslated = "@2024\n";

void save(const std::filesystem::path& path, trace::FileKind kind, std::string_view text) {
  trace::OutputFile file(path, kind);
  file.write(text);
  file.commit();
}

// An alias ends at the first closing brace.
std::string alias(std::string_view name) {
  constexpr std::size_t kLongest = 60;
  std::string text = one_line(name.substr(0, kLongest));
  std::ranges::replace(text, '{', '(');
  std::ranges::replace(text, '}', ')');
  return fmt::format("+{{{}}} ", text);
}

}  // namespace

void write_wave_view(const std::string& waves, const trigger::Program& program,
                     const trigger::Image& image) {
  const auto beside = [&waves](const char* extension) {
    std::filesystem::path path = std::filesystem::absolute(waves);
    return path.extension() == ".fst" ? path.replace_extension(extension) : path += extension;
  };
  std::string names;
  for (std::size_t i = 0; i < program.states.size(); ++i)
    names += fmt::format("{} {}\n", i, program.states[i].name);
  save(beside(".states"), trace::FileKind::kText, names);

  std::string view =
      fmt::format("[dumpfile] \"{}\"\n", printable(std::filesystem::absolute(waves).string()));
  view += fmt::format("{0}{1}recording_o\n{1}triggered_o\n{1}ext_i[7:0]\n{1}outputs_o[3:0]\n",
                      kBinary, kTop);
  view += fmt::format("{}^1 {}\n{}{}state[3:0]\n", kTranslated,
                      printable(beside(".states").string()), alias("state"), kSequencer);
  view += fmt::format("{}{}{}step_valid\n", kBinary, alias("any event"), kSequencer);
  for (std::size_t i = 0; i < image.event_names.size(); ++i) {
    // GTKWave counts a vector's bits from its left end.
    view += fmt::format("{}({}){}step_matches[15:0]\n", alias(image.event_names[i]),
                        hw::match::kMaxEvents - 1 - i, kSequencer);
  }
  view += kDecimal;
  for (std::size_t i = 0; i < program.counters.size(); ++i) {
    view += fmt::format("{}{}counters[{}][31:0]\n", alias(program.counters[i]), kSequencer, i);
  }
  save(beside(".gtkw"), trace::FileKind::kWaveView, view);
}

}  // namespace ibscope::sim
