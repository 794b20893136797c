// A concordance. Only the lines in view are in the page, so it may be of any length.
import { button, el, fill, folded, hint, isolated, labelled, plural, quotation, select } from "./dom.js";
import { swatch } from "./figures.js";

const ROW = 30, IN_VIEW = 13, PAGE = 200;
const SORTS = [["date", "date"], ["left", "words before"], ["right", "words after"]];

export const allSenses = (evidence) => [...evidence.senses.filter((sense) => sense.id), ...evidence.rare];

export function usageAt(evidence, row) {
  const { usages, texts } = evidence, text = [...texts[usages.text[row]]];
  const [start, end] = [usages.start[row], usages.end[row]];
  return {
    id: usages.id?.[row], left: text.slice(0, start).join(""), hit: text.slice(start, end).join(""),
    right: text.slice(end).join(""), source: texts[usages.source[row]], date: texts[usages.date[row]],
    period: evidence.periods[usages.p[row]], sense: allSenses(evidence)[usages.s[row]]?.id ?? "",
    labelled: usages.labelled?.[row], order: usages.p[row],
  };
}

// The scored usages, as a source of lines.
export function sampleOf(evidence) {
  const rows = evidence.usages.p.map((_, row) => usageAt(evidence, row));
  const words = (text) => folded(text).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const keys = {
    left: (row) => words(row.left.slice(-60)).reverse().join(" "),
    right: (row) => words(row.right.slice(0, 60)).join(" "),
    date: (row) => `${1000 + row.order} ${row.date}`,
  };
  return async ({ senses, period, contains, sort }, offset) => {
    const kept = rows.filter((row) => (!senses || senses.includes(row.sense)) && (!period || row.period === period)
      && folded(row.left + row.hit + row.right).includes(folded(contains ?? "")));
    const keyed = kept.map((row) => [(keys[sort] ?? keys.date)(row), row]).sort(([a], [b]) => (a > b) - (a < b));
    return { total: kept.length, rows: keyed.slice(offset, offset + PAGE).map(([, row]) => row) };
  };
}

