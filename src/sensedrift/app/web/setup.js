// Starting a study: what was understood of the texts, their periods, and the words.
import { address, button, count, el, fill, hint, isolated, labelled, place, plural, select, table } from "../../report/web/dom.js";
import { accountLines } from "../../report/web/overview.js";
import { openDialog } from "./dialog.js";
import { dropZone } from "./home.js";
import { equivalent } from "./progress.js";
import { about, ask, problem, trying, upload } from "./server.js";
import { timeline } from "./timeline.js";
import { earlierRunList, uploadControls } from "./uploads.js";

const WAYS = [["split", "by dates that I choose"], ["every", "every so many years"], ["groups", "by a column, or by folders"], ["files", "one for each file or folder"]];
const language = (code) => { try { return new Intl.DisplayNames("en", { type: "language" }).of(code); } catch { return code; } };

const sameNameNote = (names) => el("p", { class: "note" }, names.map((name, at) => [at > 0 && " and ", isolated(name)]),
  " have the same name, but each is a period. If they are versions of one text, remove all but one.");

const outlierNote = (outliers) => outliers?.years.length > 0 && el("p", { id: "outliers", class: "note" },
  `${plural(outliers.documents, "document")} ${outliers.documents > 1 ? "are" : "is"} dated ${outliers.years.join(", ")}, far from all others`,
  outliers.sources.length > 0 && [": ", isolated(outliers.sources.join("; "))],
  ". The timeline leaves that out, but the run doesn't. If it is a typing error, correct the file and add it again.");

