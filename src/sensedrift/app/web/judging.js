// Judging pairs of usages.
import { $, address, button, el, fill, isolated, labelled, place, plural, quotation, remember } from "../../report/web/dom.js";
import { ask, problem, trying } from "./server.js";

const SCALE = [
  [1, "Unrelated", "Two meanings with no link: a river bank, a savings bank."],
  [2, "Distantly related", "Two meanings with a link you can see: a branch of an oak, a branch of a bank."],
  [3, "Closely related", "One meaning, seen from another side: a book that is heavy, a book that is dull."],
  [4, "Identical", "One meaning: a branch of an oak, a branch of a pine."],
  [0, "Cannot decide", "A passage is too short to tell. If one is garbled or has the wrong word marked, say so beneath it, and it won't come up again."],
];
const SETTLED = {
  changed: "Settled: by these judgments, the word changed meaning.",
  stable: "Settled: by these judgments, the word did not change, or too little to matter.",
  unclear: "Not settled: the judgments show neither a change nor that there is none, and more are unlikely to.",
};
const WATCH_MS = 2000;

export async function judgeView() {
  const error = problem(), [body, desk, list, agreement] = [el("div"), el("div", { id: "desk" }), el("ul", { id: "judged" }), el("p", { id: "agreement", class: "hint" })];
  const node = el("div", { id: "judging" }, body);
  let annotator = sessionStorage.getItem("annotator"), state, busy = false;

  // The page moves on only once the server has answered, which it does after saving.
  async function act(fields) {
    if (busy) return;
    busy = true;
    await trying(error, async () => show(await ask("judging", { annotator, word: state?.word ?? place().word, ...fields })));
    busy = false;
  }

  // The second click of a double click would land on a pair that nobody has read.
  const rate = (rating, garbled) => (event) => event.detail < 2 && state.ticket && act({ do: "judge", ticket: state.ticket, rating, garbled });
  function nextWord() {
    const at = state.words.findIndex((each) => each.word === state.word);
    return [...state.words.slice(at + 1), ...state.words.slice(0, at)].find((each) => each.has_pair);
  }

  const pair = el("div", { id: "pair", "aria-live": "polite" }), word = el("bdi"), who = el("bdi", { id: "who" });
  const scale = el("div", { id: "scale", role: "group", "aria-label": "Your judgment" },
    SCALE.map(([rating, name]) => button([el("kbd", null, rating), name], rate(rating), { "data-key": rating })));
  const settled = el("p", { id: "settled", class: "story", role: "status" }), saved = el("span", { id: "saved", class: "hint" });
  const next = button([el("kbd", null, "N"), "Next word"], () => act({ word: nextWord().word }), { "data-key": "n" });
  const undo = button([el("kbd", null, "U"), "Undo"], (event) => event.detail < 2 && act({ do: "undo" }), { "data-key": "u" });
  const leave = button("Change annotator", () => { sessionStorage.removeItem("annotator"); state = undefined; welcome(); }, { class: "quiet" });
  const guide = el("details", { open: true }, el("summary", null, "How to judge"),
    el("p", null, "Judge only what the marked word means in each passage. Topic, spelling, tense and number don't count, and nor does your guess at a passage's age."),
    el("dl", null, SCALE.map(([rating, name, meaning]) => [el("dt", null, `${rating} ${name}`), el("dd", null, meaning)])));

  function show(answer) {
    if (!state) {
      fill(desk, el("h1", { tabindex: "-1" }, "How related are the two meanings of ", word, "?"), pair, scale, settled, el("p", null, next, " ", undo, " ", saved), error, guide);
      fill(body, desk, el("div", { class: "side" }, el("h2", null, "Words"), list, agreement, el("p", null, who, leave)));
    }
    state = answer;
    sessionStorage.setItem("annotator", annotator = state.annotator);
    if (place().view === "judge") remember({ word: state.word });
    fill(word, state.word);
    fill(who, annotator);
    pair.hidden = scale.hidden = !state.usages;
    fill(pair, state.usages?.map(([left, hit, right], side) => el("div", null, quotation({ left, hit, right }, 320),
      button(`The ${side ? "second" : "first"} usage is garbled`, rate(0, side), { class: "quiet" }))));
    undo.disabled = !state.can_undo;
    if (desk.isConnected && (pair.hidden ? desk : pair).getBoundingClientRect().top < 0) desk.scrollIntoView();
    standing(state);
  }

  function standing({ words, agreement: { pairs, alpha } }) {
    const current = (state.words = words).find((each) => each.word === state.word), shown = JSON.stringify([state.word, words]);
    // Someone giving a second opinion isn't told the verdict first.
    fill(settled, !state.usages && SETTLED[current.verdict]);
    fill(saved, `${current.judgments} saved`);
    fill(agreement, !pairs ? "Agreement shows once two people have judged the same pairs."
      : `Agreement on ${plural(pairs, "shared pair")}: ${alpha === null ? "all ratings alike" : `Krippendorff's α = ${alpha.toFixed(2)}`}.`);
    next.disabled = !nextWord();
    if (list.dataset.shown === (list.dataset.shown = shown)) return;
    fill(list, words.map(({ word: name, verdict, judgments, has_pair: open }) => el("li", null,
      button([isolated(name), el("small", { class: "inline" }, open ? judgments || "" : verdict)], () => act({ word: name }), { "aria-current": name === state.word && "true" }))));
  }

  function welcome() {
    const name = el("input", { id: "name", dir: "auto", required: true, maxlength: 40, autofocus: true, value: annotator });
    const onsubmit = (event) => { event.preventDefault(); annotator = name.value; act({}); };
    fill(body, el("form", { id: "welcome", onsubmit }, el("h1", { tabindex: "-1" }, "Judge pairs of usages"),
      el("p", { class: "lead" }, "Two usages at a time, without their dates. A clear change takes about twenty judgments."),
      el("div", { class: "controls" }, labelled("Your name, to keep with your judgments", name), el("button", { class: "primary" }, "Start")), error));
  }

  function onkeydown(event) {
    if (!node.isConnected) return document.removeEventListener("keydown", onkeydown);
    if (!state || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key === "Backspace" ? "u" : event.key.toLowerCase();
    if (/^\w$/.test(key)) $(`[data-key="${key}"]`, node)?.click();
  }

  const watching = setInterval(async () => {
    if (!node.isConnected) return clearInterval(watching);
    const before = state, found = state && !busy && await ask("judging", { annotator, do: "watch" }).catch(() => null);
    if (found && state === before && !busy) standing(found);
  }, WATCH_MS);
  document.addEventListener("keydown", onkeydown);
  try {
    if (place().word) await ask("judging", { do: "check", word: place().word });
  } catch (cause) {
    return el("div", null, el("h1", { tabindex: "-1" }, "That word can't be judged"), problem(cause.message),
      el("p", null, el("a", { href: address({ word: "" }) }, "Judge the other words")));
  }
  if (annotator) await act({});
  if (!state) welcome();
  return node;
}
