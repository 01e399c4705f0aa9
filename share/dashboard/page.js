// The page is whole without this. It adds ages, search, sorting and renewal, and never makes markup out of text.
"use strict";

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => Array.from(within.querySelectorAll(selector));

const search = /** @type {HTMLInputElement} */ (all("#search")[0]);
const headings = all(".panel thead th");
const interval = 1000 * Number(document.body.dataset.interval);
const stopped = document.body.dataset.clock === "stopped";
/** What each live part was when it arrived, so that one which has not changed is left alone. */
const arrived = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));
/** The search and the order are in the address, so they outlast a reload and can be passed on. */
const view = new URLSearchParams(location.hash.slice(1));
/** How far the server's clock is ahead of this one, in milliseconds. */
let skew = 0;

/** @type {(time: HTMLElement) => number} */
const instantOf = (time) => Date.parse(time.getAttribute("datetime") ?? "");

/** @param {number} seconds @returns {string} */
function ago(seconds) {
  /** @type {[string, number][]} */
  const units = [["d", 86400], ["h", 3600], ["min", 60]];
  const [name, size] = units.find(([, length]) => seconds >= 2 * length) ?? ["s", 1];
  return `${Math.floor(Math.max(0, seconds) / size)} ${name} ago`;
}

/** @returns {void} */
function showAges() {
  const made = instantOf(all("#made time")[0]);
  const now = stopped ? made : Date.now() + skew;
  for (const time of all("time")) {
    // Where the clock is stopped, "0 s ago" would pass for the present.
    const text = stopped && instantOf(time) === made ? time.title : ago((now - instantOf(time)) / 1000);
    if (time.textContent !== text) time.textContent = text;
  }
  const outdated = now - made > 3 * interval + 5000;
  all("#outdated")[0].hidden = !outdated;
  document.body.classList.toggle("outdated", outdated);
}

/** @param {HTMLElement} row @param {number} column @returns {string | number} NaN for an unknown number. */
function keyOf(row, column) {
  const cell = all("td", row)[column];
  if (cell.classList.contains("n")) return parseFloat(cell.textContent ?? "");
  return cell.querySelector("time")?.dateTime ?? cell.textContent ?? "";
}

/** @returns {void} */
function arrangeHolders() {
  const rows = all("#holders tr");
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = all("td", row).map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  all("#count")[0].textContent = shown === rows.length ? `${shown}` : `${shown} of ${rows.length}`;

  const column = Number(view.get("sort") ?? NaN);
  if (!headings[column]) return;
  const sign = view.has("down") ? -1 : 1;
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
  const natural = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => ({ row, key: keyOf(row, column) }));
  keyed.sort(({ key: left }, { key: right }) =>
    typeof left === "number" && typeof right === "number"
      ? Number(isNaN(left)) - Number(isNaN(right)) || sign * (left - right) || 0
      : sign * natural.compare(String(left), String(right)));
  for (const { row } of keyed) row.parentElement?.append(row);
}

/** @returns {void} */
function changeView() {
  history.replaceState(null, "", `${location.href.split("#")[0]}#${view}`);
  arrangeHolders();
}

/** @param {Document} fresh @returns {void} */
function adopt(fresh) {
  const focused = document.activeElement?.id ?? "";
  const opened = all("details[open]").map((details) => details.id);
  for (const part of all("[data-live]", fresh)) {
    if (arrived.get(part.id) === part.innerHTML) continue;
    arrived.set(part.id, part.innerHTML);
    document.getElementById(part.id)?.replaceWith(part);
  }
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  document.getElementById(focused)?.focus({ preventScroll: true });
  arrangeHolders();
  showAges();
}

/** @returns {Promise<void>} */
async function renew() {
  if (location.protocol === "file:") return location.reload();
  const request = new AbortController();
  setTimeout(() => request.abort(), 30000);
  const response = await fetch(location.origin + location.pathname + location.search, { cache: "no-store", signal: request.signal });
  if (!response.ok) return;
  skew = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
  adopt(new DOMParser().parseFromString(await response.text(), "text/html"));
}

search.value = view.get("search") ?? "";
search.addEventListener("input", () => {
  view.set("search", search.value);
  changeView();
});
headings.forEach((heading, column) =>
  heading.addEventListener("click", () => {
    const down = view.get("sort") === String(column) ? !view.has("down") : heading.classList.contains("n");
    view.set("sort", String(column));
    if (down) view.set("down", "1");
    else view.delete("down");
    changeView();
  }));
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});

arrangeHolders();
showAges();
setInterval(showAges, 1000);
// A failure needs no handling of its own: the page grows old, and says so.
setInterval(() => renew().catch(showAges), Math.min(interval, 60000));
