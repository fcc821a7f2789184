// What a trigger does on a trace: its steps, and why it does or does not fire.
import { post, wait } from "../api";
import { h, table, type Child } from "../dom";
import { count } from "../format";
import { frameLink } from "../links";
import type { Status } from "../types";
import { view } from "../view";
import { inPageWords } from "../wording";
import type { Reach } from "./types";

interface Entry {
  text: string; // Its name and its key
  state: string;
  value?: number | string;
}

type Step =
  | {
      frame: number | null;
      state: string;
      cause: string;
      result: string;
      read: Entry[];
      changed: Entry[];
    }
  | { omitted_timeouts: number };

export interface Explanation {
  steps: Step[];
  step_count: number;
  outcome: Reach & {
    triggered: boolean;
    closest?: { frame: number | null } | null;
    late?: { frame: number | null } | null;
  };
  lines: string[];
}

/** Null once the answer is not wanted any more. */
export async function explain(
  file: string,
  text: string,
  isWanted: () => boolean,
): Promise<Explanation | null> {
  const answer = await wait(
    () =>
      post<{ status: Status; result: Explanation | null }>("explain", {
        file,
        text,
        card: view.card,
      }),
    () => false,
    isWanted,
  );
  if (!answer) return null;
  if (!answer.result) throw new Error(answer.status.error);
  return { ...answer.result, lines: [...answer.result.lines, ...answer.status.notices] };
}

/** The outcome in words. Each frame that they name is a link. */
export function verdict(file: string, { lines, outcome }: Explanation): Child {
  const nearest = outcome.late?.frame ?? outcome.closest?.frame;
  return lines.map((line) => {
    const parts = inPageWords(line.trim()).split(/(?<=\bframe )(\d+)/);
    return h(
      "p",
      { class: parts[1] === String(nearest) ? "nearest" : "" },
      parts.map((part, i) => (i % 2 ? frameLink(Number(part), { file }) : part)),
    );
  });
}

const entryText = ({ text, state, value }: Entry) =>
  `${text} ${value === undefined ? state : `= ${value}`}`;

export function stepsTable(file: string, { steps, step_count }: Explanation): Child {
  const column = (title: string, texts: (step: Extract<Step, { state: string }>) => string[]) => ({
    title,
    cell: (step: Step) =>
      "state" in step &&
      texts(step).map((text) =>
        h("div", {}, step.frame ? frameLink(step.frame, { file }, text) : text),
      ),
  });
  return table(
    step_count > steps.length ? `The last ${steps.length} of ${count(step_count)} steps` : "Steps",
    [
      {
        title: "Frame",
        cell: (step) =>
          "state" in step
            ? frameLink(step.frame, { file })
            : `${count(step.omitted_timeouts)} more time-outs`,
      },
      column("Step", ({ state, cause, result }) => [`${state}: ${cause} → ${result}`]),
      ...(["read", "changed"] as const)
        .filter((what) => steps.some((step) => "state" in step && step[what].length > 0))
        .map((what) => column(`It ${what}`, (step) => step[what].map(entryText))),
    ],
    steps,
  );
}
