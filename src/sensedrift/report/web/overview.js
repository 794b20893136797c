// A run's first page: a row for each word, what was read, and the methods.
import { $, address, button, capital, count, el, fill, folded, hint, isolated, labelled, place, plural, remember, select, table } from "./dom.js";
import { spark } from "./figures.js";
import { caveat, finding, hasChanged } from "./word.js";

const ROWS = 100;
const FILTERS = {
  all: ["all words", () => true],
  meaning: ["changed meaning", (row) => row.changed],
  clear: ["changed meaning, with no caveat", (row) => row.changed && !row.note],
  finds: ["changed, or worth a look", (row) => row.changed || row.find],
  contexts: ["changed contexts", (row) => hasChanged(row.contexts)],
  frequency: ["changed frequency", (row) => hasChanged(row.frequency)],
  same: ["no change of meaning shown", (row) => row.changed === false],
  untold: ["no verdict on meaning", (row) => row.changed === null],
};
const ORDERS = {
  telling: ["most telling", (a, b) => (a.rank ?? 1e9) - (b.rank ?? 1e9)],
  score: ["most changed", (a, b) => Boolean(b.changed) - Boolean(a.changed) || (b.score ?? -1e9) - (a.score ?? -1e9)],
  word: ["alphabet", (a, b) => a.word.localeCompare(b.word)],
  hits: ["most frequent", (a, b) => b.hits - a.hits],
};

// By its name, or failing that whatever its case, part of speech or other variants.
export function findWord(data, typed) {
  const names = (row) => [row.word, ...row.word.replace(/_(nn?|vb?|jj|rb)$/, "").split("|")].map(folded);
  return data.words.find((row) => row.word === typed) ?? data.words.find((row) => names(row).includes(folded(typed)));
}

function ranking(data) {
  const body = el("tbody"), status = el("span", { id: "count", class: "hint", role: "status" });
  const more = button("Show more", () => {
    const shown = body.rows.length;
    draw({ rows: shown + ROWS });
    $("a", body.rows[shown]).focus();
  }, { id: "more" });
  const all = data.words.some((row) => row.contexts);
  // Among thousands of words, those that didn't change would bury the finds.
  const ranked = data.finds.length > 0, usualOrder = ranked ? "telling" : "score";
  const usual = () => (place().q ? "all" : ranked ? "finds" : data.searched && data.words.some((row) => row.changed) ? "meaning" : "all");
  const finds = new Map(data.finds.map((find, rank) => [find.word, { find, rank }]));
  const words = data.words.map((row) => ({ ...row, ...finds.get(row.word) }));

  const tableRow = (row) => el("tr", null,
    el("th", { scope: "row" }, el("a", { href: address({ word: row.word }) }, isolated(row.word)), el("small", null, plural(row.hits, "hit"))),
    el("td", null, row.spark.length > 0 && spark(data, row.spark, row.palette, `The shares of the senses of ${row.word}`)),
    el("td", { "data-name": "Meaning" }, finding(row.meaning), row.corrected && el("small", { class: "inline" }, " corrected by a person"),
      row.find && !row.changed && el("p", { class: "note" }, "Unconfirmed, but worth a look."),
      el("p", { class: "story" }, row.brief), caveat(row), row.people && el("p", { class: "people" }, `People: ${row.people}`)),
    all && ["contexts", "frequency"].map((name) => el("td", { "data-name": capital(name) }, finding(row[name]))));

  function draw(changes) {
    if (changes) remember({ rows: "", ...changes });
    const { q = "", show = usual(), sort, rows = ROWS } = place(), wanted = folded(q);
    const inWord = (row) => folded(row.word).includes(wanted), order = (ORDERS[sort] ?? ORDERS[usualOrder])[1];
    const found = words.filter((row) => (FILTERS[show] ?? FILTERS.all)[1](row) && (inWord(row) || folded(row.labels.join("\n")).includes(wanted)));
    found.sort((a, b) => inWord(b) - inWord(a) || order(a, b));
    fill(body, found.slice(0, rows).map(tableRow));
    fill(status, `${count(body.rows.length)} of ${count(found.length)} shown`);
    more.hidden = found.length <= rows;
    filter.value = show;
  }

  const options = (choices) => Object.entries(choices).filter(([key]) => ranked || !["finds", "telling"].includes(key)).map(([key, [name]]) => [key, name]);
  const filter = select(options(FILTERS), "", (show) => draw({ show }), { id: "filter" });
  draw();
  return el("section", { "aria-label": "Words" },
    el("div", { class: "controls" },
      labelled("Search", el("input", { id: "search", type: "search", dir: "auto", placeholder: "a word or a sense", value: place().q, oninput: (event) => draw({ q: event.target.value }) })),
      labelled("Show", filter), labelled("Order", select(options(ORDERS), place().sort ?? usualOrder, (sort) => draw({ sort }), { id: "order" })), status),
    el("table", { id: "ranking" },
      el("thead", null, el("tr", null, ["Word", "Senses", "Meaning", ...(all ? ["Contexts", "Frequency"] : [])].map((name) => el("th", { scope: "col" }, name)))), body),
    more,
    hint("“Changed” means unlikely to be chance, allowing for the number of words tested, and large enough to matter. Contexts are the words beside it. Open a word to read the evidence."));
}

