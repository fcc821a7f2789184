// The signals of UPLI that the waveform shows.
import { hex } from "../format";
import type { Packet } from "../types";
import type { Bus } from "../waves";

const channels = ["request", "data", "read", "write"];

const valueIn = (packet: Packet, field: string) =>
  packet.fields.find(([name]) => name === `upli.${field}`)?.[1];

function textOf(packet: Packet, field: string): string {
  if (field === "payload") return packet.payload === "" ? "–" : `${packet.payload.slice(0, 8)}…`;
  const value = valueIn(packet, field);
  if (value === undefined) return packet.errors.length > 0 ? "X" : "–";
  if (field === "cmd" && packet.name.startsWith("upli.")) return packet.name.slice(5);
  return field === "addr" || field === "cmd" ? hex(BigInt(value)) : value;
}

export const upli: Bus = {
  signals: [
    ["ReqVld", "request"],
    ["ReqCmd", "request", "cmd"],
    ["ReqTag", "request", "tag"],
    ["ReqAddr", "request", "addr"],
    ["ReqVC", "request", "vc"],
    ["ReqPool", "request", "pool"],
    ["ReqCreditVld", "request credit"],
    ["OrigDataVld", "data"],
    ["OrigData", "data", "payload"],
    ["OrigDataLast", "data", "last"],
    ["OrigDataCreditVld", "data credit"],
    ["RdRspVld", "read"],
    ["RdRspTag", "read", "tag"],
    ["RdRspStatus", "read", "status"],
    ["RdRspData", "read", "payload"],
    ["RdRspCreditVld", "read credit"],
    ["WrRspVld", "write"],
    ["WrRspTag", "write", "tag"],
    ["WrRspStatus", "write", "status"],
    ["WrRspCreditVld", "write credit"],
  ],
  frames: "upli.version",
  first: "upli.cmd",
  cycleOf(packet) {
    const cycle = valueIn(packet, "cycle");
    return cycle === undefined ? undefined : Number(cycle);
  },
  channelOf(packet) {
    const channel = channels[Number(valueIn(packet, "channel"))] ?? "";
    return packet.kind === "link_packet" ? `${channel} credit` : channel;
  },
  valueOf(packet, field) {
    const text = textOf(packet, field);
    return { text, isBad: text === "X" || (field === "status" && /^[1-9]/.test(text)) };
  },
};
