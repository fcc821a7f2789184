// A field for each comment of a frame or of the file. The first is for ibscope's own.
import { get } from "../api";
import { h, labelled } from "../dom";
import { edit } from "../facts";
import type { Mark } from "../types";
import { view } from "../view";

type Input = HTMLInputElement | HTMLTextAreaElement;

interface Field {
  input: Input;
  /** The comment in the trace that it stands for. Saving replaces that one, and no other. */
  old: string;
  /** That text as the input gives it back, with its line ends changed or gone. */
  shown: string;
}

/** What was typed and not saved, by file, frame and the text that it was to replace. */
const drafts = new Map<string, Map<string, string>>();

export class CommentFields {
  readonly element = h("div");
  private readonly file = view.file;
  private readonly own: Field;
  private readonly others: Field[] = [];
  private readonly draft: Map<string, string>;
  private loading: Promise<unknown> = Promise.resolve();

  /** Frame 0 stands for the file. */
  constructor(
    private readonly mark: Mark,
    input: Input,
    label: string,
  ) {
    const key = `${mark.frame} ${this.file}`;
    drafts.set(key, (this.draft = drafts.get(key) ?? new Map<string, string>()));
    input.autofocus = true;
    this.own = this.add(label, input);
  }

  /** Reads them from the file, which another program may have changed. Tells if there are any. */
  async load(): Promise<boolean> {
    const answer = get<{ comments: { text: string; is_ours: boolean }[] }>("comments", {
      file: this.file,
      frame: this.mark.frame,
    });
    this.loading = answer.catch(() => undefined);
    const { comments } = await answer;
    // What was typed for a comment that has gone since becomes a new one.
    for (const [old, typed] of this.draft) {
      if (old === "" || this.draft.has("") || comments.some(({ text }) => text === old)) continue;
      this.draft.delete(old);
      this.draft.set("", typed);
    }
    const ours = this.draft.has("") ? undefined : comments.filter((one) => one.is_ours).at(-1);
    if (this.own.input.value === "") this.show(this.own, ours?.text ?? "");
    for (const { text } of comments.filter((one) => one !== ours)) {
      const field = this.add("Another comment", h("textarea", { class: "other-comment", rows: 2 }));
      this.show(field, text);
      this.others.push(field);
    }
    return comments.length > 0;
  }

  /** If the frame would have no comment at all otherwise. */
  fillIfEmpty(text: string): void {
    if (this.own.input.value.trim() === "" && this.others.length === 0) this.own.input.value = text;
  }

  /** Tells if anything has changed. */
  async save(): Promise<boolean> {
    await this.loading;
    const changed = [...this.others, this.own].filter(({ input, shown }) => input.value !== shown);
    for (const field of changed) {
      const { frame, time_ns } = this.mark;
      const text = frame === 0 ? field.input.value : field.input.value.trim();
      await edit(frame === 0 ? "comment" : "marker", {
        file: this.file,
        frame,
        time_ns: Math.max(0, time_ns),
        old: field.old,
        text,
      });
      this.draft.delete(field.old);
      [field.old, field.shown] = [text, field.input.value];
    }
    return changed.length > 0;
  }

  /** Our own, or the others if there is none. */
  async remove(): Promise<void> {
    this.own.input.value = "";
    if (this.own.old === "") this.others.forEach(({ input }) => (input.value = ""));
    await this.save();
  }

  private add(label: string, input: Input): Field {
    const field = { input, old: "", shown: "" };
    input.addEventListener("input", () =>
      input.value === field.shown
        ? this.draft.delete(field.old)
        : this.draft.set(field.old, input.value),
    );
    this.element.append(labelled(label, input));
    return field;
  }

  private show(field: Field, old: string): void {
    field.input.value = field.old = old;
    field.shown = field.input.value;
    field.input.value = this.draft.get(old) ?? field.shown;
  }
}
