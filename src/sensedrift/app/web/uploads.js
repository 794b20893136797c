// A study's uploaded files, those that were removed, and its earlier findings.
import { address, button, count, el, hint, isolated, plural } from "../../report/web/dom.js";
import { openDialog } from "./dialog.js";
import { ask, trying } from "./server.js";

const VISIBLE_FILE_COUNT = 12;
const formatSize = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

// `errorSlot` shows failures, and `onchange` is called once the files have changed, with any options to restore.
export function uploadControls(isFinished, errorSlot, onchange) {
  const send = async (action, fields) => onchange((await ask(action, fields)).options);
  let showsAll = false;

  function removeButton(name, isTable) {
    const remove = () => send("remove", { name, table: isTable });
    const confirm = () => openDialog(`Remove ${name}?`,
      el("p", null, "The findings stay, but all hits of a word can't be shown without it. You can put it back."), remove, "Remove");
    return button("Remove", isFinished ? confirm : () => trying(errorSlot, remove), { class: "quiet", "aria-label": `Remove ${name}` });
  }

  function fileList({ files, removed }) {
    const list = (some) => el("ul", { class: "files" }, some.map((file) => el("li", null, isolated(file.name),
      el("small", { class: "inline" }, ` ${file.files > 1 ? `${plural(file.files, "file")}, ` : ""}${formatSize(file.bytes)} `), removeButton(file.name))));
    const others = files.slice(VISIBLE_FILE_COUNT);
    const ontoggle = ({ target }) => {
      if ((showsAll = target.open) && target.children.length === 1) target.append(list(others));
    };
    const deleteRemoved = () => openDialog("Delete the removed files?", el("p", null, "The study's copies can't be put back afterwards."), () => send("delete_removed"), "Delete");
    return [
      list(files.slice(0, VISIBLE_FILE_COUNT)),
      others.length > 0 && el("details", { id: "more-files", open: showsAll, ontoggle }, el("summary", null, `And ${count(others.length)} more`)),
      removed.length > 0 && el("p", { id: "removed", class: "hint" }, "Removed: ", removed.map(([number, name]) => [isolated(name),
        button("Put back", () => trying(errorSlot, () => send("restore_removed", { number })), { class: "quiet", "aria-label": `Put back ${name}` }), " · "]),
      button("Delete for good…", deleteRemoved, { class: "quiet" })),
    ];
  }

  return { removeButton, fileList };
}

export function earlierRunList(runs, errorSlot) {
  const restore = (id) => () => trying(errorSlot, async () => {
    await ask("restore_run", { run_id: id });
    location.hash = address({ view: "words" });
  });
  return runs.length > 0 && [el("h3", null, "Earlier findings"),
    el("ul", { id: "earlier-runs", class: "files" }, runs.map(({ id, summary, time }) => el("li", null, isolated(summary),
      el("small", { class: "inline" }, ` replaced ${new Date(1000 * time).toLocaleString()} `), button("Restore", restore(id), { class: "quiet" })))),
    hint("Restoring keeps your corrections, and moves the present findings to this list.")];
}
