// The words of the corpus over time. A click begins a period there, or takes the cut away.
import { el, plural } from "../../report/web/dom.js";

const WIDTH = 1000, HEIGHT = 120, BELOW = 24;

// `slots` are [year, month or 0, documents, words], and `cuts` are years or dates as typed.
export function timeline(slots, cuts, every, ontoggle) {
  const monthly = slots[0][1] > 0, step = ([year, month]) => (monthly ? 12 * year + month - 1 : year);
  const first = step(slots[0]), span = step(slots.at(-1)) - first + 1, most = Math.max(...slots.map((slot) => slot[3]), 1);
  const x = (at) => ((at - first) * WIDTH) / span;
  const name = (at) => (monthly && at % 12 ? `${Math.floor(at / 12)}-${String((at % 12) + 1).padStart(2, "0")}-01` : String(monthly ? at / 12 : at));
  const steps = Array.from({ length: span }, (_, at) => first + at), yearly = monthly ? 12 : 1;
  const cutAt = steps.slice(1).filter((at) => (every ? at % (every * yearly) === 0 : cuts.includes(name(at))));
  const bars = slots.map((slot) => {
    const height = Math.max((slot[3] / most) * (HEIGHT - 16), 1), period = cutAt.filter((cut) => cut <= step(slot)).length;
    return el("svg:rect", { class: period % 2 ? "odd" : "even", x: x(step(slot)), y: HEIGHT - height, width: Math.max(0.85 * x(first + 1), 1), height },
      el("svg:title", null, `${name(step(slot))}: ${plural(slot[2], "document")}, ${plural(slot[3], "word")}`));
  });
  const gap = [1, 2, 5, 10, 20, 50, 100, 200, 500].map((years) => years * yearly).find((size) => span / size <= 12) ?? span;
  const ticks = steps.filter((at) => at % gap === 0 && x(at) > 20 && x(at) < WIDTH - 20).map((at) => el("svg:text", { x: x(at), y: HEIGHT + 17 }, name(at)));
  const marks = cutAt.map((at) => [
    el("svg:line", { x1: x(at), x2: x(at), y1: 0, y2: HEIGHT }),
    cutAt.length < 12 && el("svg:text", { class: "cut", x: x(at) + 4, y: 12 }, name(at))]);

  function onclick(event) {
    const box = event.currentTarget.getBoundingClientRect(), along = ((event.clientX - box.left) / box.width) * WIDTH;
    const near = !every && cutAt.find((at) => Math.abs(x(at) - along) < 6);
    ontoggle(name(near || Math.min(Math.max(first + Math.floor((along * span) / WIDTH), first + 1), first + span - 1)));
  }

  const label = `Words in each ${monthly ? "month" : "year"}, from ${name(first)} to ${name(first + span - 1)}`;
  return el("svg:svg", { id: "timeline", viewBox: `0 0 ${WIDTH} ${HEIGHT + BELOW}`, role: "img", "aria-label": label, onclick }, bars, ticks, marks);
}
