import { post, run } from "../api";
import { button, fill, h, table, type Child } from "../dom";
import { currentFacts, trace } from "../facts";
import { seconds } from "../format";
import { frameLink } from "../links";
import { say } from "../messages";
import type { Facts, Mark } from "../types";
import { change, view } from "../view";
import { CommentFields } from "./comment_fields";
import { form, openDialog } from "./dialog";

/** Only a plain pcapng can hold notes. For any other file this offers a copy. */
export function copyOffer(done: () => void): HTMLElement | false {
  const copy = async () => {
    change(await post<{ file: string }>("convert", { file: view.file }));
    done();
  };
  return (
    trace.facts?.can_change === false &&
    form(
      copy,
      h("p", {}, "Only a plain pcapng file can hold markers, a comment and assignments."),
      h("button", { class: "main", autofocus: true }, "Save a copy as pcapng, and open it"),
    )
  );
}

export function markerDialog(mark: Mark): void {
  const fields = new CommentFields(mark, h("input", { id: "note", placeholder: "marker" }), "Note");
  const save = async () => {
    fields.fillIfEmpty("marker");
    await fields.save();
    dialog.close();
    say("The marker is saved in the trace.");
  };
  const remove = async () => {
    await fields.remove();
    dialog.close();
    say("The marker is removed.");
  };
  const removal = button("Remove", () => run(remove()), { hidden: true });
  const offer = copyOffer(() => (dialog.close(), say("This is the copy. Press m again.")));
  const dialog = openDialog(
    `Marker on frame ${mark.frame}`,
    offer ||
      form(
        save,
        fields.element,
        h("p", { class: "buttons" }, h("button", { class: "main" }, "Save"), removal),
      ),
  );
  if (!offer) run(fields.load().then((hasAny) => (removal.hidden = !hasAny)));
}

export function notesDialog(): void {
  if (!trace.facts) return say("Open a trace first.");
  const fields = new CommentFields(
    { frame: 0, time_ns: 0 },
    h("textarea", { id: "comment", rows: 3 }),
    "Comment on the file",
  );
  const offer = copyOffer(() => dialog.close());
  let next: (() => void) | undefined;
  const save = async () => {
    const then = next;
    next = undefined;
    const hasChanged = await fields.save();
    dialog.close();
    if (hasChanged || !then) say("The comment is saved in the trace.");
    then?.();
  };
  const comment = form(
    save,
    fields.element,
    h("p", { class: "buttons" }, h("button", { class: "main" }, "Save the comment")),
  );
  // Whoever goes on to a marker has not given up what they typed.
  const leaveFor = (then: () => void) => {
    if (offer) return dialog.close(), then();
    next = then;
    comment.requestSubmit();
  };
  const tables = h("div", {}, notesTables(trace.facts, leaveFor));
  const dialog = openDialog("Markers and comment", offer || comment, tables);
  if (!offer) run(fields.load());
  const shown = JSON.stringify(trace.facts.markers);
  run(
    currentFacts().then((facts) => {
      if (facts && JSON.stringify(facts.markers) !== shown)
        fill(tables, notesTables(facts, leaveFor));
    }),
  );
}

function notesTables(facts: Facts, leaveFor: (then: () => void) => void): Child {
  const recorded = Object.entries(facts.settings ?? {}).filter(([, value]) => value !== null);
  const link = (frame: number) =>
    h("span", { onclick: () => leaveFor(() => undefined) }, frameLink(frame));
  return [
    table(
      "Markers",
      [
        { title: "Frame", cell: (marker) => link(marker.frame) },
        { title: "Time, s", cell: (marker) => seconds(marker.time_ns), right: true },
        { title: "Note", cell: (marker) => marker.text },
        {
          title: "",
          cell: (marker) => button("Edit", () => leaveFor(() => markerDialog(marker))),
        },
      ],
      facts.markers,
    ) || h("p", { class: "soft" }, "There are no markers. Press m on a frame to set one."),
    table(
      "How it was recorded",
      [
        { title: "Setting", cell: ([name]) => name },
        {
          title: "Value",
          cell: ([, value]) => (typeof value === "string" ? value : JSON.stringify(value)),
        },
      ],
      recorded,
    ),
  ];
}
