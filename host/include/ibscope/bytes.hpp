#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace ibscope {

static_assert(std::endian::native == std::endian::little, "records are read in place");

using Bytes = std::span<const std::uint8_t>;

template <typename T>
Bytes bytes_of(const T& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

template <typename T>
std::span<std::uint8_t> writable_bytes_of(T& value) {
  return {reinterpret_cast<std::uint8_t*>(&value), sizeof value};
}

inline Bytes bytes_of_text(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of_bytes(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// GCC 12 makes a loop over single bytes of std::ranges::copy.
inline void copy_bytes(Bytes from, void* to) {
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

template <typename T>
T load_little(const std::uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
T load_big(const std::uint8_t* bytes) {
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(load_little<T>(bytes));
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(load_little<T>(bytes));
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(load_little<T>(bytes));
  T value = 0;
  for (std::size_t i = 0; i < sizeof value; ++i) value = static_cast<T>(value << 8 | bytes[i]);
  return value;
}

template <typename T>
void store_little(std::uint8_t* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

template <typename T>
void store_big(std::uint8_t* bytes, T value) {
  if constexpr (sizeof(T) == 4) return store_little(bytes, __builtin_bswap32(value));
  if constexpr (sizeof(T) == 8) return store_little(bytes, __builtin_bswap64(value));
  for (std::size_t i = sizeof value; i-- > 0; value = static_cast<T>(value >> 8)) {
    bytes[i] = static_cast<std::uint8_t>(value);
  }
}

template <typename T>
constexpr T divide_up(T value, T step) {
  return (value + step - 1) / step;
}

template <typename T>
constexpr T round_up(T value, T step) {
  return divide_up(value, step) * step;
}

}  // namespace ibscope
