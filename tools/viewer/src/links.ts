import { h, type Child } from "./dom";
import { change, openFile, view, type View } from "./view";

/** It leads to that part of the list, without a filter that could hide it. */
export function listLink(text: string, target: Partial<View>): Child {
  const whole = {
    file: view.file,
    tab: "trace",
    level: "packet",
    filter: "",
    only: "",
    event: "",
    ...target,
  };
  const onclick = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (whole.file === view.file) change(whole);
    else openFile(whole.file, whole);
  };
  return h(
    "a",
    {
      href: `#${new URLSearchParams(Object.entries(whole).filter(([, value]) => value !== ""))}`,
      onclick,
    },
    text,
  );
}

export function frameLink(
  frame: number | null | undefined,
  where: Partial<View> = {},
  text = String(frame),
): Child {
  return frame ? listLink(text, { frame: String(frame), ...where }) : "–";
}

export function frameLinks(frames: number[], total = frames.length, most = 12): Child {
  return [
    frames.slice(0, most).map((frame) => [frameLink(frame), " "]),
    total > most && `and ${total - Math.min(most, frames.length)} more`,
  ];
}
