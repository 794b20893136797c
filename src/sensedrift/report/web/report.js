// The report, which has all its data within itself.
import { $, follow, place, remember } from "./dom.js";
import { arrive, findWord, overviewView } from "./overview.js";
import { wordView } from "./word.js";

async function part(id) {
  const text = document.getElementById(id).textContent;
  if ("[{".includes(text[0])) return JSON.parse(text);
  const packed = atob(text), bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const run = await part("overview");
let shared, opened;

await follow(async () => {
  const asked = place().word, row = asked && findWord(run, asked);
  if (row) {
    const evidence = await part(`evidence-${run.order.indexOf(row.word)}`);
    evidence.texts ??= await (shared ??= part("texts"));
    if (place().word !== asked) return;
    arrive($("main"), wordView(run, row, evidence).node);
  } else {
    if (asked) remember({ word: "" });
    arrive($("main"), overviewView(run, asked), opened);
  }
  opened = row?.word;
});
document.body.dataset.ready = "true";
setTimeout(() => { shared ??= part("texts"); }, 200);
