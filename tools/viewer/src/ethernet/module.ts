import type { FrontEnd } from "../front_end";
import type { Packet } from "../types";

const ecnNames = ["not ECN-capable", "ECT(1)", "ECT(0)", "CE"];
const isEcn = (field: string) => field === "ip.dsfield.ecn" || field === "ipv6.tclass.ecn";
const valueOf = (packet: Packet, field: string) =>
  packet.fields.find(([name]) => name === field)?.[1];
const has = (packet: Packet, header: RegExp) => packet.fields.some(([name]) => header.test(name));

export default {
  name: "ethernet",
  headers: ["eth", "ieee8021ad", "vlan", "ip", "ipv6", "udp", "macc"],
  isOutermost: true,
  recordRates: ["10g", "25g", "40g", "100g"],
  colours: {
    eth: "#6366f1",
    ieee8021ad: "#06b6d4",
    vlan: "#06b6d4",
    ip: "#3b82f6",
    ipv6: "#3b82f6",
    udp: "#84a216",
    macc: "#e0568a",
  },
  hiddenFields: (
    "eth.type eth.len ieee8021ad.dei vlan.dei vlan.etype ip.version ip.hdr_len ip.dsfield ip.len " +
    "ip.id ip.flags ip.frag_offset ip.ttl ip.proto ip.checksum ipv6.version ipv6.tclass ipv6.flow " +
    "ipv6.plen ipv6.nxt ipv6.hlim udp.srcport udp.dstport udp.length udp.checksum macc.opcode " +
    "macc.cbfc.enbv"
  ).split(" "),
  hexFields:
    /^(eth\.type|vlan\.etype|ip\.(dsfield|flags|checksum)|ipv6\.(tclass|flow)|udp\.checksum|macc\.(opcode|cbfc\.enbv))$/,
  labels: {
    "vlan.id": "vlan",
    "ieee8021ad.id": "outer vlan",
    ...Object.fromEntries(
      Array.from({ length: 8 }, (_, n) => [`macc.cbfc.pause_time.c${n}`, `priority ${n}`]),
    ),
  },
  meaning(field, value) {
    if (isEcn(field)) return { text: ecnNames[Number(value)] ?? "", isBad: value === "3" };
    if (!field.includes("pause_time")) return undefined;
    return { text: value === "0" ? "no pause" : `${value} quanta`, isBad: value !== "0" };
  },
  isQuiet(field, value, packet) {
    if (isEcn(field)) return value !== "3";
    if (field.endsWith(".dscp")) return value === "0";
    if (field === "eth.src" || field === "eth.dst") return has(packet, /^(ip|ipv6|grh)\./);
    if (field === "row.decoded") return packet.name === "pfc" || packet.name === "pause";
    const priority = /^macc\.cbfc\.pause_time\.c(\d)$/.exec(field)?.[1];
    const enabled = priority && Number(valueOf(packet, "macc.cbfc.enbv"));
    return typeof enabled === "number" && ((enabled >> Number(priority)) & 1) === 0;
  },
} satisfies FrontEnd;
