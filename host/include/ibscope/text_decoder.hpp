#pragma once

#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace ibscope {

// Turns the bytes of a user's text into UTF-8, piece by piece. ICU recognises a byte order mark,
// and converts from the encoding that it names; what is not valid there becomes U+FFFD. Text
// without a mark is UTF-8 already, and keeps every byte.
class TextDecoder {
 public:
  static constexpr std::size_t kLongestMark = 5;

  // The first piece must hold the whole mark. Later ones may end in the middle of a character.
  std::string decode(std::string_view piece, bool is_last);

 private:
  struct Close {
    void operator()(UConverter* converter) const;
  };

  bool has_started_ = false;
  std::unique_ptr<UConverter, Close> from_;
  std::unique_ptr<UConverter, Close> to_;
};

// The same for a whole text.
inline std::string to_utf8(std::string_view bytes) { return TextDecoder().decode(bytes, true); }

}  // namespace ibscope
