// Working on a word: every correction, and all its hits.
import { $, address, button, capital, el, fill, hint, isolated, labelled, place, plural, select } from "../../report/web/dom.js";
import { swatch } from "../../report/web/figures.js";
import { allSenses } from "../../report/web/lines.js";
import { CLEARED_PARAMETERS, wordView } from "../../report/web/word.js";
import { captureFocus, openDialog, textField } from "./dialog.js";
import { NOT_THIS_WORD, attestationsTab, blindTab, collocationsTab, groupsTab } from "./panels.js";
import { meter, watch } from "./progress.js";
import { about, ask, chartsReady, download, problem, trying } from "./server.js";

// Corrections are saved one at a time, in the order in which they were made, even after their page is left.
let queue = Promise.resolve(), currentWork;

class Work {
  state = {};
  spread = false;
  pendingCount = 0;
  failureCount = 0;
  // Each has the `labels` of one queued correction, which the lines show until they are loaded again.
  unsaved = [];
  status = el("span", { role: "status" });
  error = problem();
  undo = button("Undo", () => this.stepHistory("undo"), { id: "undo", title: "U, or Ctrl+Z" });
  redo = button("Redo", () => this.stepHistory("redo"), { id: "redo", title: "R, or Ctrl+Shift+Z" });
  body = el("div");
  node = el("div", null, this.body, el("div", { class: "bar" }, this.undo, this.redo, this.status, this.error));

  constructor(data, row, changed) {
    Object.assign(this, { data, row, changed, word: row.word, editable: !data.obstacle, study: place().study });
  }

  ask = (action, fields) => ask(action, { study: this.study, word: this.word, ...fields });

  async draw(reloadsRow) {
    const [evidence, row] = await Promise.all([this.ask("word"), reloadsRow ? this.ask("word_row") : this.row, chartsReady()]);
    if (this.evidence && !this.node.isConnected) return;
    const active = document.activeElement, restoreFocus = this.body.contains(active) && captureFocus();
    const anchor = $(".tabs", this.body)?.getBoundingClientRect().top < innerHeight / 2 || active.closest(".tabs") ? ".tabs" : "#word";
    const top = $(anchor, this.body)?.getBoundingClientRect().top, scrollTop = this.state.lines?.list.scrollTop;
    Object.assign(this, { evidence, row, senses: allSenses(evidence) });
    const { node, ready } = wordView(this.data, row, evidence, this.state, (pick) => this.additions(pick));
    fill(this.body, node);
    this.state.lines.list.scrollTop = scrollTop;
    this.setHistory(evidence.history);
    // What was under the pointer stays there, though the findings above it have changed.
    if (top !== undefined) scrollBy(0, $(anchor, this.body).getBoundingClientRect().top - top);
    if (restoreFocus) restoreFocus();
    if (this.node.isConnected) await ready;
  }

  setHistory(history) {
    this.history = history;
    this.undo.parentNode.hidden = !this.editable;
    for (const action of ["undo", "redo"]) {
      const hadFocus = document.activeElement === this[action];
      fill(this[action], capital(action), history[action] && el("small", { class: "inline" }, ": ", isolated(history[action])));
      this[action].disabled = !history[action];
      if (hadFocus && !history[action]) $("h1", this.body).focus({ preventScroll: true });
    }
  }

  // Resolves once the change is saved and, if no other is queued, shown. A failure cancels those queued behind it.
  enqueue(action, fields, onsaved) {
    const { failureCount } = this, entry = { labels: fields?.change.labels ?? {} };
    this.pendingCount++;
    this.unsaved.push(entry);
    fill(this.status, "Saving…");
    const saved = queue.then(async () => {
      let failure = failureCount !== this.failureCount && this.failure;
      try {
        if (!failure && (action === "correct" || this.history[action])) this.setHistory(await this.ask(action, { version: this.history.version, ...fields }));
        if (!failure) onsaved?.();
      } catch (error) {
        if (this.pendingCount > 1) error.message += ` The ${plural(this.pendingCount - 1, "change")} after it ${this.pendingCount > 2 ? "were" : "was"} not saved either.`;
        failure = this.failure = error;
        this.failureCount++;
      }
      entry.isSettled = true;
      this.changed();
      if (!--this.pendingCount) await this.showSaved(failure ? "" : action === "undo" ? `Undone: ${this.history.redo}.` : `${capital(this.history.undo)}. Saved.`, failure);
      if (failure) throw failure;
    });
    queue = saved.catch(() => {});
    return saved;
  }

  async showSaved(message, failure) {
    // If the server is gone, the failure to save is the one to report.
    await this.draw(true).catch((error) => failure || fill(this.error, error.message));
    this.unsaved = this.unsaved.filter((entry) => !entry.isSettled);
    this.state.lines.draw();
    if (!this.pendingCount) fill(this.status, message);
  }

