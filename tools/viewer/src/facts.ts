// What is known of the open trace. It grows while the trace is indexed.
import {
  coalesce,
  get,
  LostServer,
  messageOf,
  post,
  run,
  Turns,
  wait,
  type Parameters,
} from "./api";
import { takeOwnFields } from "./settings";
import type { Facts } from "./types";
import { showFileAnew, view } from "./view";

export const trace = { facts: null as Facts | null, error: "" };

// Each drawing takes the processor from the index that it shows.
const msBetweenDrawings = 500;

const watchers: ((wasEdited: boolean) => void)[] = [];
const turns = new Turns();

function publish(facts: Facts | null, error = "", wasEdited = false): void {
  Object.assign(trace, { facts, error });
  takeOwnFields(facts?.own_fields ?? []);
  watchers.forEach((react) => react(wasEdited));
}

export function watchFacts(react: (wasEdited: boolean) => void): void {
  watchers.push(react);
}

/** A LID, or an address that starts with one, and the name of its node if the trace shows that. */
export function named(address: string, shown = address): string {
  const name = /^\d+(\/|$)/.test(address) && trace.facts?.names[parseInt(address)];
  return name ? `${shown} ${name}` : shown;
}

function followFacts(): void {
  const isLatest = turns.take();
  if (view.file === "") return;
  let shownAt = -Infinity;
  const take = (facts: Facts) => {
    if (isLatest() && (facts.status.done || performance.now() - shownAt >= msBetweenDrawings)) {
      shownAt = performance.now();
      publish(facts);
    }
    return isLatest();
  };
  run(
    wait(
      () => get<Facts>("trace", { file: view.file }),
      () => false,
      take,
    ).catch((error) => isLatest() && publish(null, messageOf(error))),
  );
}

export function loadFacts(): void {
  publish(null);
  followFacts();
}

/** Shows the file anew if it has been replaced, changed or deleted, or has come back. */
export const checkVersion = coalesce(async () => {
  const [file, known] = [view.file, trace.facts?.version ?? ""];
  if (file === "" || (!trace.facts && trace.error === "")) return;
  const { version } = await get<{ version: string }>("version", { file }).catch((error) => ({
    version: error instanceof LostServer ? known : "",
  }));
  if (file === view.file && known === (trace.facts?.version ?? "") && version !== known)
    showFileAnew();
});

/** Another program may have changed the file since they were loaded. */
export async function currentFacts(): Promise<Facts | null> {
  const file = view.file;
  const facts = await wait(
    () => get<Facts>("trace", { file }),
    () => trace.facts?.status.done !== true,
    () => file === view.file,
  );
  if (facts && facts.version !== trace.facts?.version) showFileAnew();
  else if (facts?.status.done)
    publish(facts, "", JSON.stringify(facts) !== JSON.stringify(trace.facts));
  return facts;
}

/** Saves a change in the trace. */
export async function edit(
  what: "marker" | "comment" | "assign",
  parameters: Parameters,
): Promise<void> {
  const facts = await post<Facts>(what, { file: view.file, ...parameters });
  publish(facts, "", true);
  if (!facts.status.done) followFacts();
}
