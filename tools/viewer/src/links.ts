import { h, type Child } from "./dom";
import { change, view, type View } from "./view";

/** It leads to the frame in the list, without a filter that could hide it. */
export function frameLink(frame: number | null | undefined, level = "packet"): Child {
  if (!frame) return "–";
  const target: Partial<View> = { tab: "trace", level, filter: "", frame: String(frame) };
  const onclick = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    change(target);
  };
  return h(
    "a",
    { href: `#${new URLSearchParams({ file: view.file, level, frame: String(frame) })}`, onclick },
    String(frame),
  );
}

export function frameLinks(frames: number[], total = frames.length, most = 12): Child {
  return [
    frames.slice(0, most).map((frame) => [frameLink(frame), " "]),
    total > most && `and ${total - Math.min(most, frames.length)} more`,
  ];
}
