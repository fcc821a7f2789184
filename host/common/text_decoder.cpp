#include "ibscope/text_decoder.hpp"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ibscope/error.hpp"

namespace ibscope {

void TextDecoder::Close::operator()(UConverter* converter) const { ucnv_close(converter); }

std::string TextDecoder::decode(std::string_view piece, bool is_last) {
  UErrorCode status = U_ZERO_ERROR;
  if (!piece.empty() && !std::exchange(has_started_, true)) {
    const auto sample = static_cast<std::int32_t>(std::min(piece.size(), kLongestMark));
    std::int32_t mark = 0;
    if (const char* const name =
            ucnv_detectUnicodeSignature(piece.data(), sample, &mark, &status)) {
      from_.reset(ucnv_open(name, &status));
      to_.reset(ucnv_open("UTF-8", &status));
      if (U_FAILURE(status)) throw InputError(std::string("text in ") + name + " cannot be read");
      piece.remove_prefix(mark);
    }
  }
  if (!from_) return std::string(piece);

  std::string text;
  std::array<char, 4096> output{};
  std::array<UChar, 1024> pivot{};  // ICU converts by way of UTF-16
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
  const char* next = piece.empty() ? "" : piece.data();
  const char* const end = next + piece.size();
  do {
    status = U_ZERO_ERROR;
    char* written = output.data();
    ucnv_convertEx(to_.get(), from_.get(), &written, output.end(), &next, end, pivot.data(),
                   &pivot_read, &pivot_written, pivot.end(), /*reset=*/false,
                   static_cast<UBool>(is_last), &status);
    text.append(output.data(), written);
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  return text;
}

}  // namespace ibscope
