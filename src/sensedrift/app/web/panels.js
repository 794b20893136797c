// The tabs of a word that need the server. Each fills its holder for a `work` in hand.
import { button, count, el, fill, hint, isolated, labelled, place, plural, quotation, remember, select, table } from "../../report/web/dom.js";
import { swatch } from "../../report/web/figures.js";
import { groupTable } from "../../report/web/groups.js";
import { problem, trying } from "./server.js";

export const NOT_THIS_WORD = "not this word";

async function loading(holder, make) {
  fill(holder, hint("Looking…"));
  fill(holder, await make().catch((error) => problem(error.message)));
}

export function collocationsTab(holder, work, pick) {
  const body = el("div");
  const draw = (sense) => loading(body, async () => {
    const senses = sense ? [sense] : undefined;
    if (sense && !work.evidence.tagged) return work.tagging("A sense's collocations come from all its hits.");
    const { periods, strongest, moved } = await work.ask("collocations", { senses });
    const link = (text, near, period = "", title) => button(text, () => pick({ all: true, near, period, senses }), { class: "quiet", title });
    const strong = periods.map(({ period, hits }) => [isolated(period), count(hits), el("div", { class: "collocates" },
      strongest.filter((row) => row.period === period).map((row) => link([isolated(row.collocate), el("small", { class: "inline" }, ` ${count(row.together)} · ${row.log_dice.toFixed(1)}`)],
        row.collocate, period, `Together ${plural(row.together, "time")} in ${plural(row.documents, "document")}; log-likelihood ${row.log_likelihood}`)))]);
    const moves = ["rose", "fell"].map((trend) => {
      const rows = moved.filter((row) => row[0] === trend).map(([, near, counts]) => [link(isolated(near), near),
        ...counts.map((own, p) => (own ? link([count(own), el("small", { class: "inline" }, ` ${Math.round((100 * own) / periods[p].hits)}%`)], near, periods[p].period) : "–"))]);
      return rows.length > 0 && el("div", null, el("h3", null, `Those that ${trend}`), table(["Word", ...periods.map(({ period }) => isolated(period))], rows, `Collocates that ${trend}`));
    });
    return periods.length ? [
      hint("The words within four words of it, the strongest first. Each has its count and its logDice, which is 14 for two words that never part and one less for each halving. Click one for its lines."),
      table(["Period", "Hits", "Beside it"], strong, "Collocates"), el("div", { class: "panels" }, moves),
    ] : hint("No word stands beside it three times in a period.");
  });
  const senses = work.editable ? work.senses.map((sense) => [sense.id, sense.name]) : [];
  const chosen = senses.some(([id]) => id === place().of) ? place().of : "";
  fill(holder, el("div", { class: "controls" }, labelled("Of", select([["", "the word"], ...senses], chosen, (sense) => { remember({ of: sense }); draw(sense); }, { id: "collocations-of" }))), body);
  draw(chosen);
}

export function attestationsTab(holder, work) {
  if (!work.evidence.tagged) return fill(holder, work.tagging("A sense's first and last hits can be anywhere in the texts."));
  loading(holder, async () => {
    const { candidates, frequencies } = await work.ask("attestations");
    const candidate = (row) => el("div", { class: row.best ? "candidate best" : "candidate" },
      el("p", null, el("b", null, isolated(row.date || row.period)), el("span", { class: "hint" }, row.labelled ? " · confirmed" : ` · ${Math.round(100 * row.credibility)}% credible${row.best ? ", the first to believe" : ""}`)),
      quotation(row),
      el("p", { class: "tools" }, !row.labelled && button("Confirm", () => trying(work.error, () => work.label([row], row.sense, false)), { class: "quiet" })),
      el("details", null, el("summary", null, "It is something else"), el("div", { class: "choices" }, work.labelButtons([row]))));
    const periods = [...new Set(frequencies.map((row) => row.period))], senses = [...new Map(frequencies.map((row) => [row.sense, row.label]))];
    const rates = periods.map((period) => [isolated(period), ...senses.map(([sense]) => frequencies.filter((row) => row.period === period && row.sense === sense)
      .map((row) => [row.per_million.toFixed(1), el("small", { class: "inline" }, ` (${count(row.hits)})`)]))]);
    return [
      hint("A model's errors collect where a sense is rare, so such a hit is less credible. A true first use is rare too: read them, and decide."),
      work.senses.map((sense) => candidates.some((row) => row.sense === sense.id) && [
        el("h3", null, swatch(work.data, sense.colour), isolated(sense.name)),
        el("div", { class: "halves" }, ["earliest", "latest"].map((end) => el("div", null, el("h4", null, `The ${end}`),
          candidates.filter((row) => row.sense === sense.id && row.attestation === end).map(candidate))))]),
      el("h3", null, "Per million words, with the hits"), table(["Period", ...senses.map(([, label]) => isolated(label))], rates, "Frequencies"),
    ];
  });
}

