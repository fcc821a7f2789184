// The signals of UPLI that the waveform shows.
import { hex } from "../format";
import type { Packet } from "../types";
import type { Bus } from "../waves";

const valueIn = (packet: Packet, field: string) =>
  packet.fields.find(([name]) => name === `upli.${field}`)?.[1];

function textOf(packet: Packet, field: string): string {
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
    ["ReqCreditVld", "credit"],
    ["RdRspVld", "response"],
    ["RdRspTag", "response", "tag"],
    ["RdRspStatus", "response", "status"],
  ],
  frames: "upli.channel == 0 or (upli.channel == 2 and upli.credit == 0)",
  first: "upli.cmd",
  cycleOf(packet) {
    const cycle = valueIn(packet, "cycle");
    return cycle === undefined ? undefined : Number(cycle);
  },
  channelOf(packet) {
    if (packet.kind === "link_packet") return "credit";
    return valueIn(packet, "channel") === "0" ? "request" : "response";
  },
  valueOf(packet, field) {
    const text = textOf(packet, field);
    return { text, isBad: text === "X" || (field === "status" && /^[1-9]/.test(text)) };
  },
};
