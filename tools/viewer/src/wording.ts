// The program words its messages for the command line. This puts them into the page's words.

/** The page's name for what a flag sets. The Record tab's fields take their labels from here. */
export const labels = {
  device: "Device",
  replay: "File that the link carries",
  probe: "Probe, for a waveform",
  prefix: "Prefix of its signals",
  protocol: "Protocol",
  rate: "Rate",
  width: "Width",
  timing: "Timing",
  mode: "Mode",
  buffer: "Buffer",
  position: "Before the trigger",
  count: "Stop after packets",
  duration: "Stop after time",
  upload: "Upload only",
  drop: "Leave out",
  output: "Save as",
  codes: "10-bit codes",
  when: "Trigger",
  dscp: "DSCP=priority",
  level: "Level",
};
export type FieldName = keyof typeof labels;

const flag = /(?<=^|[ '])--([a-z][a-z-]*)/g;

/** The field that a message is about, if it starts with one. */
export function fieldIn(message: string): FieldName | undefined {
  const name = /^--([a-z-]+):/.exec(message)?.[1] ?? "";
  return name in labels ? (name as FieldName) : undefined;
}

function lineInPageWords(line: string): string {
  const fits = (clause: string) =>
    !clause.includes("'ibscope ") &&
    [...clause.matchAll(flag)].every(([, name = ""]) => name in labels);
  // Advice that the page cannot follow comes after a semicolon or a full stop.
  const [first = "", ...advice] = line.replace(" or --gbps", "").split(/(?=; |\. )/);
  return [first, ...advice.filter(fits)]
    .join("")
    .replace(flag, (_, name: string) => (name in labels ? `“${labels[name as FieldName]}”` : name));
}

/** Only the first line is the program's. Those below it quote what the user typed. */
export function inPageWords(message: string): string {
  const [first = "", ...quoted] = message.split("\n");
  return [lineInPageWords(first), ...quoted].join("\n");
}