export function groupsTab(holder, work, pick) {
  const body = el("div"), { columns, grouped_by: usual } = work.data;
  const draw = (column) => (column ? loading(body, async () => {
    const { groups } = await work.ask("groups", { column });
    return groups.length ? groupTable(work.data, work.evidence, groups, (where) => pick({ all: true, where })) : hint("None of its usages has a value there.");
  }) : fill(body, hint("Choose what to break it down by.")));
  const chosen = columns.includes(place().by) ? place().by : usual;
  fill(holder, el("div", { class: "controls" }, labelled("By", select([["", "choose…"], ...columns.map((name) => [name, name])], chosen, (column) => { remember({ by: column }); draw(column); }, { id: "column" }))), body);
  draw(chosen);
}

// The offered rows and the answers so far are in `work.state.blind` until they are applied.
export function blindTab(holder, work) {
  loading(holder, async () => {
    const draft = (work.state.blind ??= { ...(await work.ask("offer")), choices: new Map(), names: new Map() });
    const { rows, choices, names } = draft;
    const fields = rows.map((row, at) => {
      const radio = (value, more) => el("input", {
        type: "radio", name: `blind-${at}`, value, checked: choices.get(row.id) === value, onchange: () => choices.set(row.id, value), ...more,
      });
      const option = (value, text) => el("label", { class: "tick" }, radio(value), text), own = radio("", { "aria-label": "A new sense" });
      const oninput = () => { own.checked = true; choices.set(row.id, ""); names.set(row.id, other.value); };
      const other = el("input", { dir: "auto", placeholder: "a new sense", "aria-label": "The name of a new sense", value: names.get(row.id), oninput });
      const node = el("fieldset", null, el("legend", null, `Usage ${at + 1}`), quotation(row, 400), el("div", { class: "choices" },
        work.senses.map((sense) => option(sense.id, isolated(sense.label))), option(NOT_THIS_WORD, NOT_THIS_WORD), el("span", { class: "tick" }, own, other)));
      return { node, label: () => [row.id, own.checked ? other.value.trim() : node.querySelector(":checked")?.value] };
    });
    const onsubmit = (event) => {
      event.preventDefault();
      const labels = fields.map((field) => field.label()).filter(([, sense]) => sense);
      if (work.pendingCount && draft.isSubmitted) return;
      draft.isSubmitted = true;
      trying(work.error, async () => {
        if (!labels.length) throw new Error("Give at least one of them a sense.");
        await work.apply({ labels: Object.fromEntries(labels) }, true, () => { work.state.blind = undefined; });
      });
    };
    return rows.length ? el("form", { id: "blind", onsubmit },
      hint("These usages would teach the most. Their dates and sources are hidden, so that your labels can't favour a change. Others follow them. Skip any that you doubt."),
      fields.map((field) => field.node), el("p", null, el("button", { class: "primary" }, "Apply these labels"))) : hint("You have labelled them all.");
  });
}
