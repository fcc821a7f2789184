import { say, showTrouble } from "./messages";
import type { Status } from "./types";
import { inPageWords } from "./wording";

export type Parameters = Record<string, string | number | boolean>;

const token = new URLSearchParams(location.search).get("token") ?? "";

export class LostServer extends Error {}

async function call<T>(name: string, query: Parameters, body?: Parameters): Promise<T> {
  const search = new URLSearchParams({ token });
  for (const [key, value] of Object.entries(query)) search.set(key, String(value));
  let response: Response, text: string;
  try {
    response = await fetch(
      `api/${name}?${search}`,
      body && {
        method: "POST",
        body: JSON.stringify(body),
        headers: { "Content-Type": "application/json" },
      },
    );
    text = await response.text();
  } catch {
    text =
      "The ibscope program does not answer. If it has ended, start it again, and open the URL that it prints.";
    showTrouble(text);
    throw new LostServer(text);
  }
  showTrouble(response.status === 403 ? text : "");
  if (response.ok) return JSON.parse(text) as T;
  throw new Error(
    text.startsWith("{")
      ? (JSON.parse(text) as { error: string }).error
      : text || response.statusText,
  );
}

export const get = <T>(name: string, query: Parameters = {}) => call<T>(name, query);
export const post = <T>(name: string, body: Parameters) => call<T>(name, {}, body);

export function messageOf(error: unknown): string {
  return inPageWords(error instanceof Error ? error.message : String(error));
}

/** For work that nothing waits for. Its failure is shown. */
export function run(work: Promise<unknown>): void {
  work.catch((error) => error instanceof LostServer || say(messageOf(error), true));
}

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Asks again while an index is being made, until `isReady`. Null once the answer is not wanted any more. */
export async function wait<T extends { status: Status }>(
  ask: () => Promise<T>,
  isReady: (answer: T) => boolean,
  goOn: (answer: T) => boolean,
): Promise<T | null> {
  for (let delay = 5; ; delay = Math.min(2 * delay, 200)) {
    const answer = await ask();
    if (!goOn(answer)) return null;
    if (isReady(answer) || answer.status.done) return answer;
    await pause(delay);
  }
}

/** Runs `work` when asked, never twice at once, and once more if it was asked meanwhile. */
export function coalesce(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | null = null;
  let isWanted = false;
  const drain = async () => {
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      running = null;
    }
  };
  return () => {
    isWanted = true;
    return (running ??= Promise.resolve().then(drain));
  };
}

/** Tells the latest of several tasks from those that it replaces. */
export class Turns {
  private latest = 0;

  take(): () => boolean {
    const mine = ++this.latest;
    return () => mine === this.latest;
  }
}
