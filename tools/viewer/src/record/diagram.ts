import { svg } from "../dom";
import { count } from "../format";
import type { Reach } from "./types";

export interface Machine {
  states: string[];
  moves: { from: number; to: number | null; cause: string; actions: string }[];
  unreachable: string[];
  problems: string[];
  resources: Record<string, { used: number; available: number }>;
}

export interface Marks extends Reach {
  current?: string | null;
  hasFired?: boolean;
}

const firedName = "◆ Trigger";
const boxHeight = 26;
const moveHeight = 20;
const letterWidth = 7.3;

export function markDiagram(
  picture: Element,
  { current, hasFired, furthest_state, state_entries }: Marks,
): void {
  for (const state of picture.querySelectorAll<SVGElement>("[data-state]")) {
    const name = state.dataset.state ?? "";
    const entries =
      state_entries && Object.hasOwn(state_entries, name) ? state_entries[name] : undefined;
    const isCurrent = name === (hasFired ? firedName : current);
    state.classList.toggle("current", isCurrent);
    state.classList.toggle("furthest", name === furthest_state);
    const words = [
      isCurrent && (hasFired ? "● fired" : "● now"),
      name === furthest_state && "◀ furthest",
      entries !== undefined && `entered ${count(entries)}×`,
    ];
    state.querySelector(".mark")?.replaceChildren(words.filter(Boolean).join(", "));
  }
}

/** States from top to bottom, each with its moves under it. Arrows run in the margin, so no text is crossed. */
export function diagram({ states, moves, unreachable }: Machine): SVGElement {
  const names = moves.some((move) => move.to === null) ? [...states, firedName] : states;
  const left = 18 + 9 * Math.min(names.length, 8);
  const tops: number[] = [];
  let y = 4;
  names.forEach((_, state) => {
    tops.push(y);
    y += boxHeight + 10 + moveHeight * moves.filter((move) => move.from === state).length;
  });
  let width = 0;
  const parts = names.map((name, state) => {
    const top = tops[state] ?? 0;
    const title = unreachable.includes(name) ? `${name} (unreachable)` : name;
    width = Math.max(width, letterWidth * title.length + 260);
    const lines = moves
      .filter((move) => move.from === state)
      .map((move, i) => {
        const target = move.to ?? states.length;
        const [from, to] = [
          top + boxHeight + moveHeight * (i + 0.6),
          (tops[target] ?? 0) + boxHeight / 2,
        ];
        const text = `${move.cause} → ${move.actions || names[target]}`;
        width = Math.max(width, letterWidth * text.length);
        return [
          svg("path", {
            d: `M${left + 14} ${from}H${left - 14 - 9 * (target % 8)}V${to}H${left - 1}m-6 -4l6 4l-6 4`,
          }),
          svg("circle", { cx: left + 14, cy: from, r: 2.5 }),
          svg("text", { x: left + 22, y: from + 4 }, text),
        ];
      });
    return svg(
      "g",
      { "data-state": name, class: state === states.length ? "fired" : "" },
      svg("rect", {
        x: left,
        y: top,
        width: letterWidth * title.length + 28,
        height: boxHeight,
        rx: 13,
      }),
      svg("text", { x: left + 14, y: top + 17, class: "name" }, title),
      svg("text", { x: left + 36 + letterWidth * title.length, y: top + 17, class: "mark" }),
      lines,
    );
  });
  return svg(
    "svg",
    {
      id: "diagram",
      role: "img",
      "aria-label": "State diagram",
      width: left + width + 30,
      height: y,
    },
    parts,
  );
}
