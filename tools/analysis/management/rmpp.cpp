#include "analysis/management/rmpp.hpp"

#include <infiniband/mad.h>

#include <algorithm>

#include "ibscope/protocol/attributes.hpp"

namespace ibscope::analysis {
namespace {

using namespace protocol;

// A table of tiny records would cost far more than its segments.
constexpr std::size_t kMostRecords = 250'000;

// libibmad only reads it.
std::uint32_t field(Bytes mad, MAD_FIELDS which) {
  return mad_get_field(const_cast<std::uint8_t*>(mad.data()), 0, which);
}

bool is_vendors(Bytes mad) {
  return mad_is_vendor_range2(static_cast<int>(read_field(mad, kMadMgmtclass))) != 0;
}

}  // namespace

RmppHeader RmppHeader::of(Bytes mad) {
  if (mad.size() < kMadPacketBytes ||
      (read_field(mad, kMadMgmtclass) != mad::kAdministration && !is_vendors(mad)))
    return {};
  const std::uint32_t flags = field(mad, IB_SA_RMPP_FLAGS_F);
  const std::uint32_t type = field(mad, IB_SA_RMPP_TYPE_F);
  if ((flags & IB_RMPP_FLAG_ACTIVE) == 0 || type > kAbort) return {};
  return {static_cast<std::uint8_t>(type), (flags & IB_RMPP_FLAG_LAST) != 0,
          static_cast<std::uint8_t>(field(mad, IB_SA_RMPP_STATUS_F)),
          field(mad, IB_SA_RMPP_SEGNUM_F), field(mad, IB_SA_RMPP_LEN_F)};
}

bool RmppTransfer::add(Bytes mad) {
  const RmppHeader header = RmppHeader::of(mad);
  // The last segment's length counts from the end of the RMPP header.
  const std::size_t end =
      header.is_last ? std::size_t{mad::kSaHeaderAt} + header.payload_bytes : kMadPacketBytes;
  mad = mad.first(std::clamp<std::size_t>(
      end, is_vendors(mad) ? IB_VENDOR_RANGE2_DATA_OFFS : mad::kSaDataAt, kMadPacketBytes));
  if (!segments_.try_emplace(header.segment, mad.begin(), mad.end()).second) return false;
  if (header.is_last) last_ = header.segment;
  while (segments_.contains(in_order_ + 1)) ++in_order_;
  return true;
}

std::vector<std::uint8_t> RmppTransfer::data() const {
  std::vector<std::uint8_t> bytes;
  for (std::uint32_t number = 1; number <= in_order_ && (last_ == 0 || number <= last_); ++number) {
    const std::vector<std::uint8_t>& mad = segments_.at(number);
    bytes.insert(bytes.end(),
                 mad.begin() + (is_vendors(mad) ? IB_VENDOR_RANGE2_DATA_OFFS : mad::kSaDataAt),
                 mad.end());
  }
  return bytes;
}

std::size_t RmppTransfer::records(Bytes request,
                                  std::vector<std::vector<std::uint8_t>>& mads) const {
  if (in_order_ == 0) return 0;
  const std::vector<std::uint8_t> head =
      as_answer(request, Bytes(segments_.at(1)).first(mad::kSaDataAt));
  const std::size_t step = 8 * std::size_t{field(head, IB_SA_ATTROFFS_F)};
  const std::vector<std::uint8_t> bytes = data();
  const std::size_t count = step == 0 ? 0 : bytes.size() / step;
  for (std::size_t i = 0; i < std::min(count, kMostRecords); ++i) {
    const Bytes record =
        Bytes(bytes).subspan(i * step, std::min<std::size_t>(step, kMadPacketBytes - head.size()));
    mads.push_back(head);
    mads.back().insert(mads.back().end(), record.begin(), record.end());
  }
  if (count == 0) mads.push_back(head);
  return count;
}

std::vector<std::uint8_t> as_answer(Bytes request, Bytes response) {
  std::vector<std::uint8_t> mad(
      response.begin(),
      response.begin() + std::min<std::ptrdiff_t>(std::ssize(response), kMadPacketBytes));
  write_bits(mad, kMadMethod.bit, kMadMethod.bits, read_field(request, kMadMethod));
  return mad;
}

}  // namespace ibscope::analysis
