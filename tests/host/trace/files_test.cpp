#include <gtest/gtest.h>

#include <regex>

#include "ibscope/trace/output_file.hpp"
#include "link/lane_reader.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

using ::testing::HasSubstr;

TEST(OutputFile, AppearsWholeOrNotAtAll) {
  const Scratch scratch;
  const std::string path = scratch.write("out", "old");
  {
    trace::OutputFile abandoned(path, trace::FileKind::kText);
    abandoned.append(1 << 20);
    abandoned.append(1 << 20);
    EXPECT_EQ(contents_of(path), "old");
  }
  EXPECT_EQ(scratch.files(), 1);
  trace::OutputFile file(path, trace::FileKind::kText);
  file.append(1)[0] = 'n';
  file.commit();
  EXPECT_EQ(contents_of(path), "n");
  EXPECT_EQ(scratch.files(), 1);
}

TEST(OutputFile, SalvageReplacesNothing) {
  const Scratch scratch;
  std::vector<std::string> paths;
  for (const char letter : {'a', 'b', 'c'}) {
    trace::OutputFile file(scratch.path("out"), trace::FileKind::kText);
    file.append(1)[0] = letter;
    paths.push_back(file.salvage());
  }
  EXPECT_EQ(paths[0], scratch.path("out"));
  EXPECT_EQ(contents_of(paths[0]) + contents_of(paths[1]) + contents_of(paths[2]), "abc");
}

TEST(OutputFile, KeepsASymbolicLink) {
  const Scratch scratch;
  std::filesystem::create_symlink(scratch.write("target", "old"), scratch.path("link"));
  trace::OutputFile file(scratch.path("link"), trace::FileKind::kText);
  file.append(1)[0] = 'n';
  file.commit();
  EXPECT_EQ(contents_of(scratch.path("target")), "n");
}

TEST(OutputFile, SaysWhyItCannotBeWritten) {
  const Scratch scratch;
  EXPECT_THAT(message_of<IoError>([&] { trace::OutputFile(scratch.path("no/such")); }),
              HasSubstr("no/such: cannot create"));
  trace::OutputFile full("/dev/full");
  full.append(1);
  EXPECT_THAT(message_of<IoError>([&] { full.commit(); }), HasSubstr("No space left"));
}

std::vector<sim::LaneRow> rows_of(const std::string& text) {
  const Scratch scratch;
  sim::LaneReader reader{trace::InputFile(scratch.write("a.lanes", text))};
  std::vector<sim::LaneRow> rows;
  while (const auto row = reader.next()) rows.push_back(*row);
  return rows;
}

const std::string kClean = "1000000000 - - - - - - 0000000011\n- - - - - - - -\n";

TEST(LaneReader, TakesFilesAsPeopleSaveThem) {
  const auto clean = rows_of(kClean);
  ASSERT_EQ(clean.size(), 2U);
  EXPECT_EQ(clean[0], (sim::LaneRow{1, {}, {}, {}, {}, {}, {}, 0x300}));

  const auto replaced = [](const char* from, const char* to) {
    return std::regex_replace(kClean, std::regex(from), to);
  };
  std::string utf16 = "\xFF\xFE";
  for (const char c : replaced("\n", "\r\n")) utf16 += {c, '\0'};
  for (const std::string& text :
       {replaced("\n", "\r\n"), replaced("\n", "\r"), replaced(" ", "\t"), replaced(" ", ", "),
        replaced("\n", "  # note\n\n  "), "\xEF\xBB\xBF" + kClean,
        "Port 1, 2026\nL0 L1 L2 L3\n" + kClean, kClean.substr(0, kClean.size() - 1), utf16}) {
    EXPECT_EQ(rows_of(text), clean) << text;
  }
}

TEST(LaneReader, NamesLineColumnAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {kClean + "- - 010 - - - - -\n",
       "a.lanes:3:5: a column of a lane file is ten binary digits or '-', not '010'"},
      {kClean + "\r\n- - - -\r\n", "a.lanes:4:8: 4 columns, not eight"},
      {kClean + "- - - - - - - - -\n", "a.lanes:3:17: more than eight"},
      {"0000000000 x - - - - - -\n" + kClean, "a.lanes:1:12:"},
      {kClean + "The end\n", "a.lanes:3:1:"},
      {"# nothing\n", "no line has the eight columns"},
      {std::string(100'000, '0'), "longer than 64 KiB"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(message_of<InputError>([&file = text] { rows_of(file); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace ibscope::testing
