#include "bench/checkpoint.hpp"

#include <algorithm>
#include <cstring>

#include "ibscope/bytes.hpp"

namespace ibscope::sim {
namespace {

class ToMemory final : public VerilatedSerialize {
 public:
  explicit ToMemory(std::vector<std::uint8_t>& bytes) : bytes_(bytes) {}

  void flush() override {
    bytes_.insert(bytes_.end(), m_bufp, m_cp);
    m_cp = m_bufp;
  }

 private:
  std::vector<std::uint8_t>& bytes_;
};

class FromMemory final : public VerilatedDeserialize {
 public:
  explicit FromMemory(Bytes bytes) : rest_(bytes) { m_endp = m_bufp; }

 private:
  // Verilator asks again for as long as the buffer is not nearly full, so it is always made full.
  void fill() override {
    const auto unread = static_cast<std::size_t>(m_endp - m_cp);
    std::memmove(m_bufp, m_cp, unread);
    const std::size_t more = std::min(rest_.size(), bufferSize() - unread);
    std::copy_n(rest_.begin(), more, m_bufp + unread);
    rest_ = rest_.subspan(more);
    m_cp = m_bufp;
    m_endp = m_bufp + bufferSize();
  }

  Bytes rest_;
};

}  // namespace

void Checkpoint::save(const std::function<void(VerilatedSerialize&)>& model) {
  bytes_.clear();
  ToMemory stream(bytes_);
  model(stream);
  stream.flush();
}

void Checkpoint::restore(const std::function<void(VerilatedDeserialize&)>& model) const {
  FromMemory stream(bytes_);
  model(stream);
}

}  // namespace ibscope::sim
