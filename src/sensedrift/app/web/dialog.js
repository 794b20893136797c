// Modal dialogs, and keeping the focus while elements are replaced.
import { $, button, el } from "../../report/web/dom.js";
import { problem, trying } from "./server.js";

// Returns a function that focuses the active element again or, if it was replaced, its counterpart.
export function captureFocus() {
  const element = document.activeElement, senseId = element.closest("[data-sense]")?.dataset.sense;
  const [wasInLines, wasInTabs] = [element.closest("#lines"), element.closest(".tabs")];
  return () => {
    const card = [...document.querySelectorAll("[data-sense]")].find((each) => each.dataset.sense === senseId);
    const candidates = [
      element, element.id && document.getElementById(element.id),
      [...card?.querySelectorAll("button") ?? []].find((each) => each.textContent === element.textContent),
      wasInLines && $(".lines"), wasInTabs && $("[role=tab][aria-selected=true]"), $("main h1"),
    ];
    for (const candidate of candidates.filter(Boolean)) {
      candidate.focus({ preventScroll: true });
      if (document.activeElement === candidate) return;
    }
  };
}

// The dialog stays open, with what was typed, until `submit` succeeds.
export function openDialog(title, content, submit, submitLabel = "Save") {
  const error = problem(), restoreFocus = captureFocus(), submitButton = el("button", { class: "primary" }, submitLabel);

  function close() {
    if (!node.isConnected) return;
    node.close();
    node.remove();
    restoreFocus();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submitButton.ariaDisabled) return;
    submitButton.ariaDisabled = "true";
    await trying(error, async () => { await submit(); close(); });
    submitButton.ariaDisabled = null;
  }

  const node = el("dialog", { "aria-label": title, onclose: close },
    el("form", { onsubmit }, el("h2", { dir: "auto" }, title), content, error,
      el("p", null, submitButton, " ", button("Cancel", close, { autofocus: submitLabel !== "Save" }))));
  document.body.append(node);
  node.showModal();
  $("input", node)?.select();
}

export const textField = (value) => el("input", { dir: "auto", required: true, value, size: 46 });
