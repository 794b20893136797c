// A word's senses: what each is, how large in each period, and what was set apart.
import { button, count, el, hint, isolated, plural, quotation, table } from "./dom.js";
import { swatch } from "./figures.js";
import { allSenses, usageAt } from "./lines.js";

const APART = { name: "In a name", prefix: "As a prefix", "other word": "Another word", marked: "Marked by a person" };

function glossOf(sense, dictionary) {
  const unnamed = sense.listed === null ? "Usages that fit none of the senses, and are too few or too unlike to make one."
    : dictionary && sense.listed === false && `No sense in ${dictionary} fits these usages.`;
  const gloss = sense.gloss || unnamed;
  const sure = `${Math.min(Math.round(100 * sense.confidence), 99)}% sure of this name`;
  return [
    gloss !== sense.name && gloss && el("p", { class: "gloss", dir: "auto" }, gloss),
    hint([
      sense.pos,
      sense.corrected && `corrected by a person (${sense.corrected})`,
      sense.like && `near in meaning to English “${sense.like.replaceAll(", ", "”, “")}”`,
      sense.collocates && ["often beside ", isolated(sense.collocates)],
    ].filter(Boolean).map((part, at) => [at > 0 && " · ", part])),
    sense.confidence > 0 && el("p", { class: sense.doubtful ? "hint note" : "hint" },
      sense.doubtful ? `Doubtful: ${sure}` : sure, sense.runners_up && [". Or: ", isolated(sense.runners_up.replaceAll(" | ", "; "))]),
  ];
}

// `pick` shows lines, and `tools` gives a sense's buttons in the app.
export function senseCards(data, evidence, pick, tools) {
  const senses = allSenses(evidence);
  const readButton = (sense, usageCount) => (usageCount
    ? button(`Read its ${plural(usageCount, "usage")}`, () => pick({ senses: sense.ids }), { class: "quiet" })
    : [el("span", { class: "hint" }, "None of its hits is in the sample. "), tools && button("Read its hits", () => pick({ senses: sense.ids, all: true }), { class: "quiet" })]);
  const cards = senses.map((sense, s) => el("article", { class: "sense", "data-sense": sense.id },
    el("h3", null, swatch(data, sense.colour), isolated(sense.name)),
    glossOf(sense, data.dictionary),
    evidence.typical[s].map((row) => quotation(usageAt(evidence, row), 140)),
    el("p", { class: "tools" },
      readButton(sense, evidence.usages.s.filter((own) => own === s).length), tools?.(sense))));
  const drawn = senses.length - evidence.rare.length;
  return [
    el("div", { class: "senses" }, cards.slice(0, drawn)),
    evidence.rare.length > 0 && el("details", null, el("summary", null, plural(evidence.rare.length, "rarer sense")),
      el("div", { class: "senses" }, cards.slice(drawn))),
  ];
}

// A row for each period, so that all of them are in view.
export function shareTable(data, evidence, pick) {
  const cell = (sense, p) => {
    const { share, low, high, standardised } = sense.percent, period = evidence.periods[p];
    return share[p] === null ? "–" : [
      button([el("b", null, `${share[p]}%`), ` of ${count(evidence.sampled[p])}`], () => pick({ senses: sense.ids, period }),
        { class: "quiet", title: `Read the usages of “${sense.name}” in ${period}` }),
      sense.id && el("small", null, `${low[p]}% to ${high[p]}%`),
      standardised?.[p] != null && el("small", null, `${standardised[p]}% with one mix of ${data.strata}`),
    ];
  };
  const rows = evidence.periods.flatMap((period, p) => (evidence.counts[p] === null ? [] : [[
    isolated(period), count(evidence.counts[p]), ...evidence.senses.map((sense) => cell(sense, p)),
  ]]));
  const header = [data.ordered ? "Period" : "Group", "Hits", ...evidence.senses.map((sense) => [swatch(data, sense.colour), isolated(sense.name)])];
  return el("div", { id: "shares" }, table(header, rows, "The senses' shares"),
    evidence.senses.length > 0 && hint("Each share is of the usages sampled from the hits. A usage that lies between senses counts in part for each, so a share need not be a whole number of usages. After it comes its 95% interval: where the share in all such texts probably lies."));
}

export function setApart({ apart, periods }) {
  const rows = apart.map((row) => [
    APART[row.kind],
    [row.readings.map(([name, hits]) => el("div", null, isolated(name), ` (${hits})`)), row.more > 0 && el("small", null, `and ${row.more} more`)],
    quotation(row.example, 110),
    row.counts.map(([hits, of], p) => hits > 0 && el("div", null, `${hits} of ${of} in `, isolated(periods[p]))),
  ]);
  return el("div", { id: "apart" },
    hint("These hits in the sample take no part in the senses or the score."),
    table(["Kind", "Read as", "Example", "Hits"], rows, "Hits that aren't the word"));
}
