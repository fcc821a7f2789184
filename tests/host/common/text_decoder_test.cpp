#include "ibscope/text_decoder.hpp"

#include <gtest/gtest.h>

#include <string>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"
#include "ibscope/trace/input_file.hpp"
#include "support/scratch.hpp"

namespace ibscope::testing {
namespace {

// The compiler encodes both. The last two characters are surrogate pairs in UTF-16.
const std::string kSampleText = "a\u00e9\u0107\u20ac\n\U0001F600\U00020BB7";
const std::u16string kSampleUnits = u"a\u00e9\u0107\u20ac\n\U0001F600\U00020BB7";

std::string saved_as_utf16(const std::u16string& units, bool big_endian = false) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + units) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(TextDecoder, GivesTheSameTextWhereverTheBytesAreSplit) {
  for (const std::string& bytes :
       {kSampleText, "\ufeff" + kSampleText, saved_as_utf16(kSampleUnits),
        saved_as_utf16(kSampleUnits, true)}) {
    for (std::size_t at = TextDecoder::kLongestMark; at <= bytes.size(); ++at) {
      TextDecoder decoder;
      const std::string first = decoder.decode(bytes.substr(0, at), false);
      EXPECT_EQ(first + decoder.decode(bytes.substr(at), true), kSampleText) << at;
    }
  }
}

TEST(TextDecoder, MarksWhatIsBrokenInUtf16) {
  EXPECT_EQ(to_utf8(saved_as_utf16({u'a', 0xD83D, u'b'})), "a\ufffdb");
  EXPECT_EQ(to_utf8(saved_as_utf16({u'a', 0xDE00, u'b'})), "a\ufffdb");
  EXPECT_EQ(to_utf8(saved_as_utf16(u"a") + 'b'), "a\ufffd");
}

TEST(TextDecoder, KeepsEveryByteOfTextWithoutAMark) {
  EXPECT_EQ(to_utf8("caf\xE9 # Latin-1"), "caf\xE9 # Latin-1");
  EXPECT_EQ(to_utf8(""), "");
}

TEST(TextFile, IsTheSameWhetherReadWholeOrInPieces) {
  std::string text;
  std::u16string units;
  // Several times the reader's buffer, so that characters lie across its ends.
  while (units.size() < 500'000) {
    text += kSampleText;
    units += kSampleUnits;
  }
  const Scratch scratch;
  const std::string path = scratch.write("long", saved_as_utf16(units));
  EXPECT_TRUE(read_text_file(path, 1 << 21) == text);

  trace::InputFile file(path);
  file.read_as_text();
  std::string streamed;
  for (Bytes piece; !(piece = file.peek(1000)).empty(); file.skip(piece.size()))
    streamed += text_of_bytes(piece);
  EXPECT_TRUE(streamed == text);
}

TEST(TextFile, Utf16WithoutAMarkIsRefused) {
  const Scratch scratch;
  const std::string path = scratch.write("bare", saved_as_utf16(u"nak").substr(2));
  EXPECT_THAT(message_of<InputError>([&] { read_text_file(path, 100); }),
              ::testing::HasSubstr("bare: this is not text, or is UTF-16 without"));
}

}  // namespace
}  // namespace ibscope::testing
