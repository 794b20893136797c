// Asking the server, and showing what went wrong beside its cause.
import { el, fill, place } from "../../report/web/dom.js";

async function answer(request) {
  const response = await request.catch(() => {
    throw new Error("sensedrift doesn't answer, so that was not saved. If it was closed, start it again and open the address that it prints.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "Something went wrong. The terminal that runs sensedrift says more." }));
  throw Object.assign(new Error(error), { stale: response.status === 409 });
}

export async function post(action, fields) {
  return (await answer(fetch(`api/${action}`, { method: "POST", body: JSON.stringify(fields) }))).json();
}

export const ask = (action, fields) => post(action, { study: place().study, ...fields });

export function upload(study, name, file, table) {
  return answer(fetch(`upload?${new URLSearchParams({ study, name, ...(table && { table }) })}`, { method: "PUT", body: file }));
}

export async function download(name, fields) {
  const request = JSON.stringify({ study: place().study, name, ...fields });
  const href = URL.createObjectURL(await (await answer(fetch(`export?${new URLSearchParams({ request })}`))).blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const problem = (text) => el("p", { class: "error", role: "alert" }, text);

// Does `work`, and if that fails says why in `slot`. Whatever was typed stays as it is.
export async function trying(slot, work) {
  try {
    fill(slot);
    return await work();
  } catch (error) {
    fill(slot, error.message);
  }
}

let charts;
export const chartsReady = () => (charts ??= import("../../vega.js"));

export function about(seconds) {
  if (seconds < 50) return `about ${Math.max(10 * Math.round(seconds / 10), 10)} seconds`;
  const minutes = Math.max(Math.round(seconds / 60), 1);
  if (minutes >= 100) return `about ${Math.round(minutes / 60)} hours`;
  return minutes === 1 ? "about a minute" : `about ${minutes > 15 ? 5 * Math.round(minutes / 5) : minutes} minutes`;
}
