import type { FrontEnd } from "../front_end";

const nakNames = ["sequence", "invalid request", "access", "operational", "invalid RD request"];

function syndromeText(syndrome: number): string {
  const code = syndrome & 31;
  return ["ACK", "RNR NAK", "reserved", `NAK ${nakNames[code] ?? code}`][(syndrome >> 5) & 3] ?? "";
}

const isCongestionBit = (field: string) => field === "bth.fecn" || field === "bth.becn";

export default {
  name: "infiniband",
  headers: (
    "lrh grh bth rwh rdeth deth xrceth reth atomiceth aeth atomicacketh immdt ieth " + "mad link"
  ).split(" "),
  recordRates: ["sdr", "ddr", "qdr"],
  colours: {
    lrh: "#3b82f6",
    grh: "#06b6d4",
    bth: "#22a55a",
    reth: "#d9a406",
    atomiceth: "#d9a406",
    aeth: "#a855f7",
    atomicacketh: "#a855f7",
    mad: "#14b8a6",
    deth: "#84a216",
    link: "#6366f1",
  },
  hiddenFields: (
    "lrh.lver lrh.sl lrh.reserved2 lrh.lnh lrh.reserved5 lrh.pktlen grh.ipver grh.tclass grh.flowlabel grh.paylen " +
    "grh.nxthdr grh.hoplmt bth.se bth.m bth.padcnt bth.tver bth.p_key bth.reserved8 bth.reserved7 bth.a deth.q_key " +
    "atomiceth.va atomiceth.r_key aeth.syndrome.reserved aeth.syndrome.opcode aeth.syndrome.credit_count " +
    "aeth.syndrome.error_code mad.baseversion mad.mgmtclass mad.classversion mad.method mad.status " +
    "mad.classspecific mad.transactionid link.lpcrc invariant.crc variant.crc"
  ).split(" "),
  hexFields:
    /qp|guid|\.va$|syndrome$|transactionid|attributeid|method|mgmtclass|serviceid$|dt$|commid|eecn/,
  addressFields: ["lrh.slid", "lrh.dlid"],
  nameFields: ["bth.opcode", "mad.attributeid"],
  contentsField: "mad.attributeid",
  meaning(field, value) {
    if (isCongestionBit(field) && value === "1") return { text: "set", isBad: true };
    if (field !== "aeth.syndrome") return undefined;
    const text = syndromeText(Number(value));
    return { text, isBad: text.includes("NAK") };
  },
  isQuiet: (field, value) => isCongestionBit(field) && value === "0",
} satisfies FrontEnd;