export function setupView({ options, finished }) {
  const { study } = place(), errors = Object.fromEntries(["texts", "reading", "periods", "words", "start"].map((part) => [part, problem()]));
  const [files, understood, columns, line, periods, counts, extra, ready, earlierRuns] = Array.from({ length: 9 }, () => el("div"));
  const busy = el("p", { class: "hint", role: "status" }), advice = el("p", { id: "advice", class: "note" });
  let plan = {}, timer, planning, again = false;

  // One request at a time. What is typed meanwhile is asked for next.
  function replan() {
    clearTimeout(timer);
    again = Boolean(planning);
    return planning ??= (async () => {
      fill(busy, plan.lang ? "Counting…" : "Reading the texts…");
      do {
        again = false;
        const found = await trying(errors.texts, () => ask("plan", { study, options }));
        if (found && !again) draw(found);
      } while (again);
      fill(busy);
      planning = undefined;
    })();
  }

  function set(changes, wait = 0) {
    Object.assign(options, changes);
    again = true;
    clearTimeout(timer);
    timer = setTimeout(replan, wait);
  }

  const typed = (name, more, wait = 250) => el("input", { id: name, dir: "auto", value: options[name], oninput: ({ target }) => set({ [name]: target.value }, wait), ...more });
  const ticked = (name, text) => el("label", { class: "tick" }, el("input", { type: "checkbox", id: name, checked: options[name], onchange: ({ target }) => set({ [name]: target.checked }) }), text);
  const column = (name, none, names) => select([["", none], ...names.map((each) => [each, each])], options[name], (value) => set({ [name]: value }), { id: name });
  const way = select([["", "choose…"], ...WAYS], options.periods, (value) => set({ periods: value, every: options.every || "10" }), { id: "periods" });
  const cuts = labelled("A new period begins in", typed("split", { placeholder: "1900, 1950" }));
  const every = labelled("Years in a period", typed("every", { inputmode: "numeric", size: 6 }));
  const groups = el("span"), words = el("textarea", { id: "words", dir: "auto", rows: 2, placeholder: "energy, record, colour|color, democra*", oninput: ({ target }) => set({ words: target.value }, 200) }, options.words);
  const named = el("div", null, labelled("The words, with commas between them", words), counts);
  const { removeButton, fileList } = uploadControls(finished, errors.texts, (restored) => { Object.assign(options, restored); return replan(); });
  const tableFile = el("input", { type: "file", id: "table", onchange: ({ target }) => trying(errors.reading, async () => { await upload(study, target.files[0].name, target.files[0], "1"); target.value = ""; replan(); }) });

  function toggle(cut) {
    const now = options.periods === "split" ? options.split.split(",").map((each) => each.trim()).filter(Boolean) : [];
    const next = now.includes(cut) ? now.filter((each) => each !== cut) : [...now, cut].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    set({ periods: "split", split: next.join(", ") });
  }

  // Fields that can be typed in are never made anew, and a list that is keeps the focus.
  function draw(found) {
    const focused = document.activeElement?.id, header = Object.keys(found.header ?? {});
    plan = found;
    Object.assign(options, found.options);
    for (const part of ["reading", "periods", "words"]) fill(errors[part], found.errors[part]);
    for (const name of ["lang", "encoding", "where"]) {
      const field = node.querySelector(`#${name}`);
      if (field.value !== options[name]) field.value = options[name];
    }
    fill(files, fileList(found));
    fill(advice, found.advice);
    fill(earlierRuns, earlierRunList(found.earlier_runs, errors.start));
    const sample = (name) => found.header?.[name] && el("small", { class: "sample", dir: "auto" }, found.header[name]);
    fill(columns, header.length > 0 && el("div", { class: "controls columns" },
      el("div", null, labelled("The text is in", column("text_column", found.text && !options.text_column ? `${found.text} (found)` : found.lang ? "as found" : "choose…", header)), sample(found.text)),
      el("div", null, labelled("The date is in", column("date_column", found.date && !options.date_column ? `${found.date} (found)` : "no column", header)), sample(found.date))));
    fill(understood, found.lang && [
      el("p", { class: "story", id: "understood" }, `${plural(found.documents, "document")} in ${language(found.lang)}, with ${plural(found.length, "word")}.`),
      el("ul", { id: "sentences", "aria-label": "Sentences as they were read" }, found.sentences.map(([date, text]) => el("li", { dir: "auto" }, date && el("small", null, `${date} `), text))),
      accountLines(found.accounts), !found.accounts.Dropped.length && hint("Nothing was dropped.")]);
    drawPeriods(found, [...new Set([...header, ...(found.columns ?? [])])].filter((name) => name !== found.text));
    drawWords(found);
    if (focused && document.activeElement.id !== focused) document.getElementById(focused)?.focus();
  }

  function drawPeriods(found, known) {
    way.value = options.periods;
    for (const [name, field] of [["split", cuts], ["every", every]]) {
      field.hidden = options.periods !== name;
      if (field.lastChild.value !== options[name]) field.lastChild.value = options[name];
    }
    fill(groups, options.periods === "groups" && known.length > 0 && labelled("The column", column("group_column", "as found", known)));
    const chosen = options.periods === "split" ? options.split.split(",").map((each) => each.trim()) : [];
    fill(line, found.timeline?.length > 1 && [timeline(found.timeline, chosen, options.periods === "every" && Number(options.every), toggle),
      hint("How many words the texts have over time. Click to begin a period there, or to take a cut away.")], outlierNote(found.outliers));
    const rows = found.periods ?? [], { order } = found, canReorder = order && !order.is_determined && rows.length > 1;
    function moveButton(index, step) {
      const names = rows.map(([name]) => order.files[name]), direction = step < 0 ? "earlier" : "later";
      const move = () => set({ order: names.toSpliced(index, 1).toSpliced(index + step, 0, names[index]).join("/") });
      return button(step < 0 ? "Earlier" : "Later", move,
        { class: "quiet", id: `move-${direction}-${names[index]}`, disabled: !names[index + step], "aria-label": `Move ${rows[index][0]} ${direction}` });
    }
    const cells = rows.map(([name, ...own], index) => [isolated(name), ...own.map(count), ...(canReorder ? [[moveButton(index, -1), moveButton(index, 1)]] : [])]);
    fill(periods, rows.length > 0 && table(["Period", "Documents", "Words", ...(canReorder ? ["Order"] : [])], cells, "Periods"),
      order && rows.length > 1 && el("p", { id: "order", class: canReorder ? "note" : "hint" },
        "From earliest to latest: ", rows.map(([name], index) => [index > 0 && " → ", isolated(name)]),
        canReorder ? ". Their names don't say which is earlier, so check this: it decides what rose and what fell." : ". Their names give this order."),
      found.same_names?.map(sameNameNote),
      found.undated > 0 && el("p", { class: "note" }, `${plural(found.undated, "document")} without a date or group will be left out.`));
    fill(extra, found.table.map((name) => el("p", null, "Joined: ", isolated(name), removeButton(name, true))),
      known.length > 0 && labelled("Who changed first: follow each value of this column over time", column("by", "none", known)));
  }

  function drawWords(found) {
    named.hidden = options.search;
    const rows = (found.words ?? []).map(([word, hits, forms, all]) => [
      isolated(word), ...found.periods.map((_, p) => (hits ? el("span", { class: hits[p] < 5 ? "note" : null }, count(hits[p])) : "?")),
      el("small", { dir: "auto" }, hits ? forms.map(([form, own]) => `${form} ${count(own)}`).join(", ") + (all > forms.length ? `, and ${all - forms.length} more` : "") || "not in these texts" : "counted when the run starts")]);
    fill(counts, rows.length > 0 && [table(["Word", ...found.periods.map(([name]) => isolated(name)), "Forms"], rows, "Counts"),
      hint("Counted by their forms. The run also heeds each one's context, so its counts can be lower. A word needs five hits in a period.")]);
    fill(ready, found.code && [
      el("p", { class: "story", id: "estimate" }, found.searched ? `About ${plural(found.searched, "word")} will be searched. That takes ` : "This takes ", about(found.seconds), " on this computer."),
      hint("The very first run also downloads a model of 2.2 GB. You can close this tab while it runs."), equivalent(found.code)]);
  }

  async function launch() {
    await ask("start");
    location.hash = address({ view: "progress" });
  }

  const start = () => trying(errors.start, async () => {
    await replan();
    const [cause] = Object.keys(plan.errors ?? {});
    if (!plan.files?.length) throw new Error("Add your texts first.");
    if (cause) return errors[cause].scrollIntoView({ block: "center" });
    const questions = [
      ...plan.same_names.map(sameNameNote),
      finished && el("p", null, "The new findings take the place of the present ones, which you can restore from this page. Corrections and judgments are kept."),
    ].filter(Boolean);
    if (questions.length) openDialog(finished ? "Replace the findings?" : "Start with these periods?", questions, launch, finished ? "Replace" : "Start");
    else await launch();
  });
  const part = (title, ...children) => el("section", { class: "step" }, el("h2", null, title), el("div", null, children));
  const node = el("div", { id: "setup" },
    el("h1", { tabindex: "-1" }, "Set up your study"), busy,
    part("Texts", files, errors.texts, columns, errors.reading, advice, understood,
      el("details", null, el("summary", null, "Add texts, or change how they are read"),
        dropZone(async () => study, replan, hint("Drop more files here")),
        el("div", { class: "controls" },
          labelled("Language, if it was mistaken", typed("lang", { placeholder: "de", size: 8 }, 900)),
          labelled("Encoding", typed("encoding", { placeholder: "cp1251", size: 10 }, 900)),
          labelled("Only documents with", typed("where", { placeholder: "country=USA,FRA; genre!=poetry", size: 32 }, 1200)),
          labelled("A table that adds columns, such as each country's bloc", tableFile)))),
    part("Periods", el("div", { class: "controls" }, labelled("Cut the texts", way), cuts, every, groups), errors.periods, line, periods),
    part("Words", ticked("search", "Search the whole vocabulary"), named, errors.words,
      el("details", null, el("summary", null, "More choices"),
        ticked("exact", "Only the forms as typed"), ticked("match_case", "Only with the capitals as typed"),
        el("div", { class: "controls" },
          labelled("Phrases to leave out", typed("exclude", { placeholder: "Social Security" })),
          labelled("Usages to sample in each period", typed("max_uses", { inputmode: "numeric", size: 6 }))), extra)),
    part("Run", ready, el("p", null, button("Start", start, { id: "start", class: "primary" })), errors.start, earlierRuns));
  replan();
  return node;
}
