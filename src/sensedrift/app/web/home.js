// The first screen, and the place to drop texts.
import { button, count, el, fill, hint, isolated, labelled } from "../../report/web/dom.js";
import { openDialog, textField } from "./dialog.js";
import { post, problem, trying, upload } from "./server.js";

async function* filesIn(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) yield [entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))];
  const reader = entry.isDirectory && entry.createReader();
  for (let some; reader && (some = await new Promise((done, fail) => reader.readEntries(done, fail))).length;) {
    for (const each of some) yield* filesIn(each);
  }
}

async function dropped(transfer) {
  const found = [], loose = [...transfer.files];
  for (const entry of [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean)) {
    for await (const file of filesIn(entry)) found.push(file);
  }
  return found.length ? found : loose.map((file) => [file.name, file]);
}

// `study` gives the name of the study that the files go to. `done` gets it, and whether all were uploaded.
export function dropZone(study, done, ...text) {
  const status = el("p", { role: "status" }), error = problem();

  const take = (files) => trying(error, async () => {
    if (!files.length) throw new Error("There are no files in that.");
    const name = await study(files[0][0].split("/")[0].replace(/\..*/, ""));
    let isComplete = false;
    try {
      for (const [at, [path, file]] of files.entries()) {
        fill(status, `Copying ${count(at + 1)} of ${count(files.length)}: `, isolated(path));
        await upload(name, path, file);
      }
      isComplete = true;
    } finally {
      fill(status);
      await done(name, isComplete);
    }
  });

  const chooser = (name, more) => {
    const onchange = async ({ target }) => {
      await take([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
      target.value = "";
    };
    const input = el("input", { type: "file", multiple: true, hidden: true, onchange, ...more });
    return [input, button(name, () => input.click())];
  };
  const zone = el("div", {
    class: "drop",
    ondragover: (event) => { event.preventDefault(); zone.classList.add("over"); },
    ondragleave: () => zone.classList.remove("over"),
    ondrop: async (event) => { event.preventDefault(); zone.classList.remove("over"); take(await dropped(event.dataTransfer)); },
  }, text, el("p", null, chooser("Choose files", { id: "files" }), " ", chooser("Choose a folder", { id: "folder", webkitdirectory: true })), status, error);
  return zone;
}

export async function homeView(redraw) {
  const { studies, folder, limit } = await post("studies", {}), error = problem();
  const link = (study) => `#${new URLSearchParams({ study })}`, open = (study) => { location.hash = link(study); };
  const create = async (title) => (await post("create", { title })).study;
  const finishUpload = (study, isComplete) => (isComplete ? open(study) : post("delete_study", { study }));
  const send = async (action, fields) => { await post(action, fields); redraw(); };

  function studyRow({ name, title, time, state, own }) {
    const shown = title || name, tool = (text, onclick) => button(`${text}…`, onclick, { class: "quiet", "aria-label": `${text} ${shown}` });
    const rename = () => {
      const field = textField(shown);
      openDialog("Name this study", labelled("Its name", field), () => send("rename_study", { study: name, title: field.value }));
    };
    const remove = () => openDialog(`Delete ${shown}?`,
      el("p", null, "Its copies of your texts, its findings, and your corrections and judgments are deleted for good."), () => send("delete_study", { study: name }), "Delete");
    return el("li", null, el("a", { href: link(name) }, isolated(shown)), el("small", null, `${state} · ${new Date(1000 * time).toLocaleDateString()}`),
      el("span", { class: "tools" }, tool("Rename", rename), own && tool("Delete", remove)));
  }

  return el("div", { id: "home" },
    el("h1", { tabindex: "-1" }, "Which words changed meaning between your texts?"),
    el("p", { class: "lead" }, "In what way, and how sure can you be? Your texts never leave this computer."),
    dropZone(create, finishUpload, el("p", { class: "invite" }, "Drop your texts here"),
      hint(`A spreadsheet with a text and a date in each row, a folder of texts, or a file for each period. Text, Word, PDF, TEI and the field's corpora all open. Up to ${limit / 2 ** 30} GB.`)),
    el("p", null, button("Or try the demo: two centuries of State of the Union addresses",
      () => trying(error, async () => open((await post("create", { title: "Demo", demo: true })).study)), { id: "demo", class: "quiet" })),
    error,
    studies.length > 0 && [el("h2", null, "Earlier studies"), el("ul", { id: "studies" }, studies.map(studyRow))],
    hint("Studies are kept in ", el("code", null, folder), ". To open any other run, start with ", el("code", null, "sensedrift app ITS-FOLDER"), "."));
}
