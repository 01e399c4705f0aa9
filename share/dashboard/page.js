// The filters, the ages and the renewal. The filters, the searches and the order are in the address, so they outlast a
// reload and can be passed on.

const settings = byId("page").dataset;
const interval = 1000 * Number(settings.interval);
const isFile = location.protocol === "file:";
const lists = all("noscript[data-for]").map((source) => {
  const list = new List(byId(source.dataset.for ?? ""), source.textContent ?? "");
  source.replaceChildren();
  return list;
});
/** @type {(id: string) => HTMLInputElement} */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

let view = new URLSearchParams(location.search);
/**
 * How far the server's clock is ahead of this one, in milliseconds; null until a server has told its time.
 * @type {number | null}
 */
let skew = null;
let isUnreachable = false;
let lastRenewal = 0;
let renewals = 0;

/** @param {number} seconds @returns {string} */
function ago(seconds) {
  /** @type {[string, number][]} */
  const units = [["d", 86400], ["h", 3600], ["min", 60]];
  const [name, size] = units.find(([, length]) => seconds >= 2 * length) ?? ["s", 1];
  return `${Math.floor(Math.max(0, seconds) / size)} ${name} ago`;
}

/** @returns {void} */
function showAges() {
  /** @type {(time: Element | null) => number} */
  const instantOf = (time) => Date.parse(time?.getAttribute("datetime") ?? "");
  const made = instantOf(byId("made"));
  const isStopped = "clockStopped" in settings;
  const now = isStopped ? made : Date.now() + (skew ?? 0);
  for (const age of all(".age")) {
    const seconds = (now - instantOf(age.previousElementSibling)) / 1000;
    // Where the clock is stopped, "0 s ago" would pass for the present.
    setText(age, isStopped && seconds <= 0 ? "" : ago(seconds));
  }
  // With no server to ask, this machine's clock may be some minutes out. A server is given time to tell its own.
  const isOld = (skew !== null || isFile) && now - made > 3 * interval + (isFile ? 300000 : 10000);
  const since = `${byId("made").textContent}${isStopped ? "" : `, ${ago((now - made) / 1000)}`}`;
  const warning = isUnreachable ? `Stale: the server does not answer. This is from ${since}` : isOld ? `Stale: this page is not being renewed. It is from ${since}` : "";
  setText(byId("outdated"), warning);
  byId("outdated").hidden = !warning;
  document.body.classList.toggle("outdated", Boolean(warning));
}

/**
 * A name that the address has and the page lacks is still shown as picked.
 * @param {string} id
 * @param {string} value
 * @returns {void}
 */
function pick(id, value) {
  if (control(id).value !== value) control(id).value = value;
  if (control(id).value === value) return;
  byId(id).append(new Option(value, value));
  control(id).value = value;
}

/** @param {boolean} [isRenewal] @returns {void} */
function show(isRenewal = false) {
  if (view.has("free") && view.get("free") !== "any") view.set("free", "whole");
  for (const list of lists) list.show(view, isRenewal);
  for (const name of ["cluster", "product", "project"]) pick(name, view.get(name) ?? "");
  pick("month", all("[data-month]")[0]?.dataset.month ?? view.get("month") ?? "");
  for (const { id } of all("[data-searches]")) if (control(id).value !== (view.get(id) ?? "")) control(id).value = view.get(id) ?? "";
  control("free-only").checked = view.has("free");
  control("free-parts").checked = view.get("free") === "any";
  setText(byId("picked-node"), `Node ${view.get("node") ?? ""} \u00d7`);
  const active = [...FILTERS, "search"].filter((name) => name !== "month" && view.get(name));
  const filters = [...active, ...(active.some((name) => name !== "search") ? ["any"] : [])].join(" ");
  if (document.body.dataset.filters !== filters) document.body.dataset.filters = filters;
  showAges();
}

/**
 * Shows the address as it now is.
 * @param {URLSearchParams} wanted
 * @returns {void}
 */
function follow(wanted) {
  const marks = landmarks("section");
  const isOtherMonth = wanted.get("month") !== view.get("month");
  view = wanted;
  show();
  returnTo(marks);
  if (isOtherMonth && "served" in settings) renew();
}

/**
 * @param {Iterable<[string, string]>} changes An empty value turns its filter off.
 * @param {string} [hash]
 * @returns {void}
 */
