// Elements, numbers and the address: what every page is made of.

export const $ = (selector, within = document) => within.querySelector(selector);

// Everything from the corpus goes in as a text node, never as markup.
export function el(tag, attributes, ...children) {
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const isolated = (text) => el("bdi", null, text);
export const button = (text, onclick, more) => el("button", { type: "button", onclick, ...more }, text);
export const hint = (...text) => el("p", { class: "hint" }, text);
export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const folded = (text) => text.trim().normalize().toLowerCase();
export const labelled = (text, control) => el("label", null, el("span", null, text), control);

export function select(options, value, onchange, more) {
  const choices = options.map(([key, text]) => el("option", { value: key, selected: key === value }, text));
  return el("select", { onchange: (event) => onchange(event.target.value), ...more }, choices);
}

export function table(header, rows, name) {
  const cells = ([first, ...others]) => [el("th", { scope: "row" }, first), others.map((cell) => el("td", null, cell))];
  return el("div", { class: "scroll", tabindex: "0", role: "group", "aria-label": name },
    el("table", null,
      el("thead", null, el("tr", null, header.map((cell) => el("th", { scope: "col" }, cell)))),
      el("tbody", null, rows.map((row) => el("tr", null, cells(row))))));
}

export function quotation({ left, hit, right, source }, reach = 220) {
  const before = left.length > reach ? `… ${left.slice(-reach).replace(/^\S{0,20} /, "")}` : left;
  const after = right.length > reach ? `${right.slice(0, reach).replace(/ \S{0,20}$/, "")} …` : right;
  return el("blockquote", { dir: "auto" },
    el("p", null, before, hit && el("mark", null, hit), after),
    source && el("small", null, isolated(source)));
}

// `panels` are [key, name, a function that fills an element]. Each is filled when it is first shown.
export function tabs(panels, first, onshow) {
  const holders = {}, keys = panels.map(([key]) => key), body = el("div");
  const buttons = panels.map(([key, name]) => button(name, () => show(key), { role: "tab", id: `tab-${key}` }));

  function show(key) {
    buttons.forEach((each, at) => {
      each.setAttribute("aria-selected", keys[at] === key);
      each.tabIndex = keys[at] === key ? 0 : -1;
    });
    if (!holders[key]) {
      body.append(holders[key] = el("div", { role: "tabpanel", "aria-labelledby": `tab-${key}` }));
      panels[keys.indexOf(key)][2](holders[key]);
    }
    for (const [own, holder] of Object.entries(holders)) holder.hidden = own !== key;
    onshow(key);
  }

  function onkeydown(event) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const next = step && buttons.at((buttons.indexOf(event.target) + step) % buttons.length);
    if (next) { next.focus(); next.click(); }
  }

  show(keys.includes(first) ? first : keys[0]);
  return { show, node: el("section", { class: "tabs" }, el("div", { role: "tablist", onkeydown }, buttons), body) };
}

// What is shown stands in the address, so that Back and a reload find it again.
// A notebook's frame has no address of its own, so there it is kept here.
const framed = location.protocol === "about:";
let kept = "";
export const place = () => Object.fromEntries(new URLSearchParams((framed ? kept : location.hash).slice(1)));

export function address(changes) {
  const entries = Object.entries({ ...place(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

export function remember(changes) {
  if (framed) kept = address(changes);
  else history.replaceState(null, "", address(changes));
}

export function follow(show) {
  document.addEventListener("click", (event) => {
    const hash = event.target.closest("a[href^='#']")?.getAttribute("href");
    if (hash && framed) {
      event.preventDefault();
      kept = hash;
      show();
    }
  });
  addEventListener("hashchange", () => show());
  return show();
}
