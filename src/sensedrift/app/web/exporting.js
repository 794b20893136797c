// Taking results away.
import { button, el, hint, isolated, labelled, place, select } from "../../report/web/dom.js";
import { findWord } from "../../report/web/overview.js";
import { download, problem, trying } from "./server.js";

const KINDS = [["shares", "the senses over time"], ["frequency", "the frequency"], ["map", "a map of the usages"], ["matrix", "the ratings of pairs"]];
const TABLES = [["findings", "the three findings"], ["senses", "the senses' shares"], ["changes", "scores and tests"], ["groups", "who changed first"]];

export function exportView(data) {
  const { study, word } = place(), first = (word && findWord(data, word)) || data.words[0];
  const words = el("input", { id: "chosen", dir: "auto", value: first.word, size: 36, list: "known" });
  const choice = (options, id) => select(options, "", () => {}, { id });
  const [kind, paperTable] = [choice(KINDS, "kind"), choice(TABLES, "paper-table")];
  const by = choice([["", "no groups"], ...data.columns.map((name) => [name, name])], "by");

  function part(title, text, controls, files, fields = () => ({})) {
    const error = problem(), busy = el("span", { class: "hint", role: "status" });
    const save = (ending) => () => trying(error, async () => {
      const given = fields(), stem = given.words ? [given.words.split(",")[0].trim(), given.table ?? given.kind].join("-") : study;
      busy.textContent = " Writing…";
      await download(`${stem}.${ending}`, given).finally(() => { busy.textContent = ""; });
    });
    return el("section", { class: "step" }, el("h2", null, title), el("div", null, el("p", null, text),
      controls.length > 0 && el("div", { class: "controls" }, controls),
      el("p", null, files.map(([ending, name]) => [button(name, save(ending), { id: `save-${ending}` }), " "]), busy), error));
  }

  const chosen = () => ({ words: words.value.trim() || undefined, by: by.value || undefined });
  return el("div", { id: "export" }, el("h1", { tabindex: "-1" }, "Export"),
    el("p", { class: "lead" }, "Everything shows your corrections, and says that you made them."),
    part("Report", "One file that opens in any browser, offline, to send to a colleague. It quotes your texts.", [], [["html", "Save the report"]]),
    part("Workbook", "Every table, every scored usage, and the methods.", [], [["xlsx", "Save the workbook"]]),
    el("section", { class: "step" }, el("h2", null, "For print"), el("div", { class: "controls" },
      labelled("Words, with commas between them", words), data.columns.length > 0 && !data.obstacle && labelled("A panel or row for each", by),
      el("datalist", { id: "known" }, data.words.slice(0, 300).map((row) => el("option", { value: row.word }))))),
    part("A figure", "About 16 cm wide and readable in grey, with its counts and years.", [labelled("Showing", kind)],
      [["pdf", "PDF"], ["svg", "SVG"], ["png", "PNG, 300 dpi"]], () => ({ ...chosen(), kind: kind.value })),
    part("A table", "To paste into a paper.", [labelled("Showing", paperTable)], [["md", "Markdown"], ["tex", "LaTeX"]], () => ({ ...chosen(), table: paperTable.value })),
    el("section", { class: "step" }, el("h2", null, "Methods"), el("div", null, el("p", null, isolated(data.paragraph)), data.references.map((reference) => hint(reference)))));
}
