// What the server sends. Times are nanoseconds since the first frame.

export interface Status {
  done: boolean;
  share: number;
  error: string;
  notices: string[];
}

export interface FieldInfo {
  name: string;
  type: "integer" | "gid" | "seconds" | "flag" | "bytes" | "ipv4" | "mac" | "text";
  bits: number;
}

/** One that the trace describes itself. Numbers are in decimal, as a packet's fields have them. */
export interface OwnField extends FieldInfo {
  values: Record<string, string>;
  bad: string[];
}

export interface Probe {
  period_ps: number;
  channels: { name: string; dir: number; is_stream: boolean; carries: boolean }[];
}

export interface FrontEndInfo {
  name: string;
  headers: string[];
  opcode_field: string;
}

export interface Start {
  version: string;
  folder: string;
  file: string;
  fields: FieldInfo[];
  opcodes: string[];
  front_ends: FrontEndInfo[];
  rates: string[];
  settings: Record<string, unknown>;
  settings_fault: string;
}

export interface Mark {
  frame: number;
  time_ns: number;
}

export interface Facts {
  status: Status;
  version: string;
  cards: string[]; // Empty for a trace of one link
  frames: number;
  duration_ns: number;
  end_ns: number; // Of the last frame, error or gap
  errors: number;
  gaps: number;
  credits: boolean; // It shows how many credits a sender has
  congestion: boolean; // It has a mark, a CNP or a pause
  lanes: number[];
  triggers: Mark[];
  markers: (Mark & { text: string })[];
  names: Record<string, string>; // By LID, once the whole trace is read
  comment: string;
  can_change: boolean;
  own_fields: OwnField[];
  probe: Probe | null;
  settings: Record<string, unknown> | null;
  assignments: { qp: string; protocol: string; peer?: string; decoder?: string }[] | null;
}

export interface Packet extends Mark {
  type: "packet";
  key: number;
  frame_before: number; // Its own, if it has one
  card: number;
  dir: number | null;
  order: string; // Of its PSN, if that is not the next
  kind: string;
  name: string;
  src: string;
  dst: string;
  decoded: string;
  highlights?: string;
  note: string;
  length: number;
  payload_bytes: number;
  payload: string;
  errors: string[];
  faults: { text: string; place: [number, number] }[]; // One for each error
  trigger: boolean;
  marker: string;
  fields: [string, string][];
  // Only in detail.
  hex?: string;
  codes?: [code: number, isBad: boolean, hasWrongDisparity: boolean][];
  places?: Record<string, [number, number]>;
}

export interface Row extends Mark {
  type: "row";
  key: number;
  card: number;
  dir: number;
  complete: boolean;
  bytes: number | null;
  latency_ns: number | null;
  connection: number | null;
  packets: number;
  retries: number;
  operation: string;
  src: string;
  dst: string;
  detail: string;
  decoded: string;
  status: string;
  frames: string;
  retry_text: string;
  records: string[];
}

export type Item = Packet | Row;

export interface Items<T = Item> {
  status: Status;
  count: number;
  items: T[];
}

export interface Place {
  status: Status;
  position: number | null;
  match?: number;
  count?: number;
  counted?: boolean;
}

export interface Timeline {
  status: Status;
  link_bits_per_second: number[];
  from_ns: number;
  to_ns: number;
  directions: {
    lanes: { lane: number; bytes: number[] }[];
    packets: number[];
    paused_ns: number[];
    credit: (number | null)[];
  }[];
  errors: number[];
  gaps: number[];
  marks: number[];
  cnps: number[];
  pause_frames: number[];
  latency_ns: number[];
}

export interface ConnectionEnd {
  address: string;
  qp: number | null;
  messages: number;
  bytes: number;
  retries: number;
}

export interface Connection {
  connection: number;
  last_frame: number;
  service: string;
  origin: string;
  state: string;
  protocol: string | null;
  mtu: number | null;
  handshake: Record<"req" | "rep" | "rtu" | "rej", number | null> | null;
  dreq: number | null;
  ends: [ConnectionEnd, ConnectionEnd];
}
