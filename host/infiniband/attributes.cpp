// Layouts come from libibmad where it has them. Names are Wireshark's where it has those.
#include "ibscope/protocol/attributes.hpp"

#include <infiniband/mad.h>

#include "group_builder.hpp"

namespace ibscope::protocol {
namespace {

using namespace mad;

constexpr std::uint32_t kSmpDataAt = 64;
// In a record of the SA, a LID and two more bytes come before the attribute.
constexpr std::uint32_t kRecordKeyBytes = 4;

Guard bits_are(std::uint32_t bit, std::uint32_t bits, Value value, Value mask = ~Value{0}) {
  return {{Source::kHeader, Header::kMad, bit, bits}, mask & ones(bits), value};
}

Guard class_is(std::uint8_t value) { return bits_are(kMadMgmtclass.bit, 8, value); }
Guard is_smp() { return bits_are(kMadMgmtclass.bit, 8, kSubnet, 0x7F); }
Guard attribute_is(std::uint16_t value) { return bits_are(kMadAttributeid.bit, 16, value); }

Place in_smp(std::uint16_t attribute) {
  return {{is_smp(), attribute_is(attribute)}, 8 * kSmpDataAt};
}

Place in_pm(std::uint16_t attribute) {
  return {{class_is(kPerformance), attribute_is(attribute)}, 8 * kSmpDataAt};
}

Place in_cm(std::uint16_t attribute, std::vector<Guard> guards = {}) {
  guards.insert(guards.begin(), {class_is(kCommunication), attribute_is(attribute)});
  return {guards, 8 * info(Header::kMad).bytes};
}

// Only a MAD that is no later segment, and no ACK, starts with a record.
Place in_sa(std::uint16_t attribute, std::uint32_t offset = 0) {
  return {{class_is(kAdministration), attribute_is(attribute), bits_are(8 * kRmppAt + 8, 7, 0),
           bits_are(8 * kRmppAt + 32, 31, 0)},
          8 * (kSaDataAt + offset)};
}

Place rmpp_of_type(std::uint8_t type) {
  return {{class_is(kAdministration), bits_are(8 * kRmppAt + 8, 8, type)}};
}

void add_class_headers(GroupBuilder& b) {
  b.group("smplid.", {{{is_smp()}}}).library(IB_MAD_MKEY_F, "mkey");
  b.group("smpdirected.", {{{class_is(kDirected)}}})
      .library(IB_DRSMP_HOPCNT_F, "hopcount hoppointer - d")
      .library(IB_DRSMP_DRDLID_F, "drdlid drslid")
      .library(IB_DRSMP_PATH_F, "initialpath returnpath")
      .at(4, "smpstatus:16");
  b.group("rmpp.", {{{class_is(kAdministration)}}})
      .library(IB_SA_RMPP_VERS_F,
               "rmppversion rmpptype rresptime rmppflags rmppstatus data1 - data2");
  b.group("rmpp.", {rmpp_of_type(IB_RMPP_TYPE_DATA), rmpp_of_type(IB_RMPP_TYPE_ACK)})
      .library(IB_SA_RMPP_SEGNUM_F, "segmentnumber");
  b.group("rmpp.", {rmpp_of_type(IB_RMPP_TYPE_DATA)}).library(IB_SA_RMPP_LEN_F, "payloadlength");
  b.group("rmpp.", {rmpp_of_type(IB_RMPP_TYPE_ACK)}).library(IB_SA_RMPP_NEWWIN_F, "newwindowlast");
  b.group("sa.", {{{class_is(kAdministration)}}})
      .library(IB_SA_MKEY_F, "smkey attributeoffset componentmask");
}

void add_subnet_attributes(GroupBuilder& b) {
  constexpr std::uint32_t kNodeInfoBytes = 40;
  b.group("nodedescription.", {in_smp(IB_ATTR_NODE_DESC),
                               in_sa(IB_SA_ATTR_NODERECORD, kRecordKeyBytes + kNodeInfoBytes)})
      .library(IB_NODE_DESC_F, "nodestring:text");
  b.group("nodeinfo.", {in_smp(IB_ATTR_NODE_INFO), in_sa(IB_SA_ATTR_NODERECORD, kRecordKeyBytes)})
      .library(IB_NODE_FIRST_F,
               "baseversion classversion nodetype numports systemimageguid nodeguid portguid "
               "partitioncap deviceid revision localportnum vendorid",
               true);
  b.group("switchinfo.",
          {in_smp(IB_ATTR_SWITCH_INFO), in_sa(IB_SA_ATTR_SWITCHINFORECORD, kRecordKeyBytes)})
      .library(IB_SW_FIRST_F,
               "linearfdbcap randomfdbcap multicastfdbcap linearfdbtop defaultport "
               "defaultmulticastprimaryport defaultmulticastnotprimaryport lifetimevalue "
               "portstatechange optimizedsltovlmappingprogramming lidsperport "
               "partitionenforcementcap inboundenforcementcap outboundenforcementcap "
               "filterrawinboundcap filterrawoutboundcap enhancedportzero =",
               true);
  b.group("portinfo.",
          {in_smp(IB_ATTR_PORT_INFO), in_sa(IB_SA_ATTR_PORTINFORECORD, kRecordKeyBytes)})
      .library(
          IB_PORT_FIRST_F,
          "m_key guid lid mastersmlid capabilitymask diagcode m_keyleaseperiod localportnum "
          "linkwidthenabled linkwidthsupported linkwidthactive linkspeedsupported portstate "
          "portphysicalstate linkdowndefaultstate m_keyprotectbits lmc linkspeedactive "
          "linkspeedenabled neighbormtu mastersmsl vlcap inittype vlhighlimit "
          "vlarbitrationhighcap vlarbitrationlowcap inittypereply mtucap vlstallcount hoqlife "
          "operationalvls partitionenforcementinbound partitionenforcementoutbound "
          "filterrawinbound filterrawoutbound m_keyviolations p_keyviolations q_keyviolations "
          "guidcap clientreregister = subnettimeout resptimevalue localphyerrors overrunerrors "
          "maxcredithint linkroundtriplatency",
          true)
      .library(IB_PORT_CAPMASK2_F, "= = = =");
  b.group("portinfo.capabilitymask.",
          {in_smp(IB_ATTR_PORT_INFO), in_sa(IB_SA_ATTR_PORTINFORECORD, kRecordKeyBytes)})
      .at(20,
          "-:4 linkspeedwidthpairstablesupported:1 otherlocalchangesnoticesupported:1 "
          "clientregistrationsupported:1 linkroundtriplatencysupported:1 "
          "bootmanagementsupported:1 capabilitymasknoticesupported:1 drnoticesupported:1 "
          "vendorclasssupported:1 devicemanagementsupported:1 reinitsupported:1 "
          "snmptunnelingsupported:1 communicationmanagementsupported:1 -:3 "
          "pkeyswitchexternalporttrapsupported:1 systemimageguidsupported:1 smdisabled:1 "
          "ledinfosupported:1 pkeynvram:1 mkeynvram:1 slmappingsupported:1 "
          "automaticmigrationsupported:1 optionalipdsupported:1 trapsupported:1 "
          "noticesupported:1 issm:1");
  b.group("sminfo.", {in_smp(IB_ATTR_SMINFO), in_sa(IB_SA_ATTR_SMINFORECORD, kRecordKeyBytes)})
      .library(IB_SMINFO_GUID_F, "guid sm_key actcount priority smstate");
  b.group("guidinfo.", {in_smp(IB_ATTR_GUID_INFO), in_sa(IB_SA_ATTR_GUIDINFORECORD, 8)})
      .library(IB_GI_GUID0_F, "= = = = = = = =");
  b.group("linearforwardingtable.", {in_smp(IB_ATTR_LINEARFORWTBL), in_sa(IB_SA_ATTR_LFTRECORD, 8)})
      .library(IB_LINEAR_FORW_TBL_F, "ports");
  b.group("p_keytable.", {in_smp(IB_ATTR_PKEY_TBL), in_sa(IB_SA_ATTR_PKEYTABLERECORD, 8)})
      .at(0, "p_keytableblock:512");
  b.group("notice.", {in_smp(NOTICE), in_sa(NOTICE)})
      .library(IB_NOTICE_IS_GENERIC_F,
               "isgeneric type producertypevendorid trapnumberdeviceid issuerlid noticetoggle "
               "noticecount datadetails datalid");
}

void add_sa_records(GroupBuilder& b) {
  b.group("sa.", {in_sa(IB_SA_ATTR_NODERECORD), in_sa(IB_SA_ATTR_SWITCHINFORECORD),
                  in_sa(IB_SA_ATTR_SMINFORECORD), in_sa(IB_SA_ATTR_GUIDINFORECORD),
                  in_sa(IB_SA_ATTR_LFTRECORD), in_sa(IB_SA_ATTR_PKEYTABLERECORD)})
      .library(IB_SA_NR_LID_F, "lid");
  b.group("sa.", {in_sa(IB_SA_ATTR_PORTINFORECORD)}).at(0, "endportlid:16 portnum:8");
  b.group("pathrecord.", {in_sa(IB_SA_ATTR_PATHRECORD)})
      .library(IB_SA_PR_DGID_F, "dgid sgid dlid slid numbpath sl")
      .at(0, "serviceid:64")
      .at(44,
          "rawtraffic:1 -:3 flowlabel:20 hoplimit:8 tclass:8 reversible:1 -:7 p_key:16 "
          "qosclass:12 -:4 mtuselector:2 mtu:6 rateselector:2 rate:6 packetlifetimeselector:2 "
          "packetlifetime:6 preference:8");
  b.group("mcmemberrecord.", {in_sa(IB_SA_ATTR_MCRECORD)})
      .library(IB_SA_MCM_MGID_F,
               "mgid portgid q_key mlid sl mtu rate tclass p_key flowlabel joinstate proxyjoin")
      .at(38,
          "mtuselector:2 -:30 rateselector:2 -:6 packetlifetimeselector:2 packetlifetime:6 "
          "-:24 hoplimit:8 scope:4");
  b.group("linkrecord.", {in_sa(IB_SA_ATTR_LINKRECORD)})
      .at(0, "fromlid:16 fromport:8 toport:8 tolid:16");
  // Wireshark files these under the link record.
  b.group("linkrecord.", {in_sa(IB_SA_ATTR_SERVICERECORD)})
      .library(IB_SA_SR_ID_F,
               "serviceid servicegid servicep_key servicelease servicekey:bytes servicename "
               "servicedata");
  b.group("informinfo.", {in_sa(IB_SA_ATTR_INFORMINFO), in_sa(IB_SA_ATTR_INFORMINFORECORD, 24)})
      .at(0,
          "gid:128 lidrangebegin:16 lidrangeend:16 -:16 isgeneric:8 subscribe:8 type:16 "
          "trapnumberdeviceid:16 qpn:24 -:3 resptimevalue:5 -:8 producertypevendorid:24");
}

void add_performance_attributes(GroupBuilder& b) {
  b.group("classportinfo.",
          {in_pm(CLASS_PORT_INFO), in_sa(CLASS_PORT_INFO), in_cm(CLASS_PORT_INFO)})
      .library(IB_CPI_BASEVER_F,
               "baseversion classversion capabilitymask capabilitymask2 resptimevalue redirectgid "
               "redirecttc redirectsl redirectfl redirectlid redirectpkey redirectqp redirectqkey "
               "trapgid traptc trapsl trapfl traplid trappkey traphl trapqp trapqkey");
  b.group("portcounters.", {in_pm(IB_GSI_PORT_COUNTERS)})
      .library(IB_PC_FIRST_F, "= = = = = = = = = = = = = = = = = = = =");
  b.group("portcounters_ext.", {in_pm(IB_GSI_PORT_COUNTERS_EXT)})
      .library(IB_PC_EXT_FIRST_F, "= = = = = = = = = =");
}

// The names in a path of a REQ are those of a primary one, or of an alternate one.
std::string path_members(const std::string& prefix) {
  std::string members;
  for (const char* member : {"locallid:16", "remotelid:16", "localgid:128", "remotegid:128",
                             "flowlabel:20", "reserved0:6", "pktrate:6", "tfcclass:8", "hoplim:8",
                             "sl:4", "subnetlocal:1", "reserved1:3", "localacktout:5"}) {
    members += (members.empty() ? "" : " ") + prefix + member;
  }
  return members;
}

void add_cm_messages(GroupBuilder& b) {
  b.group("cm.req", {in_cm(kReq)}).at(0, ":32");
  b.group("cm.req.", {in_cm(kReq)})
      .at(8,
          "serviceid:64 localcaguid:64 -:32 localqkey:32 localqpn:24 responderres:8 localeecn:24 "
          "initdepth:8 remoteeecn:24 remoteresptout:5 transpsvctype:2 e2eflowctrl:1 startpsn:24 "
          "localresptout:5 retrcount:3 pkey:16 pppmtu:4 rdcexist:1 rnrretrcount:3 maxcmretr:4 "
          "srq:1 ext_transport:3")
      .at(52, path_members("prim_"))
      .at(95, "-:5 prim_reserved2:3")
      .at(96, path_members("alt_"))
      .at(140, "private:736");

  // RDMA CM has service IDs of its own, and puts IP addresses first in the private data.
  constexpr std::uint32_t kData = info(Header::kMad).bytes;
  const Guard over_ip = bits_are(8 * (kData + 8), 40, 1);
  const auto ip_version_is = [](Value version) { return bits_are(8 * (kData + 141), 4, version); };
  b.group("cm.req.", {in_cm(kReq, {over_ip})})
      .at(8, "serviceid.prefix:40:bytes serviceid.protocol:8 serviceid.dport:16")
      .at(140,
          "ip_cm.majv:4 ip_cm.minv:4 ip_cm.ipv:4 ip_cm.reserved:4 ip_cm.sport:16 -:256 "
          "ip_cm.private:448");
  b.group("cm.req.ip_cm.", {in_cm(kReq, {over_ip, ip_version_is(4)})})
      .at(144, "-:96 sip4:32:ipv4 -:96 dip4:32:ipv4");
  b.group("cm.req.ip_cm.", {in_cm(kReq, {over_ip, ip_version_is(6)})}).at(144, "sip6:128 dip6:128");

  for (const auto& [name, at] :
       {std::pair{"prim_localgid_ipv4:32:ipv4", 56U}, {"prim_remotegid_ipv4:32:ipv4", 72U}})
    b.group("cm.req.", {in_cm(kReq, {bits_are(8 * (kData + at), 96, 0xFFFF)})}).at(at + 12, name);

  b.group("cm.rep", {in_cm(kRep)}).at(0, ":32");
  b.group("cm", {{{class_is(kCommunication)}, 8 * info(Header::kMad).bytes}}).presence();
  for (const auto& [name, message] : {std::pair{"rtu", kRtu},
                                      {"mra", kMra},
                                      {"rej", kRej},
                                      {"dreq", kDreq},
                                      {"drsp", kDrep},
                                      {"drep", kDrep},
                                      {"sidr_req", kSidrReq},
                                      {"sidr_rep", kSidrRep}})
    b.group(std::string("cm.") + name, {in_cm(message)}).presence();
  b.group("cm.rep.", {in_cm(kRep)})
      .at(4,
          "remotecommid:32 localqkey:32 localqpn:24 -:8 localeecn:24 -:8 startpsn:24 -:8 "
          "respres:8 initdepth:8 tgtackdelay:5 failoveracc:2 e2eflowctrl:1 rnrretrcount:3 srq:1 "
          "reserved:4 localcaguid:64 private:1568");
  const std::string ids = "localcommid:32 remotecommid:32 ";
  b.group("cm.rtu.", {in_cm(kRtu)}).at(0, ids + "private:1792");
  b.group("cm.mra.", {in_cm(kMra)}).at(0, ids + "msgmra:2 -:6 servicetimeout:5");
  b.group("cm.rej.", {in_cm(kRej)})
      .at(0, ids + "msgrej:2 reserved0:6 rejinfolen:7 reserved1:1 reason:16 ari:576 private:1184");
  b.group("cm.dreq.", {in_cm(kDreq)}).at(0, ids + "-:32 private:1760");
  b.group("cm.req.", {in_cm(kDreq)}).at(8, "remoteqpneecn:24");
  b.group("cm.drsp.", {in_cm(kDrep)}).at(0, ids + "private:1792");
  b.group("cm.sidr_req.", {in_cm(kSidrReq)}).at(0, "requestid:32 pkey:16 -:16 serviceid:64");
  b.group("cm.sidr_rep.", {in_cm(kSidrRep)})
      .at(0, "requestid:32 status:8 -:24 qpn:24 -:8 serviceid:64 qkey:32");
}

}  // namespace

std::span<const FieldGroup> attribute_groups() {
  static const std::vector<FieldGroup> kGroups = [] {
    GroupBuilder builder;
    add_class_headers(builder);
    add_subnet_attributes(builder);
    add_sa_records(builder);
    add_performance_attributes(builder);
    add_cm_messages(builder);
    return builder.finish();
  }();
  return kGroups;
}

}  // namespace ibscope::protocol
