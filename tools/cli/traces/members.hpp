#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "ibscope/protocol/fields.hpp"

// Fields as JSON.
namespace ibscope::cli {

// False, and nothing, if the subject lacks the field.
bool append_json_value(TextBuffer& line, const protocol::Field& field,
                       const protocol::Subject& subject);
// `"name":value,`, or nothing if the subject lacks the field.
void append_member(TextBuffer& line, std::string_view name, const protocol::Field& field,
                   const protocol::Subject& subject);
// In quotes, as dump() writes it.
void append_json_string(TextBuffer& line, std::string_view text);

// Those of the MAD's class and attribute.
void append_attribute_members(TextBuffer& line, const protocol::Subject& subject);

// Does append_member() for a long list of fields, of which a subject has few. It passes over those
// of an absent header all at once.
class Members {
 public:
  // Both must last.
  void add(std::string_view name, const protocol::Field& field);
  void append(TextBuffer& line, const protocol::Subject& subject) const;

 private:
  struct Member {
    // The quickest that is right for the field.
    enum class Way : std::uint8_t { kAnyField, kNumber, kBitsOfAWord };

    void append(TextBuffer& line, const protocol::Subject& subject, Bytes header) const;

    std::array<char, 32> key{};  // `"name":`, padded to be copied in one move
    std::uint8_t key_size = 0;
    Way way = Way::kAnyField;
    std::uint8_t bits_before = 0;
    std::uint8_t bits_left_out = 0;
    std::uint32_t word_at = 0;
    std::string_view name;
    const protocol::Field* field = nullptr;
  };
  // Neighbours that a subject has only if it has one of the headers.
  struct Group {
    std::optional<protocol::Header> header;
    std::optional<protocol::Header> also_in;
    std::vector<Member> members;
  };

  std::vector<Group> groups_;
};

}  // namespace ibscope::cli
