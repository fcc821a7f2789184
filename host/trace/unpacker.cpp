#include "unpacker.hpp"

#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

#include <new>

namespace ibscope::trace {
namespace {

class Gzip final : public Unpacker {
 public:
  Gzip() {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  [[nodiscard]] std::string_view name() const override { return "gzip"; }

  Outcome unpack(Bytes& in, std::span<std::uint8_t>& out) override {
    stream_.next_in = const_cast<std::uint8_t*>(in.data());
    stream_.avail_in = static_cast<uInt>(in.size());
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<uInt>(out.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    in = in.last(stream_.avail_in);
    out = out.last(stream_.avail_out);
    if (status == Z_OK || status == Z_BUF_ERROR) return Outcome::kInFrame;
    if (status != Z_STREAM_END) return Outcome::kCorrupt;
    inflateReset(&stream_);
    return Outcome::kFrameEnded;
  }

 private:
  z_stream stream_{};
};

class Zstd final : public Unpacker {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  [[nodiscard]] std::string_view name() const override { return "zstd"; }

  Outcome unpack(Bytes& in, std::span<std::uint8_t>& out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t wanted = ZSTD_decompressStream(context_, &to, &from);
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_isError(wanted) != 0) return Outcome::kCorrupt;
    return wanted == 0 ? Outcome::kFrameEnded : Outcome::kInFrame;
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Lz4 final : public Unpacker {
 public:
  Lz4() {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0)
      throw std::bad_alloc();
  }
  ~Lz4() override { LZ4F_freeDecompressionContext(context_); }

  [[nodiscard]] std::string_view name() const override { return "lz4"; }

  Outcome unpack(Bytes& in, std::span<std::uint8_t>& out) override {
    std::size_t taken = in.size();
    std::size_t given = out.size();
    const std::size_t wanted =
        LZ4F_decompress(context_, out.data(), &given, in.data(), &taken, nullptr);
    if (LZ4F_isError(wanted) != 0) return Outcome::kCorrupt;
    in = in.subspan(taken);
    out = out.subspan(given);
    return wanted == 0 ? Outcome::kFrameEnded : Outcome::kInFrame;
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

}  // namespace

std::unique_ptr<Unpacker> Unpacker::of(Bytes start) {
  constexpr std::uint32_t kLz4Magic = 0x184D2204;
  if (start.size() >= 2 && start[0] == 0x1F && start[1] == 0x8B) return std::make_unique<Gzip>();
  if (start.size() < kMagicBytes) return nullptr;
  const auto magic = load_little<std::uint32_t>(start.data());
  // pzstd starts with a frame that is to be skipped.
  if (magic == ZSTD_MAGICNUMBER ||
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
    return std::make_unique<Zstd>();
  if (magic == kLz4Magic) return std::make_unique<Lz4>();
  return nullptr;
}

}  // namespace ibscope::trace
