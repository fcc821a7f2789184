import { messageOf } from "../api";
import { button, h, type Child } from "../dom";

/** A modal dialog, which Escape closes. */
export function openDialog(title: string, ...content: Child[]): HTMLDialogElement {
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "header",
      {},
      h("h2", {}, title),
      button("Close", () => dialog.close()),
    ),
    h("div", { class: "content" }, content),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form whose failure is shown inside it. */
export function form(submit: () => Promise<void>, ...content: Child[]): HTMLFormElement {
  const error = h("pre", { class: "error", role: "alert", hidden: true });
  const show = (text: string) => ([error.textContent, error.hidden] = [text, text === ""]);
  const onsubmit = (event: Event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    void submit()
      .then(
        () => show(""),
        (failure) => show(messageOf(failure)),
      )
      .finally(() => (element.ariaBusy = "false"));
  };
  const element = h("form", { onsubmit }, content, error);
  return element;
}
