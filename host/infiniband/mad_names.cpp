#include <fmt/core.h>

#include <map>

#include "ibscope/protocol/attributes.hpp"

namespace ibscope::protocol {
namespace {

using Names = std::map<unsigned, std::string_view>;

const Names kClasses{{mad::kSubnet, "Subn"},
                     {mad::kDirected, "Subn"},
                     {mad::kAdministration, "SubnAdm"},
                     {mad::kPerformance, "Perf"},
                     {0x05, "BM"},
                     {0x06, "DevMgt"},
                     {mad::kCommunication, "ComMgt"},
                     {0x21, "CC"}};

const Names kMethods{{0x01, "Get"},          {0x02, "Set"},           {0x03, "Send"},
                     {0x05, "Trap"},         {0x06, "Report"},        {0x07, "TrapRepress"},
                     {0x12, "GetTable"},     {0x13, "GetTraceTable"}, {0x14, "GetMulti"},
                     {0x15, "Delete"},       {0x81, "GetResp"},       {0x86, "ReportResp"},
                     {0x92, "GetTableResp"}, {0x94, "GetMultiResp"},  {0x95, "DeleteResp"}};

const Names kCommon{{0x01, "ClassPortInfo"}, {0x02, "Notice"}, {0x03, "InformInfo"}};

const Names kSubnetAttributes{{0x10, "NodeDescription"},
                              {0x11, "NodeInfo"},
                              {0x12, "SwitchInfo"},
                              {0x14, "GUIDInfo"},
                              {0x15, "PortInfo"},
                              {0x16, "P_KeyTable"},
                              {0x17, "SLtoVLMappingTable"},
                              {0x18, "VLArbitrationTable"},
                              {0x19, "LinearForwardingTable"},
                              {0x1A, "RandomForwardingTable"},
                              {0x1B, "MulticastForwardingTable"},
                              {0x20, "SMInfo"},
                              {0x30, "VendorDiag"},
                              {0x31, "LedInfo"},
                              {0x33, "PortInfoExtended"}};

const Names kAdministrationAttributes{{0x11, "NodeRecord"},
                                      {0x12, "PortInfoRecord"},
                                      {0x13, "SLtoVLMappingTableRecord"},
                                      {0x14, "SwitchInfoRecord"},
                                      {0x15, "LinearForwardingTableRecord"},
                                      {0x17, "MulticastForwardingTableRecord"},
                                      {0x18, "SMInfoRecord"},
                                      {0x20, "LinkRecord"},
                                      {0x30, "GuidInfoRecord"},
                                      {0x31, "ServiceRecord"},
                                      {0x33, "P_KeyTableRecord"},
                                      {0x35, "PathRecord"},
                                      {0x36, "VLArbitrationTableRecord"},
                                      {0x38, "MCMemberRecord"},
                                      {0x39, "TraceRecord"},
                                      {0x3A, "MultiPathRecord"},
                                      {0xF3, "InformInfoRecord"}};

const Names kPerformanceAttributes{
    {0x10, "PortSamplesControl"},     {0x11, "PortSamplesResult"},
    {0x12, "PortCounters"},           {0x15, "PortRcvErrorDetails"},
    {0x16, "PortXmitDiscardDetails"}, {0x1D, "PortCountersExtended"}};

const Names kCommunicationAttributes{{mad::kReq, "ConnectRequest"},
                                     {mad::kMra, "MsgRcptAck"},
                                     {mad::kRej, "ConnectReject"},
                                     {mad::kRep, "ConnectReply"},
                                     {mad::kRtu, "ReadyToUse"},
                                     {mad::kDreq, "DisconnectRequest"},
                                     {mad::kDrep, "DisconnectReply"},
                                     {mad::kSidrReq, "ServiceIDResReq"},
                                     {mad::kSidrRep, "ServiceIDResReqResp"},
                                     {mad::kLap, "LoadAlternatePath"},
                                     {mad::kApr, "AlternatePathResponse"}};

std::string name_in(const Names& names, unsigned value, std::string_view otherwise) {
  const auto found = names.find(value);
  return found != names.end() ? std::string(found->second)
                              : fmt::format("{}{:#04x}", otherwise, value);
}

}  // namespace

std::string method_name(std::uint8_t management_class, std::uint8_t method) {
  return name_in(kClasses, management_class, "Class") + name_in(kMethods, method, "Method");
}

std::string attribute_name(std::uint8_t management_class, std::uint16_t attribute) {
  const Names& own = (management_class & 0x7F) == mad::kSubnet  ? kSubnetAttributes
                     : management_class == mad::kAdministration ? kAdministrationAttributes
                     : management_class == mad::kPerformance    ? kPerformanceAttributes
                     : management_class == mad::kCommunication  ? kCommunicationAttributes
                                                                : kCommon;
  return name_in(own.contains(attribute) ? own : kCommon, attribute, "");
}

}  // namespace ibscope::protocol
