// The search box. Everything else on the page works without this script.
const MOST_REVEALED = 50;
const TYPING_PAUSE_MS = 150;
const input = document.querySelector("#search");
const status = document.querySelector("#found");
const main = document.querySelector("main");
if (!(input instanceof HTMLInputElement) || !status || !main) throw new Error("no search box");

/** What puts the page back as it was before the search. @type {Array<() => void>} */
let undo = [];

/** @param {Element | null} element @param {Array<() => void>} log */
const reveal = (element, log) => {
  for (let at = element; at; at = at.parentElement) {
    const box = at;
    if (box instanceof HTMLDetailsElement && !box.open) {
      box.open = true;
      log.push(() => box.removeAttribute("open"));
    }
  }
};

/** The elements whose own text has `wanted`. @param {string} wanted */
const findMatches = (wanted) => {
  /** @type {Set<Element>} */
  const matches = new Set();
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  for (let text = walker.nextNode(); text; text = walker.nextNode()) {
    if (text.parentElement && text.nodeValue?.toLowerCase().includes(wanted)) {
      matches.add(text.parentElement);
    }
  }
  return [...matches];
};

/** Hides each thread, module or bug that has none of them. @param {Element[]} matches */
const keepOnly = (matches) => {
  const kept = new Set();
  for (const match of matches) {
    /** @type {Element | null} */
    let at = match;
    for (; at && !kept.has(at); at = at.parentElement) kept.add(at);
  }
  for (const unit of main.querySelectorAll("[data-unit]")) {
    // The example of a bug that matches stays whole.
    if (!kept.has(unit) && !unit.parentElement?.closest("[data-unit]")) {
      unit.setAttribute("hidden", "");
      undo.push(() => unit.removeAttribute("hidden"));
    }
  }
};

const search = () => {
  for (const step of undo) step();
  undo = [];
  status.textContent = "";
  const wanted = input.value.trim().toLowerCase();
  if (!wanted) return;
  const matches = findMatches(wanted);
  keepOnly(matches);
  for (const match of matches.slice(0, MOST_REVEALED)) {
    // A match in a summary shows while that box stays closed.
    reveal(match.closest("summary")?.parentElement?.parentElement ?? match, undo);
    match.classList.add("match");
    undo.push(() => match.classList.remove("match"));
  }
  status.textContent = `${matches.length} found`;
  matches[0]?.scrollIntoView({ block: "nearest" });
};

let timer = 0;
input.hidden = false;
input.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_PAUSE_MS);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== input && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    input.focus();
  }
});

const openTarget = () => reveal(document.getElementById(location.hash.slice(1)), []);
addEventListener("hashchange", openTarget);
openTarget();

export {};
