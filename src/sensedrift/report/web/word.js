// One word: its findings, its senses, and the usages behind them.
import { address, capital, el, fill, hint, isolated, place, quotation, remember, tabs } from "./dom.js";
import { figure } from "./figures.js";
import { groupTable } from "./groups.js";
import { concordance, usageAt } from "./lines.js";
import { senseCards, setApart, shareTable } from "./senses.js";

const fixed = (value) => value.toFixed(value && Math.abs(value) < 0.005 ? 4 : 2);
const chance = (value) => (value < 0.001 ? "below 0.001" : `${+value.toPrecision(2)}`);
export const hasChanged = (finding) => !["", "no change shown", "can't tell"].includes(finding);
export const caveat = (row) => row.note && el("p", { class: "note" }, `Caveat: ${row.note}.`);

// "changed in 1990: a 2% → 30%" has its verdict before the colon.
export function finding(text) {
  const [verdict, detail] = text.split(/: (.*)/s);
  return [el("span", { class: hasChanged(text) ? "verdict yes" : "verdict" }, capital(verdict)), detail && el("small", { dir: "auto" }, detail)];
}

function figuresOf(row) {
  const said = [
    ["Score", row.score, row.low !== null && ` (95% interval: ${fixed(row.low)} to ${fixed(row.high)})`, "How far the word moved, by the run's method."],
    ["Shift in senses", row.effect, "", "From 0, the same shares, to 1, no sense in common. A change needs 0.2, about a new sense in 8% of the usages."],
    ["Drift", row.drift || null, "", "The shift that other words of these texts have. The word's own must go beyond it."],
    ["Log Bayes factor", row.log_bayes_factor, "", "The published Pólya statistic. Above 0 it leans to a change."],
  ].filter(([, value]) => value !== null).map(([name, value, more, meaning]) => [name, [fixed(value), more], meaning]);
  if (row.p_value !== null) {
    said.push(["p and q", `${chance(row.p_value)} and ${chance(row.q_value)}`, "How often chance alone gives such a shift, and the same allowing for the number of words tested."]);
  }
  return el("dl", null, said.map(([name, value, meaning]) => [el("dt", null, name), el("dd", null, value, el("small", null, meaning))]));
}

function findings(row) {
  const card = (name, text, ...more) => text && el("div", { class: "card" }, el("h2", null, name), el("p", null, finding(text)), more);
  const steps = row.steps.map((step) => el("details", null,
    el("summary", null, isolated(step.between), `: ${{ true: "changed", false: "no change shown", null: "can't tell" }[step.changed]}`),
    el("p", null, step.story), caveat(step), figuresOf(step)));
  return el("div", { class: "findings" },
    card("Meaning", row.meaning,
      el("p", { class: "story" }, row.story), caveat(row),
      row.people && el("p", { class: "people" }, `People: ${row.people}`),
      row.corrected && el("p", { class: "hint corrected" }, row.corrected),
      row.score !== null && el("details", null, el("summary", null, "The figures behind this"), figuresOf(row)),
      steps.length > 0 && el("details", null, el("summary", null, "Each pair of periods"), steps)),
    el("div", null, card("Contexts", row.contexts), card("Frequency", row.frequency)));
}

function relations(data, word, evidence) {
  const novel = evidence.periods.map((period, p) => {
    const rows = evidence.novel.filter((row) => evidence.usages.p[row] === p);
    return rows.length > 0 && el("div", null, el("h3", null, isolated(period)),
      evidence.collocates[p] && hint("Telling words: ", isolated(evidence.collocates[p])),
      rows.map((row) => quotation(usageAt(evidence, row))));
  });
  const map = data.judged ? "The usage graph. A line joins two usages that people judged to be related."
    : "A map of the usages. Near points mean much the same; the axes mean nothing.";
  const matrix = `${data.judged ? "People's" : "The model's"} ratings of pairs of usages, in blocks by period. After a change, the blocks across periods differ from those within.`;
  return [
    evidence.novel.length > 0 && ["novel", "Unusual usages", (holder) => fill(holder,
      hint("Those of each period that are least like any usage of another. They may show what the senses miss."), el("div", { class: "senses" }, novel))],
    (evidence.map || evidence.matrix) && ["map", "Map", (holder) => fill(holder, el("div", { class: "panels" },
      evidence.map && figure(data, word, evidence, "map", map), evidence.matrix && figure(data, word, evidence, "matrix", matrix)))],
  ];
}

// The address's parameters that belong to one word's page, emptied for a link that leaves it.
export const CLEARED_PARAMETERS = Object.fromEntries(["tab", "all", "senses", "period", "contains", "near", "where", "order", "of", "by"].map((name) => [name, ""]));

function readQuery() {
  const { all, senses, period, contains, near, where, order = "date" } = place();
  return { all: Boolean(all), senses: senses?.split("\n"), period, contains, near, where, sort: order };
}

function writeQuery({ all, senses, sort, ...others }) {
  remember({ ...others, all: all && "1", senses: senses?.join("\n"), order: sort !== "date" && sort });
}

// `state` keeps the concordance when the word is drawn again. `work` gives what the app adds.
// `ready` resolves once the lines are loaded.
export function wordView(data, row, evidence, state = {}, work = () => ({})) {
  const { word } = row, more = work(pick), lines = (state.lines ??= concordance(data, readQuery(), writeQuery));
  const ready = lines.update(evidence, more.lines);
  const below = tabs([
    ["lines", "Lines", (holder) => fill(holder, lines.node)],
    ...(more.tabs ?? [row.groups && ["groups", "Who changed first", (holder) => fill(holder, groupTable(data, evidence, row.groups))]]),
    evidence.apart.length > 0 && ["apart", "Not this word", (holder) => fill(holder, setApart(evidence))],
    ...relations(data, word, evidence),
  ].filter(Boolean), place().tab, (key) => remember({ tab: key !== "lines" && key }));

  async function pick(query) {
    below.show("lines");
    below.node.scrollIntoView();
    await lines.ask({ senses: undefined, period: "", contains: "", near: undefined, where: undefined, all: false, ...query });
    lines.list.focus({ preventScroll: true });
  }

  const hasSenses = evidence.senses.length > 0, period = (p) => evidence.periods[p];
  const node = el("article", { id: "word" },
    el("nav", { "aria-label": "Back" }, el("a", { href: address({ ...CLEARED_PARAMETERS, word: "" }) }, "← All words")),
    el("div", { class: "title" }, el("h1", { tabindex: "-1" }, isolated(word)), row.summary && el("p", { class: "lead" }, row.summary)),
    findings(row),
    hasSenses && [el("div", { class: "heading" }, el("h2", null, "Senses"), more.tools), senseCards(data, evidence, pick, more.senseTools)],
    el("h2", null, data.ordered ? "Over time" : "In each group"),
    el("div", { class: "panels" },
      hasSenses && figure(data, word, evidence, "shares", "Each sense's share of the sample, with 95% intervals. Click a point for its lines.",
        (p, s) => pick({ period: period(p), senses: evidence.senses[s]?.ids })),
      data.running && figure(data, word, evidence, "frequency", "How often the word occurs.", (p) => pick({ period: period(p), all: Boolean(more.lines) }))),
    shareTable(data, evidence, pick),
    below.node);
  return { node, ready };
}
