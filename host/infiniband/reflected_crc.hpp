#pragma once

#include <array>
#include <cstdint>

#include "ibscope/bytes.hpp"

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

namespace ibscope::protocol {

// A reflected CRC that starts and ends with all ones. Tables take up to eight bytes in a step.
// Where the processor has carry-less multiplication, that folds a long run down to 16 bytes first.
template <typename Crc, Crc kPolynomial>
class ReflectedCrc {
 public:
  template <typename Word>
  void add_word(Word bytes) {
    const std::uint64_t mixed = bytes ^ crc_;
    Crc next = 0;
    if constexpr (sizeof(Word) < sizeof(Crc)) next = static_cast<Crc>(crc_ >> 8 * sizeof(Word));
#pragma GCC unroll 8
    for (std::size_t i = 0; i < sizeof(Word); ++i)
      next ^= kTables[sizeof(Word) - 1 - i][mixed >> 8 * i & 0xFF];
    crc_ = next;
  }

  void add_portably(Bytes bytes) {
    for (; bytes.size() >= 8; bytes = bytes.subspan(8))
      add_word(load_little<std::uint64_t>(bytes.data()));
    if (bytes.size() >= 4) add_word(load_little<std::uint32_t>(bytes.data()));
    for (const std::uint8_t byte : bytes.last(bytes.size() % 4)) add_word(byte);
  }

  void add(Bytes bytes) {
#ifdef __x86_64__
    if (bytes.size() >= 3 * kBlockBytes && __builtin_cpu_supports("pclmul")) bytes = fold(bytes);
#endif
    add_portably(bytes);
  }

  [[nodiscard]] Crc result() const { return static_cast<Crc>(~crc_); }

 private:
  static constexpr std::size_t kBlockBytes = 16;

  static constexpr std::uint32_t times_x(std::uint32_t value, int power) {
    for (; power > 0; --power) value = value >> 1 ^ ((value & 1) != 0 ? kPolynomial : 0);
    return value;
  }

  // [n][byte] is the effect of a byte that has n more after it.
  static constexpr auto kTables = [] {
    std::array<std::array<Crc, 256>, 8> tables{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t crc = byte;
      for (auto& table : tables) table[byte] = static_cast<Crc>(crc = times_x(crc, 8));
    }
    return tables;
  }();

#ifdef __x86_64__
  // What moves 64 bits so many further on. A product of reflected values has moved by one already.
  static constexpr std::int64_t factor(int bits) {
    constexpr int kBits = 8 * sizeof(Crc);
    return static_cast<std::int64_t>(std::uint64_t{times_x(1U << (kBits - 1), bits - 1)}
                                     << (64 - kBits));
  }

  // NOLINTBEGIN(portability-simd-intrinsics)
  // Takes all whole blocks, and gives the rest.
  [[gnu::target("pclmul")]] Bytes fold(Bytes bytes) {
    constexpr std::int64_t kForFirstHalf = factor(128 + 64);
    constexpr std::int64_t kForSecondHalf = factor(128);
    const __m128i factors = _mm_set_epi64x(kForSecondHalf, kForFirstHalf);
    __m128i sum =
        _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data())) ^ _mm_set_epi64x(0, crc_);
    for (bytes = bytes.subspan(kBlockBytes); bytes.size() >= kBlockBytes;
         bytes = bytes.subspan(kBlockBytes)) {
      sum = _mm_clmulepi64_si128(sum, factors, 0x00) ^ _mm_clmulepi64_si128(sum, factors, 0x11) ^
            _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data()));
    }
    crc_ = 0;
    add_word(static_cast<std::uint64_t>(sum[0]));
    add_word(static_cast<std::uint64_t>(sum[1]));
    return bytes;
  }
  // NOLINTEND(portability-simd-intrinsics)
#endif

  Crc crc_ = static_cast<Crc>(~0U);
};

}  // namespace ibscope::protocol
