// The JSON of `report ualink`. docs/guide/ualink.md says what the figures mean.

export interface LinkCounts {
  tx_flits: number;
  rx_flits: number;
  crc_errors: number;
  replays: number;
  messages: number;
  utilisation: number;
  peak_backlog: number;
  mean_wait_ns: number;
}

export type Way = "up" | "down";
export type Port = Record<"port" | "accelerator" | "switch", number> & Record<Way, LinkCounts>;

export interface Pod {
  accelerators: number;
  switches: number;
  time_ns: number;
  tap_port: number;
  tap_side: string;
  posted: number;
  completed: number;
  failed: number;
  layers: { layer: string; mean_ns: number; max_ns: number }[];
  ports: Port[];
  stages: string[];
  recent: {
    operation: string;
    src: number;
    dst: number;
    tag: number;
    status: number;
    marks_ns: number[];
  }[];
}

export interface Flow {
  src: number | null;
  dst: number | null;
  transactions: number;
  completed: number;
  failed: number;
  unknown: number;
  bits_per_second: number | null;
  mean_ns: number | null;
}

export interface Account {
  channel: string;
  port: number;
  account: string;
  spent: number;
  peak_use: number | null;
  most: number | null;
  left: number | null;
}

export interface Ualink {
  flows: Flow[];
  credits: Account[];
  pod: Pod | null;
}
