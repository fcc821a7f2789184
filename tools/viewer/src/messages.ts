import { h } from "./dom";

export const trouble = h("div", { id: "trouble", role: "alert", hidden: true });
export const message = h("span", { id: "message", role: "status" });

/** In the status bar, until the next one. */
export function say(text: string, isError = false): void {
  message.textContent = message.title = isError ? `Error: ${text}` : text;
  message.classList.toggle("bad", isError);
}

/** Across the top of the page. An empty text takes it away. */
export function showTrouble(text: string): void {
  trouble.hidden = text === "";
  if (trouble.textContent !== text) trouble.textContent = text;
}