  apply = (change, offered = false, onsaved) => this.enqueue("correct", { change, offered }, onsaved);
  try = (change) => trying(this.error, () => this.apply(change));

  stepHistory(action) {
    if (this.history[action] || this.pendingCount) trying(this.error, () => this.enqueue(action));
  }

  onkeydown(event) {
    if (!this.editable || event.altKey || event.repeat || event.target.closest("dialog, select, textarea, input:not([type=checkbox], [type=radio])")) return;
    const keys = event.ctrlKey || event.metaKey ? { z: event.shiftKey ? "redo" : "undo", y: "redo" } : { u: "undo", r: "redo" };
    const action = keys[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    this.stepHistory(action);
  }

  additions(pick) {
    const { editable, data } = this, quiet = (text, onclick, title) => button(text, onclick, { class: "quiet", title, id: text.toLowerCase() });
    const linkTo = (view) => address({ ...CLEARED_PARAMETERS, view, word: this.word });
    return {
      tools: el("span", { class: "tools" }, editable ? [
        quiet("Finer", () => this.try({ finer: true }), "Split the loosest sense"),
        quiet("Coarser", () => this.try({ coarser: true }), "Merge the two nearest senses"),
      ] : el("span", { class: "hint" }, `They can't be corrected. ${data.obstacle} `),
      el("a", { href: linkTo("judge") }, "Judge pairs"), " ",
      el("a", { href: linkTo("export") }, "Figures for print")),
      senseTools: editable && ((sense) => this.senseTools(sense)) || undefined,
      lines: this.lineTools(),
      tabs: [
        ["collocations", "Collocations", (holder) => collocationsTab(holder, this, pick)],
        editable && ["attestations", "First and last", (holder) => attestationsTab(holder, this)],
        editable && data.columns.length > 0 && ["groups", "Who changed first", (holder) => groupsTab(holder, this, pick)],
        editable && this.senses.length > 0 && ["blind", "Label blind", (holder) => blindTab(holder, this)],
      ],
    };
  }

  senseTools(sense) {
    const { id, label } = sense, others = this.senses.filter((other) => other !== sense && other.listed !== null);
    const tool = (text, onclick) => button(text, onclick, { class: "quiet", "aria-label": `${text.replace("…", "")}: ${label}` });
    const typed = (title, value, key) => () => {
      const field = textField(value);
      openDialog(title, labelled(label, field), () => this.apply({ [key]: { [id]: field.value } }));
    };
    const merge = () => {
      const field = select(others.map((other) => [other.id, other.label]), "", () => {});
      openDialog("Merge two senses", labelled(`“${label}” becomes part of`, field), () => this.apply({ merge: [field.value, id] }));
    };
    return [
      sense.listed !== null && [tool("Rename…", typed("Name this sense", label, "rename")), tool("Gloss…", typed("Define this sense", sense.gloss, "gloss"))],
      others.length > 0 && tool("Merge…", merge),
      sense.listed !== null && tool("Split", () => this.try({ split: id })),
      tool("Not this word", () => this.try({ not_this_word: id })),
    ];
  }

  label(rows, sense, spread = this.spread) {
    const saved = this.apply({ labels: Object.fromEntries(rows.map((row) => [row.id, sense])), spread });
    this.state.lines.clearMarks();
    return saved;
  }

  getUnsavedLabel(id) {
    const sense = this.unsaved.findLast((entry) => Object.hasOwn(entry.labels, id))?.labels[id];
    return sense && { sense, label: sense, labelled: true };
  }

  newSense(rows) {
    const field = textField(""), follow = el("input", { type: "checkbox", checked: true });
    openDialog("A new sense", [labelled("Its name", field), el("label", { class: "tick" }, follow, "Usages that are like these follow them"),
      rows.length < 3 && hint("Three examples or more work best: mark lines with Space, or click them with Shift.")],
    () => this.label(rows, field.value, follow.checked));
  }

  // For some lines: a button for each sense, with the key that does the same.
  labelButtons(rows) {
    const choice = (key, text, onclick) => button([key && el("kbd", null, key), text], onclick);
    const give = (sense) => ({ target }) => {
      if (target.closest("#lines")) this.state.lines.list.focus({ preventScroll: true });
      trying(this.error, () => this.label(rows, sense));
    };
    return [
      this.senses.toSorted((a, b) => a.key - b.key).map((sense) => choice(sense.key < 10 && sense.key, [swatch(this.data, sense.colour), isolated(sense.label)], give(sense.id))),
      choice("N", "A new sense…", () => this.newSense(rows)), choice("X", "Not this word", give(NOT_THIS_WORD)),
    ];
  }

  // Where all hits need their senses, this stands in their place until they have them.
  tagging(why) {
    const error = problem(), hits = this.evidence.counts.reduce((sum, own) => sum + own, 0);
    const start = () => trying(error, async () => {
      await this.ask("tag");
      const ended = await watch(node, ({ job }) => fill(node, meter(job), button("Stop", () => ask("stop")), error));
      if (ended?.job.error) throw new Error(ended.job.error);
      if (ended) await (queue = queue.then(() => this.draw()).catch((cause) => fill(error, cause.message)));
    });
    const node = el("div", { class: "offer" }, el("span", null, why, " "),
      button(`Tag all ${plural(hits, "hit")}`, start, { class: "tag" }), el("span", { class: "hint" }, ` Up to ${about(this.evidence.seconds + 6)}.`), error);
    return node;
  }

  lineTools() {
    const { editable, evidence } = this, error = problem(), selection = ({ all, ...own }) => own;
    const save = (query, ending) => button(ending, () => trying(error, () => download(`${this.word}-lines.${ending}`, { words: [this.word], selection: selection(query) })),
      { class: "quiet", "aria-label": `Save these lines as ${ending}` });
    const remote = (query, offset) => this.ask("lines", { selection: selection(query), offset });
    const untagged = editable && !evidence.tagged && this.senses.length > 0 && this.tagging("Only the lines of the sample have a sense so far.");
    const spread = el("input", { type: "checkbox", id: "spread", checked: this.spread, onchange: ({ target }) => { this.spread = target.checked; } });
    return {
      source: (query) => (query.all ? remote : undefined),
      sorts: (query) => (query.all && evidence.tagged ? [["probability", "surest first"]] : []),
      senses: (query) => (query.all && editable ? [[JSON.stringify([NOT_THIS_WORD]), NOT_THIS_WORD]] : []),
      controls: (query, change) => [
        labelled("Lines", select([["", "the sample"], ["all", "all hits"]], query.all ? "all" : "",
          (all) => change({ all: Boolean(all), near: undefined, where: undefined, sort: "date" }), { id: "line-scope" }))],
      after: (query) => query.all && [el("span", { class: "hint" }, "Save as ", save(query, "xlsx"), save(query, "csv")), error, untagged],
      getUnsavedLabel: (id) => this.getUnsavedLabel(id),
      details: (row, rows, areMarked) => [
        row.probability && !row.labelled && hint(`${Math.round(100 * row.probability)}% sure of its sense.`),
        !row.before && !row.after && !this.state.lines.getQuery().all && this.wider(row),
        editable && el("div", { class: "choices", role: "group", "aria-label": "Give it a sense" },
          el("span", { class: "hint" }, !areMarked ? "This line is" : rows.length > 1 ? `The ${rows.length} marked lines are` : "The marked line is"), this.labelButtons(rows))],
      onkey: editable && ((event, rows) => this.onkey(event, rows)) || undefined,
      help: editable && [
        el("label", { class: "tick" }, spread, "Usages that are like those I label follow them, if I label several at once"),
        hint("Among the lines: ↑ and ↓ move, Space marks several and Escape clears the marks, a number gives them that sense, N makes a new one, X sets them apart, U undoes and R redoes. The methods paragraph will say that you had their dates in view."),
      ],
    };
  }

  wider(row) {
    const error = problem(), node = el("p", null, button("Show the sentences around it", () => trying(error, async () => {
      const [found] = (await this.ask("lines", { selection: { where: `id=${row.id}` } })).rows;
      if (!found) throw new Error("The texts no longer have this sentence.");
      const quoted = $("blockquote p", node.parentNode);
      quoted.prepend(`${found.before} `);
      quoted.append(` ${found.after}`);
      node.remove();
    }), { class: "quiet" }), error);
    return node;
  }

  onkey(event, rows) {
    const key = event.key.toLowerCase(), sense = key === "x" ? NOT_THIS_WORD : this.senses.find((each) => String(each.key) === key)?.id;
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return false;
    if (key === "n" && rows.length) this.newSense(rows);
    else if (sense && rows.length) trying(this.error, () => this.label(rows, sense));
    else return false;
    return true;
  }
}

document.addEventListener("keydown", (event) => currentWork?.node.isConnected && currentWork.onkeydown(event));
addEventListener("beforeunload", (event) => currentWork?.pendingCount && event.preventDefault());

export const waitForSaves = () => queue;

// `changed` is called whenever the run may have.
export async function workView(data, row, changed, isRowStale) {
  const work = new Work(data, row, changed);
  await work.draw(isRowStale);
  currentWork = work;
  return work.node;
}
