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
  // GTKWave shows only what follows the last dot, which is enough only for a field's own name.
  const bool is_phrase = text.find(' ') != std::string::npos;
  for (std::size_t at = 0; is_phrase && (at = text.find('.', at)) != std::string::npos;)
    text.replace(at, 1, "\u2024");
  return fmt::format("{{{}}} ", text);
}

// The text of a save file, with a line for each signal.
class View {
 public:
  void heading(std::string_view title) { text += fmt::format("@200\n-{}\n", title); }

  // `signal` is a path from the sequencer.
  void add(std::string_view format, std::string_view name, std::string_view signal) {
    text += fmt::format("{}+{}{}{}\n", format, alias(name), kSequencer, signal);
  }

  void add_bit(std::string_view name, std::string_view vector, std::size_t bits, std::size_t bit) {
    text += fmt::format("{}+{}{}\n", kBinary, alias(name), bit_of(vector, bits, bit));
  }

  // A field of a key, as a number that is put together from the key's bits.
  void add_key_field(const trigger::Entry& entry, std::size_t field, const std::string& table) {
    std::string bits;
    for (const trigger::KeyPart& part : entry.parts) {
      for (std::uint32_t i = 0; part.field == field && i < part.bits; ++i)
        bits.insert(0, bit_of(table + "key_o", trigger::kMostKeyBits, part.key_bit + i) + " ");
    }
    const std::string name = fmt::format("{}: {}", entry.name, entry.fields[field].text);
    text += fmt::format("{}#{}{}\n", kDecimal, alias(name), trim(bits));
  }

  std::string text;

 private:
  // GTKWave counts a vector's bits from its left end.
  static std::string bit_of(std::string_view vector, std::size_t bits, std::size_t bit) {
    return fmt::format("({}){}{}[{}:0]", bits - 1 - bit, kSequencer, vector, bits - 1);
  }
};

// A table shows only the entry that the present step is about.
void add_table(View& view, const trigger::Variable& variable, const std::string& name,
               std::uint32_t number, const trigger::Image& image) {
  const std::string table = fmt::format("u_tables.g_table[{}].g_present.u_table.", number);
  const auto first = image.access_entries.find(std::size_t{number} * hw::kAccesses);
  if (variable.is_keyed() && first != image.access_entries.end()) {
    for (std::size_t field = 0; field < first->second.fields.size(); ++field)
      view.add_key_field(first->second, field, table);
    view.add(kBinary, name + ": stored", table + "store");
    view.add(kBinary, name + ": forgotten", table + "erase");
    view.add(kBinary, name + ": lost", table + "lost_o");
  }
  if (variable.type != trigger::Variable::Type::kTimer)
    view.add(kDecimal, name, table + "last_value_o[31:0]");
}

void add_variable(View& view, const trigger::Variable& variable,
                  const trigger::Placement& placement, const trigger::Image& image) {
  using enum trigger::Variable::Type;
  for (std::size_t word = 0; word < placement.numbers.size(); ++word) {
    const std::uint32_t number = placement.numbers[word];
    std::string name = (variable.type == kValue ? "$" : "") + variable.name;
    if (placement.seams[word] != 0) name += fmt::format(" >> {}", placement.seams[word]);
    if (placement.in_table) add_table(view, variable, name, number, image);
    if (variable.type == kTimer) {
      view.add_bit(name + ": running", "u_machine.u_timers.running_q", hw::kTimers, number);
      view.add(kDecimal, name + (variable.is_keyed() ? ": oldest start, ns" : ": start, ns"),
               fmt::format("u_machine.u_timers.g_timer[{}].started_ns_q[63:0]", number));
    } else if (!placement.in_table) {
      view.add(kDecimal, name,
               variable.type == kCounter
                   ? fmt::format("counters[{}][31:0]", number)
                   : fmt::format("u_machine.u_values.values_q[{}][31:0]", number));
    }
  }
}

// The counters and the timer that have no name, since they belong to whichever state is current.
void add_unnamed(View& view, const trigger::Image& image) {
  const auto written = std::ranges::find_if(image.writes, [](const trigger::RegisterWrite& write) {
    return write.block_type == hw::sequencer::kType &&
           write.where.offset == hw::sequencer::kOptions.offset;
  });
  const auto options = hw::SequencerOptions::unpack(static_cast<std::uint32_t>(written->value));
  for (std::uint32_t i = 0; i < hw::kCounters; ++i) {
    if ((options.entry_counters >> i & 1) != 0)
      view.add(kDecimal, "matches for 'N times'", fmt::format("counters[{}][31:0]", i));
  }
  for (std::uint32_t i = 0; i < hw::kTimers; ++i) {
    if ((options.entry_timers >> i & 1) == 0) continue;
    view.add(kDecimal, "entry to the state, ns",
             fmt::format("u_machine.u_timers.g_timer[{}].started_ns_q[63:0]", i));
  }
}

}  // namespace

void write_wave_view(const std::string& waves, const trigger::Program& program,
                     const trigger::Image& image) {
  const auto beside = [&waves](const char* extension) {
    std::filesystem::path path = waves;
    return path.extension() == ".fst" ? path.replace_extension(extension) : path += extension;
  };
  const auto relative = [](const std::filesystem::path& path) {
    return "./" + printable(path.filename().string());
  };
  std::string names;
  for (std::size_t i = 0; i < program.states.size(); ++i)
    names += fmt::format("{} {}\n", i, program.states[i].name);
  save(beside(".states"), trace::FileKind::kText, names);

  // With its own name in it, GTKWave looks for the other files beside the save file.
  View view{fmt::format("[dumpfile] \"{}\"\n[savefile] \"{}\"\n", relative(waves),
                        relative(beside(".gtkw")))};
  view.text += "*-18.0 -1\n";  // A zoom that shows a few microseconds, and no marker
  view.text += fmt::format("{0}{1}recording_o\n{1}triggered_o\n{1}ext_i[7:0]\n{1}outputs_o[3:0]\n",
                           kBinary, kTop);
  view.add(fmt::format("{}^1 {}\n", kTranslated, relative(beside(".states"))), "state",
           "state[3:0]");
  view.add(kDecimal, "time of the step, ns", "step_ns[63:0]");
  view.heading("Events");
  view.add(kBinary, "any event", "step_valid");
  for (std::size_t i = 0; i < image.event_names.size(); ++i)
    view.add_bit(image.event_names[i], "step_matches", hw::match::kMaxEvents, i);
  view.heading("Fields");
  for (std::size_t i = 0; i < image.extractor_names.size(); ++i) {
    if (image.extractor_names[i].empty()) continue;
    view.add(kDecimal, image.extractor_names[i],
             fmt::format("u_machine.u_values.apply_numbers_q[{}][31:0]", i));
  }
  view.heading("Values, counters and timers");
  for (std::size_t i = 0; i < program.variables.size(); ++i)
    add_variable(view, program.variables[i], image.variables[i], image);
  add_unnamed(view, image);
  save(beside(".gtkw"), trace::FileKind::kWaveView, view.text);
}

}  // namespace ibscope::sim
