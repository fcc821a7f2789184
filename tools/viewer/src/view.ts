// What is being looked at. The URL holds all of it.

export const levels = ["packet", "transport", "mad", "sa", "srp", "scsi"];

const usual = {
  file: "",
  tab: "trace",
  level: "packet",
  filter: "",
  find: "",
  only: "", // The frames that the report of errors lists for this LAYER/KIND
  frame: "", // The selected one, or "trigger" until that is found
  event: "", // The key of the selected line, if that has no frame number
  card: "", // Whose link is measured, in a trace of several
  zoom: "", // FROM-TO in nanoseconds
  a: "",
  b: "",
  vl: "",
  report: "errors",
  between: "", // Reports are for the time between the cursors
  rate: "", // Of the link, for a trace that does not say
  dscp: "", // As for `verify --dscp`
  plan: "",
  anchor: "",
  node: "", // The GUID of the selected one
  trigger: "", // The Record tab's
  trying: "", // It is tried on the trace
};
export type View = typeof usual;
type Key = keyof View;

const keys = Object.keys(usual) as Key[];
const stepsInHistory: Key[] = ["file", "tab", "level", "filter", "only", "report"];
const watchers: { keys: Key[]; react: () => void }[] = [];
let writing = 0;

function fromUrl(address: string): View {
  const found = new URLSearchParams(new URL(address).hash.slice(1));
  return Object.fromEntries(keys.map((key) => [key, found.get(key) ?? usual[key]])) as View;
}

function url(): string {
  return `#${new URLSearchParams(keys.filter((key) => view[key] !== usual[key]).map((key) => [key, view[key]]))}`;
}

export const view: Readonly<View> = fromUrl(location.href);

export function watch(keys: Key[], react: () => void): void {
  watchers.push({ keys, react });
}

export function change(changes: Partial<View>, isStep = true): void {
  const changed = keys.filter((key) => (changes[key] ?? view[key]) !== view[key]);
  const pushes = isStep && changed.some((key) => stepsInHistory.includes(key));
  if (pushes) history.replaceState(null, "", url());
  Object.assign(view, changes);
  if (pushes) history.pushState(null, "", url());
  // Browsers limit how often the URL may change.
  clearTimeout(writing);
  writing = setTimeout(() => history.replaceState(null, "", url()), 100);
  tell(changed);
}

function tell(changed: Key[]): void {
  for (const watcher of watchers)
    if (watcher.keys.some((key) => changed.includes(key))) watcher.react();
}

/** It rises whenever another file has taken the open one's name. */
export let fileVersion = 0;

export function showFileAnew(): void {
  ++fileVersion;
  tell(["file"]);
}

export function openFile(file: string, more: Partial<View> = {}): void {
  change({ ...usual, trigger: view.trigger, trying: view.trying, file, ...more });
}

/** A number from the URL, which may hold anything. */
export function numberIn(text: string | undefined): number | null {
  return /^\d{1,15}$/.test(text ?? "") ? Number(text) : null;
}

/** The times of both cursors, in order. */
export function cursors(): [number, number] | null {
  const [a, b] = [numberIn(view.a), numberIn(view.b)];
  return a === null || b === null ? null : [Math.min(a, b), Math.max(a, b)];
}

// By the time of this event, a delayed write may have put the old view back into `location`.
addEventListener("hashchange", (event) => change(fromUrl(event.newURL), false));
