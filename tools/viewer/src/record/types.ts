// What the server says of a recording.
import type { FieldName } from "../wording";

export type FormValues = Partial<Record<FieldName, string>>;

export interface Seen {
  packets: number;
  link_packets: number;
  bytes: number;
  errors: number;
  link: string;
}

/** How far a trigger has got. */
export interface Reach {
  furthest_state?: string | null;
  state_entries?: Record<string, number> | null;
}

export interface Counts extends Reach {
  dropped: number;
  lost: number;
  counters: Record<string, number>;
  seen: Seen[];
}

export interface Progress
  extends Counts,
    Record<
      | "elapsed_ns"
      | "triggers"
      | "recorded"
      | "written_bytes"
      | "window_bytes"
      | "before_trigger_bytes"
      | "uploaded_bytes"
      | "upload_bytes"
      | "buffer_fill",
      number
    > {
  state: string;
  mode: string;
  sequencer_state: string | null;
  share_replayed: number | null;
}

export interface Summary extends Counts {
  packets: number;
  link_packets: number;
  triggered: boolean;
  overwritten: number;
}

/** The counts since arming, at one moment. */
export interface Sample {
  elapsed_ns: number;
  bytes: [number, number];
  packets: number;
  errors: number;
}

export interface Recording {
  number: number;
  running: boolean;
  form: FormValues;
  output: string;
  progress: Progress | null;
  written_before_trigger: number;
  samples: Sample[];
  summary: Summary | null;
  missed_trigger: boolean;
  messages: string;
}