function together(data) {
  const groups = new Map();
  for (const { word, changed_with: near } of data.finds) if (near) groups.set(near, [...(groups.get(near) ?? []), word]);
  return groups.size > 0 && el("section", { id: "together" }, el("h2", null, "Words that changed together"),
    hint("Their rising senses stand in like passages, so one subject may be behind them all."),
    el("ul", null, [...groups].map(([near, words]) => el("li", null,
      words.map((word, at) => [at > 0 && ", ", el("a", { href: address({ word }) }, isolated(word))]),
      el("small", { class: "inline" }, " beside ", isolated(near))))));
}

function turnover(data) {
  const titles = data.ordered ? { appeared: "Appeared", vanished: "Vanished" } : { appeared: "Only in the second", vanished: "Only in the first" };
  return data.turnover.length > 0 && el("section", { id: "turnover" }, el("h2", null, "Words that came or went"),
    hint("Frequent in one period and all but absent from the next or the one before, so their meanings can't be compared. The counts are in brackets; turnover.csv has them all."),
    Object.entries(titles).map(([kind, title]) => {
      const rows = data.turnover.filter((row) => row.kind === kind);
      return rows.length > 0 && [el("h3", null, `${title} (${rows.length})`), el("p", null, rows.slice(0, 200).map((row, at) =>
        [at > 0 && ", ", isolated(row.word), el("small", { class: "inline" }, ` (${row.uses_from} / ${row.uses_to}${data.periods.length > 2 ? `, ${row.to}` : ""})`)]))];
    }));
}

export const accountLines = (accounts) => Object.entries(accounts).map(([title, lines]) =>
  lines.length > 0 && [el("h3", null, title), el("ul", null, lines.map((line) => el("li", null, line)))]);

function whatWasRead(data) {
  const rows = data.periods.map((period) => [isolated(period.name), period.years ? [...new Set(period.years)].join("–") : "", count(period.documents), count(period.words)]);
  return el("section", { id: "read" }, el("h2", null, "What was read"),
    table([data.ordered ? "Period" : "Group", "Years", "Documents", "Words"], rows, "The texts"),
    el("p", null, `Language: ${data.lang}`, data.lemmatised === false && ", which has no lemmatiser, so only the forms as typed were counted",
      `. Read from ${plural(data.inputs.length, "input")}: ${data.inputs.slice(0, 6).join(", ")}${data.inputs.length > 6 ? ", …" : ""}.`),
    data.design.map((line) => el("p", null, line)),
    !data.accounts.Dropped.length && el("p", null, "Nothing was dropped."), accountLines(data.accounts));
}

// `missing` is a word that was asked for and isn't there. `more` is what the app adds.
export function overviewView(data, missing, more) {
  const changed = data.words.filter((row) => row.changed).length;
  const unconfirmed = data.words.filter((row) => row.find && !row.changed).length;
  return el("div", { id: "overview" },
    el("h1", { tabindex: "-1" }, `${count(changed)} of ${plural(data.words.length, "word")} ${data.ordered ? "changed" : "differ in"} meaning`,
      unconfirmed > 0 && `, and ${count(unconfirmed)} may`, unconfirmed > 0 && data.ordered && " have"),
    el("p", { class: "lead" }, data.periods.map((period, at) => [at > 0 && (data.ordered ? " → " : " · "), isolated(period.name)])),
    missing && el("p", { class: "error", role: "alert" }, "This run has no word “", isolated(missing), "”."),
    ranking(data), more, together(data), turnover(data), whatWasRead(data),
    el("section", { id: "methods" }, el("h2", null, "Methods"), el("p", null, data.paragraph),
      el("ul", { class: "hint" }, data.references.map((reference) => el("li", null, reference)))));
}

// Coming back from a word, its link has the focus again.
export function arrive(main, node, from) {
  fill(main, node);
  const link = from && [...node.querySelectorAll("#ranking a")].find((each) => each.textContent === from);
  if (!link) scrollTo(0, 0);
  (link || $("h1", node))?.focus({ preventScroll: !link });
}
