#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "waves/vcd_declarations.hpp"

namespace ibscope::sim {

// A signal of a design or some of its bits, as a user writes it: `addr`, `addr[31:12]`, `!rst_n`.
struct SignalPart {
  // "[3]" has the same number twice.
  struct Select {
    [[nodiscard]] std::uint32_t low() const { return std::min(first, last); }
    [[nodiscard]] std::uint32_t high() const { return std::max(first, last); }

    std::uint32_t first = 0;
    std::uint32_t last = 0;
  };

  [[nodiscard]] std::string selects_text() const;

  std::string name;             // In a scope, or a whole path
  std::vector<Select> selects;  // At most two: an array's element, and its bits
  bool is_inverted = false;
};

// Where some wires come from: one part, or several side by side with the highest first.
struct Wiring {
  // A part, or a list of them such as "{hi, lo[3:0]}". Throws InputError with the cause.
  static Wiring parse(std::string_view text);
  static Wiring of(std::string name) { return {{{std::move(name)}}}; }

  [[nodiscard]] std::string text() const;

  std::vector<SignalPart> parts;
};

// Some bits of one variable of a waveform.
struct VariableBits {
  std::string code;
  std::uint32_t variable_bits = 0;
  std::uint32_t low = 0;
  std::uint32_t bits = 0;
  bool is_inverted = false;
};

// A signal as a waveform has it: a vector or an array, in one variable or in several.
class WaveVector {
 public:
  // Throws InputError with a cause that follows the signal's name.
  explicit WaveVector(VcdParts variables);

  // The part's bits, the lowest first. Throws as the constructor does.
  [[nodiscard]] std::vector<VariableBits> bits_of(const SignalPart& part) const;
  // As a declaration has them, such as "[31:2]" or "[3:0][7:0]".
  [[nodiscard]] std::string dimensions() const;

 private:
  [[nodiscard]] bool is_array() const { return variables_[0].index && variables_[0].bits > 1; }

  VcdParts variables_;
  std::uint32_t first_element_ = 0;
  std::uint32_t elements_ = 1;
  // Of an element, or of the vector.
  std::uint32_t first_bit_ = 0;
  std::uint32_t bits_ = 0;
};

}  // namespace ibscope::sim
