// Lists of rows. The program has written every row and every total; this picks those that the address asks for, puts
// them in order, and makes elements of no more than a page of them. It never makes markup out of text.

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => Array.from(within.querySelectorAll(selector));
/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const FILTERS = ["cluster", "product", "project", "free", "node", "month"];
const PAGE_LENGTH = 50;

/**
 * @typedef {object} Row
 * @property {string} key The same from one renewal to the next.
 * @property {string} scope " cluster= cluster=prod " is shown with that filter off, or set to prod.
 * @property {string} ranks Its place in the order of each column; none where its value is unknown.
 * @property {string} html
 */

/**
 * As the program writes a name in a scope.
 * @type {(name: string) => string}
 */
const urlWord = (name) => encodeURIComponent(name).replace(/[!'()*~]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);

/**
 * As the program writes text in a row.
 * @type {(text: string) => string}
 */
const escaped = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;").replace(/"/g, "&quot;").replace(/'/g, "&apos;");

/** @type {(word: string) => RegExp} */
const outsideTags = (word) => new RegExp(`${word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")}(?![^<>]*>)`, "i");

/** @param {string} source @returns {Row[]} */
function rowsIn(source) {
  return source.slice(0, source.lastIndexOf("<!--end")).split("<!--row ").slice(1).map((piece) => {
    const scope = piece.indexOf("|") + 1;
    const ranks = piece.indexOf("|", scope) + 1;
    const end = piece.indexOf("-->", ranks);
    return { key: piece.slice(0, scope - 1), scope: piece.slice(scope, ranks - 1), ranks: piece.slice(ranks, end), html: piece.slice(end + 3) };
  });
}

/**
 * Makes `old` like `fresh` with the least change, so that focus and selection stay.
 * @param {Element} old
 * @param {Element} fresh
 * @returns {void}
 */
function morph(old, fresh) {
  if (old.hasAttribute("data-own") || old.isEqualNode(fresh)) return;
  for (const { name } of Array.from(old.attributes)) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of Array.from(fresh.attributes)) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const kept = Array.from(old.childNodes).filter((node) => !(node instanceof HTMLElement && node.classList.contains("pager")));
  const wanted = Array.from(fresh.childNodes);
  wanted.forEach((node, index) => {
    const was = kept[index];
    if (!was) old.append(node);
    else if (was.nodeName !== node.nodeName) was.replaceWith(node);
    else if (was instanceof Element && node instanceof Element) morph(was, node);
    else if (was.nodeValue !== node.nodeValue) was.nodeValue = node.nodeValue;
  });
  for (const node of kept.slice(wanted.length)) node.remove();
}

/** @type {(element: Element) => boolean} */
function isInUse(element) {
  const selection = getSelection();
  return element.contains(document.activeElement) || Boolean(selection?.rangeCount && !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(element));
}

class List {
  /** @param {HTMLElement} element @param {string} source */
  constructor(element, source) {
    this.element = element;
    this.box = element.closest("table") ?? element;
    this.rows = rowsIn(source);
    /**
     * The element of each row in view, and the markup that it was made from.
     * @type {Map<string, [Element, string]>}
     */
    this.shown = new Map();
    this.fold = Number(element.dataset.fold ?? Infinity);
    /** Counted from 1; 0 while the list is folded. */
    this.page = 0;
    this.search = all(`[data-searches="${element.id}"]`)[0]?.id ?? "";
    this.pager = document.createElement("p");
    this.pager.className = "pager";
    this.count = this.pager.appendChild(document.createElement("span"));
    this.count.setAttribute("role", "status");
    this.previous = this.button("Previous", () => this.page - 1);
    this.next = this.button("Show more", () => this.page + 1);
    this.less = this.button("Show fewer", () => 0);
    if (element.dataset.empty) this.box.after(this.pager);
  }

  /** @param {string} label @param {() => number} page @returns {HTMLButtonElement} */
  button(label, page) {
    const button = this.pager.appendChild(document.createElement("button"));
    button.textContent = label;
    button.id = `${this.element.id}-${label.toLowerCase().replace(" ", "-")}`;
    button.addEventListener("click", () => {
      const wasFolded = this.page === 0;
      this.page = page();
      show();
      if (!wasFolded) this.box.closest("section")?.scrollIntoView();
      if (button.hidden) (this.next.hidden ? this.less : this.next).focus({ preventScroll: true });
    });
    return button;
  }

  /** @param {URLSearchParams} view @returns {Row[]} */
  matching(view) {
    const wanted = FILTERS.map((name) => [` ${name}=`, ` ${name}=${urlWord(view.get(name) ?? "")} `]);
    const words = escaped(view.get(this.search) ?? "").split(/\s+/).filter(Boolean).map(outsideTags);
    const rows = this.rows.filter(
      (row) =>
        wanted.every(([filter, value]) => row.scope.includes(value) || !row.scope.includes(filter)) &&
        words.every((word) => word.test(row.html)));
    const order = Number(view.get(this.element.dataset.sort ?? ""));
    all("thead th", this.element.dataset.sort ? this.box : this.pager).forEach((heading, index) => {
      if (Math.abs(order) === index + 1) heading.setAttribute("aria-sort", order < 0 ? "descending" : "ascending");
      else heading.removeAttribute("aria-sort");
    });
    if (!order) return rows;
    const keyed = rows.map((row) => {
      const rank = row.ranks.split(",")[Math.abs(order) - 1];
      return { row, place: rank ? Math.sign(order) * Number(rank) : Number.MAX_SAFE_INTEGER };
    });
    return keyed.sort((left, right) => left.place - right.place).map(({ row }) => row);
  }

  /**
   * @param {URLSearchParams} view
   * @param {boolean} isRenewal A row that the reader is using then stays in view.
   * @returns {void}
   */
  show(view, isRenewal) {
    const rows = this.matching(view);
    this.page = rows.length <= this.fold ? 0 : Math.min(this.page, Math.ceil(rows.length / PAGE_LENGTH));
    const first = Math.max(0, this.page - 1) * PAGE_LENGTH;
    const end = Math.min(rows.length, this.page ? first + PAGE_LENGTH : this.fold);
    const inUse = new Set(Array.from(this.shown).filter(([, [element]]) => isInUse(element)).map(([key]) => key));
    this.draw(rows.filter((row, index) => (index >= first && index < end) || (isRenewal && inUse.has(row.key))), inUse);

    const range = `${(first + 1).toLocaleString("en")}\u2013${end.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    setText(this.count, rows.length === 0 ? this.element.dataset.empty ?? "" : rows.length > this.fold ? range : "");
    setText(this.next, this.page ? "Next" : "Show more");
    this.previous.hidden = this.page < 2;
    this.next.hidden = end === rows.length;
    this.less.hidden = this.page === 0;
    this.pager.hidden = !this.count.textContent;
    this.box.hidden = rows.length === 0;
  }

  /**
   * An element that is moved loses focus and selection, so those in use stay and the others move around them.
   * @param {Row[]} rows
   * @param {Set<string>} inUse
   * @returns {void}
   */
  draw(rows, inUse) {
    const before = this.shown;
    this.shown = new Map();
    const parser = document.createElement("template");
    for (const row of rows) {
      let key = row.key;
      while (this.shown.has(key)) key += "+";
      let [element, html] = before.get(key) ?? [];
      if (!element || html !== row.html) {
        parser.innerHTML = row.html;
        const fresh = /** @type {Element} */ (parser.content.firstElementChild);
        fresh.id = `${this.element.id}-${key}`;
        fresh.classList.remove("narrow");
        if (element) morph(element, fresh);
        else element = fresh;
      }
      this.shown.set(key, [element, row.html]);
    }
    for (const [key, [element]] of before) if (!this.shown.has(key)) element.remove();
    let next = this.element.firstElementChild;
    for (const [key, [element]] of this.shown) {
      if (element === next || inUse.has(key)) next = element.nextElementSibling;
      else this.element.insertBefore(element, next);
    }
  }
}

/**
 * To set the same text again would end a selection in it.
 * @param {Element} element
 * @param {string} text
 * @returns {void}
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
