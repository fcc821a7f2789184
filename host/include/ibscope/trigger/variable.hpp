#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ibscope/protocol/fields.hpp"

// What a trigger counts, times and remembers, and the keys under which it does so.
namespace ibscope::trigger {

using protocol::Value;

inline constexpr std::uint32_t kMostKeyBits = 64;
inline constexpr std::size_t kMostKeyFields = 3;

// A field or a slice as a number: masked, and shifted down to the mask's lowest bit.
struct Number {
  [[nodiscard]] std::optional<Value> read(const protocol::Subject& subject) const;
  // From the mask's lowest bit to its highest.
  [[nodiscard]] std::uint32_t width() const;
  // However the two were spelt.
  bool operator==(const Number& other) const;

  protocol::Field field;
  Value mask = 0;
  std::string text;
};

struct Variable {
  enum class Type : std::uint8_t { kCounter, kTimer, kValue };

  [[nodiscard]] bool is_keyed() const { return !key_widths.empty(); }

  Type type = Type::kCounter;
  std::string name;
  std::string place;  // For messages
  std::vector<std::uint32_t> key_widths;
};

// Some bits of one of a key's fields, and where they lie in the key's 64 bits.
struct KeyPart {
  std::size_t field = 0;
  std::uint32_t field_bit = 0;
  std::uint32_t bits = 0;
  std::uint32_t key_bit = 0;
};

// It depends only on the widths, so other fields of the same widths give the same key. No part
// crosses the middle of the key, since the hardware makes each half from words of 32 bits.
std::vector<KeyPart> lay_out_key(const std::vector<std::uint32_t>& widths);

// A key as users know it.
struct NamedKey {
  // As in "wait[lrh.slid=4, bth.psn=77]". Without fields, only the name.
  [[nodiscard]] std::string text() const;
  bool operator==(const NamedKey&) const = default;

  std::string name;
  std::vector<std::pair<std::string, std::uint64_t>> fields;
};

// A variable with the fields that give its key, as in `wait[lrh.slid, bth.psn]`. One that has no
// key has a single entry, whose key is 0.
struct Entry {
  // Nothing if the subject lacks one of the fields.
  [[nodiscard]] std::optional<std::uint64_t> key_of(const protocol::Subject& subject) const;
  [[nodiscard]] NamedKey named(std::uint64_t key) const;

  std::size_t variable = 0;  // Its place in Program::variables
  std::string name;
  std::vector<Number> fields;
  std::vector<KeyPart> parts;
};

// A program has one Entry for each variable and list of fields, so pointers can be compared.
using EntryPointer = std::shared_ptr<const Entry>;

}  // namespace ibscope::trigger
