// A job while it runs.
import { address, button, count, el, fill, hint, isolated, labelled, plural, table } from "../../report/web/dom.js";
import { ask, problem, trying } from "./server.js";

const SAID = { Encoding: "Reading usages", Senses: "Reading the dictionary", "Control words": "Reading other words, to compare with" };

export const equivalent = (code) => code && el("details", { id: "code", open: document.getElementById("code")?.open }, el("summary", null, "The same as a command, and in Python"),
  el("pre", { tabindex: "0" }, code.command), el("pre", { tabindex: "0" }, code.python));

export function meter({ step, scoring }) {
  const inWords = scoring.total && (!step.total || step.done === step.total || step.step === "Encoding");
  const within = inWords && step.done < step.total ? step.done / step.total : 0;
  const [text, value, max] = inWords ? [`${count(scoring.done)} of ${plural(scoring.total, "word")} finished`, scoring.done + within, scoring.total]
    : step.total ? [`${SAID[step.step] ?? step.step}: ${count(step.done)} of ${count(step.total)}`, step.done, step.total] : ["Starting…"];
  return el("label", { class: "meter" }, el("span", null, text), el("progress", { value, max }));
}

// Calls `show` with the study's status until its job has ended, or `node` has left the page.
export async function watch(node, show) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 400));
    if (!node.isConnected) return;
    const status = await ask("status");
    show(status);
    if (status.job?.state !== "running") return status;
  }
}

function finishedWords(words) {
  const rows = [...words].reverse().map(({ word, hits, shares }) => {
    const labels = [...new Set(shares.map(([label]) => label))];
    const course = (label) => shares.filter((row) => row[0] === label).map(([, , share]) => (share === null ? "–" : `${share}%`)).join(" → ");
    return [isolated(word), count(hits), labels.map((label) => el("div", null, isolated(label), el("small", { class: "inline" }, ` ${course(label)}`)))];
  });
  return rows.length > 0 && [table(["Word", "Hits", "Senses"], rows, "Finished words"), hint("The verdicts come at the end, since each allows for all the words tested.")];
}

export function progressView(first, redraw) {
  const [bar, words, tools] = [el("div"), el("div", { id: "finished" }), el("p")], error = problem(), title = el("h1", { tabindex: "-1" });
  const node = el("div", { id: "progress" }, title, bar, tools, error, words, equivalent(first.code));
  const act = (action) => () => trying(error, async () => { await ask(action); redraw(); });
  let shown, finished;

  function show({ job, begun, own, finished: hasFindings, pending_words: pendingWords }) {
    const state = job?.state ?? "stopped";
    if (state === "done") return location.replace(address({ view: "words" }));
    fill(bar, state === "running" && meter(job));
    if (finished !== (finished = job?.words.at(-1)?.word)) fill(words, finishedWords(job.words));
    if (shown === (shown = state)) return;
    fill(title, { running: "Comparing", stopped: "Stopped", failed: "It couldn't be done" }[state]);
    fill(error, job?.error);
    fill(tools, state === "running" ? [button("Stop", act("stop"), { id: "stop" }), el("span", { class: "hint" }, " Nothing is lost if you stop, or close this tab.")]
      : [pendingWords.length > 0 && hint("Still to be added: ", isolated(pendingWords.join(", "))), begun && button("Carry on", act("resume"), { id: "carry-on", class: "primary" }), " ",
        hasFindings && [button("Keep the findings as they are", act("discard_job"), { id: "discard" }), " "], own && el("a", { href: address({ view: "setup" }) }, "Change the texts or words")]);
  }

  show(first);
  if (first.job?.state === "running") watch(node, show).catch((cause) => fill(error, cause.message));
  return node;
}

export function addWords(typed) {
  const input = el("input", { id: "added", dir: "auto", value: typed, required: true }), error = problem();
  const onsubmit = (event) => {
    event.preventDefault();
    trying(error, async () => {
      await ask("add_words", { words: input.value });
      location.hash = address({ view: "progress", q: "" });
    });
  };
  return el("form", { onsubmit }, el("div", { class: "controls" }, labelled("Add a word or several, to be read in full. The others aren't read again", input), el("button", null, "Add")), error);
}
