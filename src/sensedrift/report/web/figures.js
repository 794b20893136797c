// The charts.
import { button, el } from "./dom.js";

// As in the charts' legends, so that no sense is told by its colour alone.
const MARKS = ["●", "■", "▲", "◆", "✚", "▼", "◀", "▶"];
const DASHES = ["", "5 2", "2 2", "7 2 2 2", "3 3", "9 3", "1 3", "5 2 1 2"];

// `colour` is an index in the palette.
export const swatch = (data, colour) =>
  el("span", { class: "swatch", style: `color:${data.colours[colour]}`, "aria-hidden": "true" }, MARKS[colour]);

// `shares` are each sense's percentages, with null for a period without usages, and `palette` their colours.
export function spark(data, shares, palette, label, width = 120, height = 44) {
  const x = (p, all) => 4 + (p * (width - 8)) / Math.max(all.length - 1, 1);
  const y = (share) => height - 4 - (share * (height - 8)) / 100;
  const drawn = shares.map((own, s) => {
    const points = own.flatMap((share, p) => (share === null ? [] : [[x(p, own), y(share)]]));
    const dots = data.ordered && points.length > 3 ? [points[0], points.at(-1)] : points;
    return el("svg:g", { color: data.colours[palette[s]] },
      data.ordered && el("svg:polyline", { points: points.join(" "), "stroke-dasharray": DASHES[palette[s]] || null }),
      dots.map(([cx, cy]) => el("svg:circle", { cx, cy, r: 2.4 })));
  });
  return el("svg:svg", { class: "spark", width, height, role: "img", "aria-label": label }, drawn.reverse());
}

// `onpick` gets the period and perhaps the sense of a point or bar that is clicked.
export function figure(data, word, evidence, kind, caption, onpick) {
  const holder = el("div", { class: onpick ? "chart clickable" : "chart" });
  const { usages, texts, ...figures } = evidence;
  const spec = { ...data.specs[kind], datasets: { word: [structuredClone(figures)] } };
  const options = { mode: "vega-lite", renderer: "svg", actions: false, defaultStyle: false, tooltip: false };
  // After the text has been painted.
  const drawn = new Promise((resolve) => setTimeout(resolve)).then(() => vegaEmbed(holder, spec, options));
  drawn.then(({ view }) => {
    view.addEventListener("click", (_, item) => item?.datum?.p >= 0 && onpick?.(item.datum.p, item.datum.s));
    holder.setAttribute("aria-label", caption);
  });
  const save = (format) => button(format.toUpperCase(), async () => {
    const href = await (await drawn).view.toImageURL(format, format === "png" ? 4 : 1);
    el("a", { href, download: `${word}-${kind}.${format}` }).click();
  }, { class: "quiet", "aria-label": `Save the ${kind} figure as ${format}` });
  return el("figure", { "data-kind": kind }, holder, el("figcaption", null, caption, " ", save("svg"), save("png")));
}
