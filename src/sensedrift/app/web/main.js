// Which screen the address asks for.
import { $, el, fill, follow, hint, isolated, place, remember } from "../../report/web/dom.js";
import { arrive, findWord, overviewView } from "../../report/web/overview.js";
import { exportView } from "./exporting.js";
import { homeView } from "./home.js";
import { judgeView } from "./judging.js";
import { addWords, progressView } from "./progress.js";
import { ask, chartsReady, problem } from "./server.js";
import { setupView } from "./setup.js";
import { waitForSaves, workView } from "./work.js";

const STATUS_INTERVAL_MS = 3000;
let turn = 0, opened, summary;

// The summary has a row for every word, which is slow in a search. After a correction only the
// overview needs it afresh: a word's page asks for its own row.
const forget = () => { summary = undefined; };
const markStale = () => { if (summary) summary.isStale = true; };
async function getSummary(study, word) {
  if (summary?.isStale && !(word && findWord(await summary.data, word))) forget();
  if (summary?.study !== study) summary = { study, data: ask("summary") };
  summary.data.catch(forget);
  return summary.data;
}

function menu(study, view, status) {
  const views = [
    status.own && ["setup", "Texts and words"],
    (status.begun || status.job?.state === "running") && ["progress", "Progress"],
    ...(status.finished ? [["words", "Findings"], ["judge", "Judge pairs"], ["export", "Export"]] : []),
  ].filter(Boolean);
  fill($("#menu"), el("b", null, isolated(status.title || study)), views.map(([key, name]) =>
    el("a", { href: `#${new URLSearchParams({ study, view: key })}`, "aria-current": key === view && "page" }, name)));
}

async function screen() {
  await waitForSaves();
  const { study, word, view: asked } = place();
  if (!study) {
    fill($("#menu"));
    return homeView(show);
  }
  const status = await ask("status"), busy = status.begun || status.job?.state === "running";
  const usual = status.begun || (busy && !status.finished) ? "progress" : status.finished ? "words" : "setup";
  const possible = { setup: status.own && status.job?.state !== "running", progress: busy || status.job };
  const view = (asked in possible ? possible[asked] : status.finished && asked) ? asked : busy && asked === "setup" ? "progress" : usual;
  menu(study, view, status);
  if (view !== "words") forget();
  if (view === "setup") return setupView(status);
  if (view === "progress") return progressView(status, show);
  if (view === "judge") return judgeView();
  chartsReady();
  const data = await getSummary(study, word), row = word && findWord(data, word);
  if (view === "export") return exportView(data);
  if (row) {
    const node = await workView(data, row, markStale, summary?.isStale);
    if (row.unread) $(".findings", node).after(addWords(row.word));
    return node;
  }
  if (word) remember({ word: "" });
  return overviewView(data, word, data.can_add && addWords(word));
}

async function show() {
  const own = ++turn, from = opened;
  const waiting = setTimeout(() => own === turn && fill($("main"), hint("Opening…")), 600);
  const node = await screen().catch((error) => el("div", null, el("h1", { tabindex: "-1" }, "That can't be shown"), problem(error.message)));
  clearTimeout(waiting);
  if (own !== turn) return;
  opened = $("#word h1", node)?.textContent;
  arrive($("main"), node, from);
  document.title = [$("h1", node)?.textContent, "sensedrift"].join(" · ");
  $("[autofocus]", node)?.focus();
  document.body.dataset.ready = "true";
}

// The tables and the report are written after a change is confirmed, so their failure arrives later.
setInterval(async () => {
  if (document.hidden) return;
  const status = place().study && await ask("status").catch(() => null), message = status?.write_error || "";
  if ($("#write-error").textContent !== message) fill($("#write-error"), message);
}, STATUS_INTERVAL_MS);

// Another tab may have corrected something meanwhile.
addEventListener("blur", markStale);
follow(show);
