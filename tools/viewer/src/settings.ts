// Display options, which the program keeps from run to run.
import { coalesce, post, run } from "./api";
import { frontEnds } from "./front_end";
import { say } from "./messages";
import type { FieldInfo, OwnField, Start } from "./types";

export const trafficKinds: Record<string, string[]> = {
  skips: ["skip"],
  training: ["ts1", "ts2"],
  "link packets": ["link_packet"],
  "link state": ["link_state"],
};

export const choices = {
  theme: { system: "As the system", light: "Light", dark: "Dark" },
  numbers: { auto: "As suits the field", decimal: "Decimal", hex: "Hex" },
  time: { relative: "Since the first frame", delta: "Since the line above" },
};

const usual = {
  version: 1,
  theme: "system",
  numbers: "auto",
  time: "relative",
  wrap: false,
  detail: true,
  timeline: true,
  beep: false,
  hiddenTraffic: ["skips", "training"],
  addedFields: [] as string[], // Those that the list has only on request
  // The defaults of these two come from the front ends.
  hiddenFields: [] as string[],
  order: [] as string[],
  colours: {} as Record<string, string>,
  bases: {} as Record<string, string>, // By field: "decimal" or "hex"
};
export type Settings = typeof usual;

export const settings: Settings = structuredClone(usual);
export const fields = new Map<string, FieldInfo>();
/** Those among `fields` that the open trace describes itself. */
export const ownFields = new Map<string, OwnField>();
export const opcodes: string[] = [];

const watchers: (() => void)[] = [];
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let saved: Partial<Settings> = {};

// The program stores only what differs, so that what another tab has changed stays.
const save = coalesce(async () => {
  const [before, now] = [saved, structuredClone(settings)];
  await post("settings", { before: JSON.stringify(before), settings: JSON.stringify(now) });
  if (saved === before) saved = now;
});

function apply(): void {
  document.documentElement.dataset.theme =
    settings.theme === "system" ? (prefersDark.matches ? "dark" : "light") : settings.theme;
  watchers.forEach((react) => react());
}

const shape = (value: unknown) => Object.prototype.toString.call(value);
const among = (words: string[]) => (text: string) => words.includes(text);

const isOfOwnHeader = (name: string) =>
  /^\w+\.\w+$/.test(name) && !usual.order.includes(headerOf(name));

// For each option that holds texts, which it takes.
const takes: Partial<Record<keyof Settings, (text: string) => boolean>> = {
  theme: among(Object.keys(choices.theme)),
  numbers: among(Object.keys(choices.numbers)),
  time: among(Object.keys(choices.time)),
  hiddenTraffic: among(Object.keys(trafficKinds)),
  // A field of a trace that is not open may be hidden too.
  hiddenFields: (name) => fields.has(name) || isOfOwnHeader(name),
  addedFields: (name) => fields.has(name),
  order: (header) => usual.order.includes(header),
  colours: (colour) => CSS.supports("color", colour),
  bases: among(["decimal", "hex"]),
};

/** An option as someone may have typed it. What it leaves out is added to `faults`. */
function checked(key: keyof Settings, value: unknown, faults: string[]): unknown {
  const refuse = (wrong: unknown) => (faults.push(`${key} cannot be ${JSON.stringify(wrong)}`), []);
  const tidy = (text: unknown) => {
    const lower = typeof text === "string" ? text.trim().toLowerCase() : null;
    return lower !== null && takes[key]?.(lower) ? [lower] : refuse(text);
  };
  if (shape(value) !== shape(usual[key])) return refuse(value), usual[key];
  if (typeof value === "string") return tidy(value)[0] ?? usual[key];
  if (Array.isArray(value)) return value.flatMap(tidy);
  if (typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value as object).flatMap(([name, text]) =>
      tidy(text).map((good) => [name.toLowerCase(), good]),
    ),
  );
}

export function loadSettings(start: Start): void {
  start.fields.forEach((field) => fields.set(field.name, field));
  opcodes.push(...start.opcodes);
  usual.hiddenFields = frontEnds.flatMap((one) => one.hiddenFields ?? []);
  const outerFirst = [...frontEnds.filter((one) => one.isOutermost), ...frontEnds];
  usual.order = [...new Set([...outerFirst.flatMap((one) => one.headers), "payload", "crc"])];
  Object.assign(settings, structuredClone(usual));
  const faults: string[] = [];
  for (const [name, value] of Object.entries(start.settings)) {
    const key = (Object.keys(usual) as (keyof Settings)[]).find(
      (known) => known.toLowerCase() === name.toLowerCase(),
    );
    if (key) Object.assign(settings, { [key]: checked(key, value, faults) });
  }
  if (faults.length > 0) say(`viewer.json: ${faults.join("; ")}`, true);
  if (start.settings_fault !== "") say(start.settings_fault, true);
  settings.order = [...new Set([...settings.order, ...usual.order])];
  saved = structuredClone(settings);
  prefersDark.addEventListener("change", apply);
  apply();
}

export function takeOwnFields(own: OwnField[]): void {
  if (JSON.stringify(own) === JSON.stringify([...ownFields.values()])) return;
  ownFields.forEach((_, name) => fields.delete(name));
  ownFields.clear();
  for (const field of own) [fields, ownFields].forEach((map) => map.set(field.name, field));
  apply();
}

export function changeSettings(changes: Partial<Settings>): void {
  Object.assign(settings, changes);
  apply();
  run(save());
}

export function resetSettings(): void {
  saved = {};
  changeSettings(structuredClone(usual));
}

export function watchSettings(react: () => void): void {
  watchers.push(react);
}

export function toggled(list: string[], name: string, isIn: boolean): string[] {
  return [...list.filter((one) => one !== name), ...(isIn ? [name] : [])];
}

const fieldsOfEveryLine = /^(frame\.(number|len)|time_ns|dir|row\.(?!frames|connection).*)$/;

/** Whether the list has the field unless it is hidden. */
export function isUsuallyListed(name: string): boolean {
  return (
    fieldsOfEveryLine.test(name) ||
    ownFields.has(name) ||
    (usual.order.includes(headerOf(name)) && name !== "mad.data")
  );
}

export function isListed(name: string): boolean {
  return isUsuallyListed(name)
    ? !settings.hiddenFields.includes(name)
    : settings.addedFields.includes(name);
}

export function listField(name: string, isShown: boolean): void {
  changeSettings(
    isUsuallyListed(name)
      ? { hiddenFields: toggled(settings.hiddenFields, name, !isShown) }
      : { addedFields: toggled(settings.addedFields, name, isShown) },
  );
}

export function hiddenKinds(): string {
  return settings.hiddenTraffic
    .flatMap((name) => trafficKinds[name] ?? [])
    .sort()
    .join(",");
}

export function headerOf(field: string): string {
  return field.endsWith(".crc") ? "crc" : (field.split(".")[0] ?? "");
}

export function colourOf(header: string): string {
  return (
    settings.colours[header] ??
    frontEnds.map((one) => one.colours?.[header]).find(Boolean) ??
    (header === "payload" || header === "crc" ? "#8b95a5" : "#c07a3a")
  );
}
