import type { Parameters } from "./api";
import { view } from "./view";

/** What the Record tab would replay. */
export const replayed = { read: (): Parameters => ({}) };

/** Where the program finds the user's own fields, when it checks an expression or a trigger. */
export const fieldSource = (): Parameters =>
  view.tab === "record" ? replayed.read() : { file: view.file };
