import { post, run } from "../api";
import { button, h, labelled, table } from "../dom";
import { edit, trace } from "../facts";
import { seconds } from "../format";
import { frameLink } from "../links";
import { say } from "../messages";
import type { Mark } from "../types";
import { change, view } from "../view";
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

export function markerDialog({ frame, time_ns }: Mark): void {
  const known = trace.facts?.markers.find((marker) => marker.frame === frame);
  const note = h("input", {
    id: "note",
    value: known?.text ?? "",
    autofocus: true,
    placeholder: "marker",
  });
  const save = async (text: string) => {
    await edit("marker", { frame, time_ns: Math.max(0, time_ns), text });
    dialog.close();
    say(text === "" ? "The marker is removed." : "The marker is saved in the trace.");
  };
  const dialog = openDialog(
    `Marker on frame ${frame}`,
    copyOffer(() => (dialog.close(), say("This is the copy. Press M again."))) ||
      form(
        () => save(note.value.trim() || "marker"),
        labelled("Note", note),
        h(
          "p",
          { class: "buttons" },
          h("button", { class: "main" }, "Save"),
          known && button("Remove", () => run(save(""))),
        ),
      ),
  );
}

export function notesDialog(): void {
  const facts = trace.facts;
  if (!facts) return say("Open a trace first.");
  const comment = h("textarea", { id: "comment", rows: 3, autofocus: true }, facts.comment);
  const save = async () => {
    await edit("comment", { text: comment.value });
    dialog.close();
    say("The comment is saved in the trace.");
  };
  const recorded = Object.entries(facts.settings ?? {}).filter(([, value]) => value !== null);
  const dialog = openDialog(
    "Markers and comment",
    copyOffer(() => dialog.close()) ||
      form(
        save,
        labelled("Comment on the file", comment),
        h("p", { class: "buttons" }, h("button", { class: "main" }, "Save the comment")),
      ),
    table(
      "Markers",
      [
        { title: "Frame", cell: (marker) => frameLink(marker.frame) },
        { title: "Time, s", cell: (marker) => seconds(marker.time_ns), right: true },
        { title: "Note", cell: (marker) => marker.text },
        {
          title: "",
          cell: (marker) => button("Edit", () => (dialog.close(), markerDialog(marker))),
        },
      ],
      facts.markers,
    ) || h("p", { class: "soft" }, "There are no markers. Press M on a frame to set one."),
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
  );
  dialog.addEventListener(
    "click",
    (event) => (event.target as Element).matches("a") && dialog.close(),
  );
}