// Call `update` to show a word's evidence, and again after each correction: the element, the cursor and
// the marks stay, so no key press is lost meanwhile. `onquery` is called with each new `query`.
export function concordance(data, query, onquery) {
  const marked = new Map();
  let evidence, senses, sample, more, cursor;
  const canvas = el("div", { role: "presentation" }), controls = el("div", { class: "controls" });
  const status = el("p", { class: "hint", role: "status" }), detail = el("div", { class: "detail" }), help = el("div");
  const list = el("div", {
    class: "lines", role: "listbox", tabindex: "0", "aria-label": "Lines", "aria-multiselectable": "true",
    dir: data.rtl ? "rtl" : "ltr", style: `max-height:${ROW * IN_VIEW}px`, onscroll: () => draw(), onkeydown,
  }, canvas);
  // `stalePages` are shown until `pages` has loaded.
  let pages = new Map(), stalePages = new Map(), total = 0, asked = 0;
  const rowAt = (at) => (pages.get(Math.floor(at / PAGE))?.rows ?? stalePages.get(Math.floor(at / PAGE))?.rows)?.[at % PAGE];

  async function load(number) {
    const turn = asked, source = more.source?.(query) ?? sample;
    pages.set(number, {});
    try {
      const found = await source(query, number * PAGE);
      if (turn !== asked) return;
      const cursorId = rowAt(cursor)?.id, index = found.rows.findIndex((row) => cursorId && row.id === cursorId);
      pages.set(number, found);
      total = found.total;
      if (index >= 0 && rowAt(cursor)?.id !== cursorId) cursor = number * PAGE + index;
      if (cursor >= total) cursor = total ? total - 1 : undefined;
      fill(status, plural(total, "line"), found.note && `. ${found.note}`);
    } catch (error) {
      if (turn !== asked) return;
      total = 0;
      fill(status, el("span", { class: "error" }, error.message));
    }
    canvas.style.height = `${ROW * total}px`;
    list.hidden = !total;
    draw();
  }

  function line(at) {
    const row = { ...rowAt(at), ...more.getUnsavedLabel?.(rowAt(at).id) }, sense = senses.find((each) => each.id === row.sense);
    return el("div", {
      id: `line-${at}`, role: "option", class: at === cursor ? "current" : null, style: `top:${at * ROW}px`,
      "aria-selected": String(marked.has(row.id) || (!marked.size && at === cursor)),
      "aria-posinset": at + 1, "aria-setsize": total,
      onclick: (event) => {
        const marks = event.shiftKey || event.ctrlKey || event.metaKey;
        if (!marks) marked.clear();
        move(at, marks);
      },
    },
    el("span", { class: "when" }, isolated(row.date || row.period)),
    el("span", { class: "left" }, el("span", null, row.left.slice(-90).replace(/\s+/g, " "))),
    el("mark", null, row.hit),
    el("span", { class: "right" }, row.right.slice(0, 90).replace(/\s+/g, " ")),
    el("span", { class: "of" }, sense && swatch(data, sense.colour),
      row.labelled && el("b", { title: "You labelled it" }, "✓ "), isolated(sense?.label ?? row.label ?? "")));
  }

  function draw() {
    const first = Math.max(Math.floor(list.scrollTop / ROW) - 8, 0), shown = [];
    for (let at = first; at < Math.min(first + IN_VIEW + 16, total); at++) {
      if (!pages.has(Math.floor(at / PAGE))) load(Math.floor(at / PAGE));
      if (rowAt(at)) shown.push(line(at));
    }
    fill(canvas, shown);
    if (shown.some((each) => each.id === `line-${cursor}`)) list.setAttribute("aria-activedescendant", `line-${cursor}`);
    else list.removeAttribute("aria-activedescendant");
    describe();
  }

  const chosen = () => (marked.size ? [...marked.values()] : [rowAt(cursor)].filter(Boolean));
  let described;

  function describe() {
    const row = total ? rowAt(cursor) : undefined, key = [row, marked.size, more];
    if (described?.every((part, at) => part === key[at])) return;
    described = key;
    const wide = row && { ...row, left: `${row.before ?? ""} ${row.left}`, right: `${row.right} ${row.after ?? ""}` };
    fill(detail, row ? [quotation(wide, 2000), more.details?.(row, chosen(), marked.size > 0)] : total > 0 && hint("Choose a line to read all of it, with its source."));
  }

  function move(at, marks) {
    if (marks && more.onkey && rowAt(at)) {
      if (!marked.size && at !== cursor && rowAt(cursor)) marked.set(rowAt(cursor).id, rowAt(cursor));
      if (!marked.delete(rowAt(at).id)) marked.set(rowAt(at).id, rowAt(at));
    }
    cursor = Math.max(Math.min(at, total - 1), 0);
    list.scrollTop = Math.min(Math.max(list.scrollTop, (cursor + 1 - IN_VIEW) * ROW), cursor * ROW);
    draw();
  }

  function onkeydown(event) {
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: IN_VIEW, PageUp: -IN_VIEW, Home: -total, End: total };
    if (event.key in steps) move((cursor ?? -1) + steps[event.key]);
    else if (event.key === " ") move(cursor ?? 0, true);
    else if (event.key === "Escape") clearMarks();
    else if (!more.onkey?.(event, chosen())) return;
    event.preventDefault();
  }

  function clearMarks() {
    marked.clear();
    draw();
  }

  function reload(keepsRows) {
    stalePages = new Map(keepsRows ? [...stalePages, ...[...pages].filter(([, page]) => page.rows)] : []);
    [pages, asked] = [new Map(), asked + 1];
    if (!stalePages.size) fill(status, "Looking…");
    return load(Math.floor((cursor ?? 0) / PAGE));
  }

  function ask(changes, redraws = true) {
    [query, cursor] = [{ ...query, ...changes }, undefined];
    onquery(query);
    marked.clear();
    list.scrollTop = 0;
    if (redraws) drawControls();
    return reload(false);
  }

  // `additions` are the app's: another `source`, further `controls`, `senses` and `sorts`, what comes
  // `after` them, `help`, the `details` of a line, `getUnsavedLabel` and `onkey`.
  function update(newEvidence, additions = {}) {
    [evidence, senses, sample, more] = [newEvidence, allSenses(newEvidence), sampleOf(newEvidence), additions];
    fill(help, more.help);
    // A correction, or an address from another run, may name what the word no longer has.
    const offers = (options, value) => options.some(([key]) => key === value);
    const invalid = {
      ...(query.senses && !offers(getSenseOptions(), JSON.stringify(query.senses)) && { senses: undefined }),
      ...(query.period && !evidence.periods.includes(query.period) && { period: "" }),
      ...(!offers(getSortOptions(), query.sort) && { sort: "date" }),
    };
    if (Object.keys(invalid).length) return ask(invalid);
    drawControls();
    return reload(true);
  }

  const getSortOptions = () => [...SORTS, ...(more.sorts?.(query) ?? [])];
  const getSenseOptions = () => [
    ...[...evidence.senses, ...evidence.rare].map((sense) => [JSON.stringify(sense.ids), sense.name]), ...(more.senses?.(query) ?? [])];

  function drawControls() {
    const focused = document.activeElement?.id;
    fill(controls,
      more.controls?.(query, ask),
      labelled("Sense", select([["", "all"], ...getSenseOptions()], JSON.stringify(query.senses),
        (ids) => ask({ senses: ids ? JSON.parse(ids) : undefined }), { id: "line-sense" })),
      labelled("Period", select([["", "all"], ...evidence.periods.map((name) => [name, name])], query.period,
        (period) => ask({ period }), { id: "line-period" })),
      labelled("Sorted by", select(getSortOptions(), query.sort, (sort) => ask({ sort }), { id: "line-sort" })),
      labelled("With the text", el("input", {
        id: "line-text", type: "search", dir: "auto", value: query.contains, oninput: (event) => ask({ contains: event.target.value }, false),
      })),
      ["near", "where"].map((name) => query[name] && button([name === "near" && "near ", isolated(query[name]), " ×"],
        () => ask({ [name]: undefined }), { class: "chip", "aria-label": `Drop the filter ${query[name]}` })),
      more.after?.(query));
    if (focused?.startsWith("line-")) document.getElementById(focused)?.focus();
  }

  return { ask, update, draw, clearMarks, list, getQuery: () => query, node: el("div", { id: "lines" }, controls, status, list, detail, help) };
}
