// Between a trigger's text and the steps that the form shows.

export interface StepValues {
  times: string;
  event: string;
  within: string;
}

export interface Sequence {
  steps: StepValues[];
  restart: string;
}

export const emptyStep: StepValues = { times: "1", event: "", within: "" };
const isEmpty = ({ times, event, within }: StepValues) => event + within === "" && times === "1";

/** The same length, with the insides of quoted texts blanked. */
const unquoted = (text: string) =>
  text.replace(/"(\\.|[^"\\])*"/g, (one) => "_".repeat(one.length));

/** Without the empty steps at its end, which are only there to be filled in. */
function usedSteps({ steps }: Sequence): StepValues[] {
  return steps.filter((_, i) => !steps.slice(i).every(isEmpty));
}

/** Why its text would not mean what the form shows. Empty if it would. */
export function problemOf(sequence: Sequence): string {
  const steps = usedSteps(sequence);
  for (const [i, { times, event, within }] of steps.entries()) {
    if (event === "") return `Step ${i + 1} has no event.`;
    if (!/^0*[1-9]\d*$/.test(times))
      return `The count of step ${i + 1} must be a whole number from 1 on.`;
    if (unquoted(event + within).includes("#"))
      return `Step ${i + 1} has a #, which would hide all that follows.`;
  }
  return steps.length === 0 && sequence.restart !== "" ? "“Restart on” needs a step." : "";
}

export function textOf(sequence: Sequence): string {
  const steps = usedSteps(sequence).map(
    ({ times, event, within }) =>
      `${times === "1" ? "" : `${times} times `}${event}${within && ` within ${within}`}`,
  );
  return steps.join(" then ") + (sequence.restart && ` restart on ${sequence.restart}`);
}

function splitAt(text: string, word: RegExp): string[] {
  const found = [...unquoted(text).matchAll(word)];
  const starts = [0, ...found.map((one) => one.index + one[0].length)];
  return starts.map((start, i) => text.slice(start, found[i]?.index).trim());
}

/** Null for a trigger that the form cannot show: one with states, comments or several lines. */
export function sequenceOf(text: string): Sequence | null {
  if (/#|->|\n/.test(unquoted(text.trim()))) return null;
  const [body = "", ...restarts] = splitAt(text, /\brestart\s+on\b/gi);
  const restart = restarts[0] ?? "";
  const steps = splitAt(body, /\bthen\b/gi).map((step) => {
    const [, times = "1", rest = ""] = /^(?:(\d+)\s+times\b\s*)?(.*)$/i.exec(step) ?? [];
    const [event = "", within = ""] = splitAt(rest, /\bwithin\b/gi);
    return { times, event, within };
  });
  const tidy = (one: string) => one.toLowerCase().replace(/\b1\s+times\b|\s/g, "");
  const isWhole =
    tidy(textOf({ steps, restart })) === tidy(text) && !/\bthen\b/i.test(unquoted(restart));
  return isWhole ? { steps, restart } : null;
}
