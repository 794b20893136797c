// Who changed first.
import { button, count, el, fill, hint, isolated, labelled, select, table } from "./dom.js";
import { spark, swatch } from "./figures.js";

const MOST_GROUPS = 60;

// `onpick` gets a condition on the lines, where they can be filtered by one.
export function groupTable(data, evidence, groups, onpick) {
  const holder = el("div");

  function row(group) {
    const of = (sense, period) => sense.ids.map((id) => group.periods[period]?.shares[id]).filter(Boolean);
    const shares = evidence.senses.map((sense) => evidence.periods.map((period) =>
      (group.periods[period] ? of(sense, period).reduce((sum, [share]) => sum + share, 0) : null)));
    const figures = evidence.periods.flatMap((period, p) => (group.periods[period] ? [el("div", null,
      isolated(period), ` (${count(group.periods[period].n)}): `,
      evidence.senses.map((sense, s) => [swatch(data, sense.colour), `${shares[s][p]}% `,
        sense.id && of(sense, period).map(([, low, high]) => `(${low}–${high}) `)]))] : []));
    const name = isolated(group.group);
    return [
      onpick ? button(name, () => onpick(`${group.column}=${group.group}`), { class: "quiet" }) : name,
      [spark(data, shares, evidence.palette, `The senses' shares in ${group.group}`, 220, 70),
        el("details", null, el("summary", null, "Figures"), el("small", null, figures))],
      count(group.usages), [group.changed, el("small", null, isolated(group.rising))], group.differs,
    ];
  }

  function draw(counted) {
    const own = groups.filter((group) => group.counted === counted);
    fill(holder, table([groups[0].column, "Senses over time", "Usages", "Changed", "Differs from the others"], own.slice(0, MOST_GROUPS).map(row), "Groups"),
      own.length > MOST_GROUPS && hint(`The first ${MOST_GROUPS} of ${own.length} groups. The workbook has them all.`));
  }

  draw("usages");
  return [
    el("div", { class: "controls" }, labelled("Counted by", select([["usages", "usages"], ["speakers", "speakers"]], "usages", draw))),
    hint("The group that changed first comes first; in brackets is the 95% interval of its date. ",
      evidence.senses.map((sense) => [swatch(data, sense.colour), isolated(sense.name), " "])),
    holder,
  ];
}