function change(changes, hash = "") {
  const wanted = new URLSearchParams(view);
  let isStep = false;
  for (const [name, value] of changes) {
    if (value) wanted.set(name, value);
    else wanted.delete(name);
    const isFilter = FILTERS.includes(name);
    isStep ||= isFilter;
    for (const list of lists) if (isFilter || name === list.search || name === list.element.dataset.sort) list.page = Math.min(list.page, 1);
  }
  const address = new URL(location.href);
  address.search = wanted.toString();
  address.hash = hash;
  follow(wanted);
  history[isStep ? "pushState" : "replaceState"](null, "", address);
  if (hash) document.getElementById(hash.slice(1))?.scrollIntoView();
}

/**
 * Only the frame of the new page is parsed. Its rows stay text until they are shown.
 * @param {string} html
 * @returns {void}
 */
function adopt(html) {
  const start = html.indexOf('<div id="page"');
  if (start < 0) throw new Error("this is not the dashboard");
  const [head, ...pieces] = html.slice(start, html.indexOf("</footer>", start) + "</footer>".length).split('<noscript data-for="');
  let frame = head;
  const sources = new Map();
  for (const piece of pieces) {
    const id = piece.slice(0, piece.indexOf('"'));
    const end = piece.lastIndexOf("</noscript>");
    sources.set(id, piece.slice(0, end));
    frame += `<noscript data-for="${id}">${piece.slice(end)}`;
  }
  const parser = document.createElement("template");
  parser.innerHTML = `${frame}\n</div>`;
  const fresh = /** @type {HTMLElement} */ (parser.content.firstElementChild);
  if (fresh.dataset.version !== settings.version || sources.size !== lists.length) return reloadInPlace(lists);
  const marks = landmarks(ROWS_AND_SECTIONS);
  morph(byId("page"), fresh);
  for (const list of lists) list.rows = rowsIn(sources.get(list.element.id));
  show(true);
  returnTo(marks);
}

/**
 * With HEAD it only learns the server's time.
 * @param {string} [method]
 * @returns {Promise<void>}
 */
async function renew(method = "GET") {
  const turn = ++renewals;
  lastRenewal = Infinity;
  const month = view.get("month");
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), 20000);
  try {
    const address = location.origin + location.pathname + (month ? `?month=${urlWord(month)}` : "");
    const response = await fetch(address, { method, cache: "no-store", signal: request.signal });
    skew = Date.parse(response.headers.get("Date") ?? "") - Date.now() || 0;
    const html = await response.text();
    if (turn !== renewals) return;
    isUnreachable = !response.ok;
    if (response.ok && html) adopt(html);
  } catch {
    if (turn === renewals) isUnreachable = true;
  } finally {
    clearTimeout(timer);
  }
  if (turn === renewals) lastRenewal = performance.now();
  showAges();
}

/** @returns {void} */
function tick() {
  showAges();
  const pause = Math.min(interval, isUnreachable || all("[data-pending]").length > 0 ? 3000 : 60000);
  if (performance.now() - lastRenewal < pause) return;
  if (isFile) reloadInPlace(lists);
  else renew();
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element) || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const heading = event.target.closest("button")?.closest("th");
  if (heading) {
    const name = all("tbody", heading.closest("table") ?? heading)[0].dataset.sort ?? "";
    const order = (heading.cellIndex + 1) * (heading.classList.contains("n") ? -1 : 1);
    return change([[name, String(view.get(name) === String(order) ? -order : order)]]);
  }
  const ofCard = getSelection()?.isCollapsed === false ? null : event.target.closest(".offer")?.querySelector(".lead");
  const link = event.target.closest("a") ?? ofCard;
  if (!(link instanceof HTMLAnchorElement) || !link.getAttribute("href")?.startsWith("?")) return;
  event.preventDefault();
  change(Array.from(new URLSearchParams(link.search)), link.hash);
});
document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && target.type === "checkbox")
    change([["free", !control("free-only").checked ? "" : control("free-parts").checked ? "any" : "whole"]]);
  else if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) change([[target.id, target.value]]);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || (event.target instanceof HTMLInputElement && event.target.type === "search")) return;
  event.preventDefault();
  byId("search").focus();
});
addEventListener("popstate", () => {
  const wanted = new URLSearchParams(location.search);
  if (wanted.toString() !== view.toString()) follow(wanted);
});
// The bar at the top covers what a link scrolls to, by a height that depends on the window and the filters.
const clearHeader = () => (document.documentElement.style.scrollPaddingTop = `${all("header")[0].offsetHeight + 8}px`);
new ResizeObserver(clearHeader).observe(all("header")[0]);

document.body.classList.add("scripted");
show();
clearHeader();
restorePlace(lists);
if (!isFile) renew("HEAD");
setInterval(tick, 500);
