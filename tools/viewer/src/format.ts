function scaled(value: number, step: number, units: string[]): string {
  let unit = 0;
  for (; Math.abs(value) >= step && unit + 1 < units.length; ++unit) value /= step;
  return `${Number(value.toPrecision(4))} ${units[unit]}`;
}

const unlessNull = (format: (value: number) => string) => (value: number | null) =>
  value === null ? "–" : format(value);

export const duration = unlessNull((ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]));
// A packet's size is exact.
export const size = unlessNull((bytes) =>
  bytes < 10_000
    ? `${Math.round(bytes)} B`
    : scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]),
);
export const rate = unlessNull((bits) =>
  scaled(bits, 1000, ["bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"]),
);
export const percent = unlessNull((share) => `${Number((100 * share).toPrecision(3))}%`);
export const count = unlessNull((value) => value.toLocaleString("en-US"));

export const seconds = (ns: number) => (ns / 1e9).toFixed(9);
export const hex = (value: number | bigint) => `0x${value.toString(16)}`;
export const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
export const plural = (number: number, noun: string) =>
  `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** "1.5ms" in nanoseconds, or null. */
export function parseTime(text: string): number | null {
  const [, number, unit] = /^(\d*\.?\d+)\s*(ns|us|µs|ms|s)$/i.exec(text) ?? [];
  const factor = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9 }[unit?.toLowerCase() ?? ""];
  return factor === undefined ? null : Math.round(Number(number) * factor);
}
