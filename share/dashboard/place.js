// Keeps the reader's place while the page changes around it, and through the reload by which a file renews itself.

/**
 * What the reader may be looking at, the likeliest first, each with its height in the window.
 * @param {string} selector
 * @returns {[string, number][]}
 */
function landmarks(selector) {
  const top = all("header")[0].getBoundingClientRect().bottom;
  const inView = all(selector)
    .map((element) => ({ element, box: element.getBoundingClientRect() }))
    .filter(({ box }) => box.height > 0 && box.bottom > top && box.top < innerHeight);
  /** @type {(element: Element, box: DOMRect) => number} */
  const doubt = (element, box) => (isInUse(element) ? 0 : 4) + (element.matches("section") ? 2 : 0) + (box.top < top ? 1 : 0);
  inView.sort((left, right) => doubt(left.element, left.box) - doubt(right.element, right.box));
  return scrollY === 0 ? [] : inView.map(({ element, box }) => [element.id, box.top]);
}

/** @param {[string, number][]} marks @returns {void} */
function returnTo(marks) {
  const [id, top] = marks.find(([each]) => document.getElementById(each)?.offsetParent) ?? [];
  if (id && top !== undefined) scrollBy(0, byId(id).getBoundingClientRect().top - top);
}

const ROWS_AND_SECTIONS = "section, [data-own] > [id]";

/** @typedef {[string, number[]]} Path The id of an element, and the way down from it. */

/** @param {Node | null | undefined} node @returns {Path} */
function pathTo(node) {
  const steps = [];
  for (; node?.parentNode && !(node instanceof Element && node.id); node = node.parentNode)
    steps.unshift(Array.prototype.indexOf.call(node.parentNode.childNodes, node));
  return [node instanceof Element ? node.id : "", steps];
}

/** @param {Path} path @returns {Node | null | undefined} */
function nodeAt([id, steps]) {
  /** @type {Node | null | undefined} */
  let node = document.getElementById(id);
  for (const step of steps) node = node?.childNodes[step];
  return node;
}

/**
 * A file cannot fetch itself. What a reload would lose is kept in the history's entry.
 * @param {List[]} lists
 * @returns {void}
 */
function reloadInPlace(lists) {
  const selection = getSelection();
  const focused = document.activeElement;
  const place = {
    marks: landmarks(ROWS_AND_SECTIONS),
    pages: lists.map((list) => list.page),
    opened: all("details[open]").map(pathTo),
    focus: pathTo(focused),
    caret: focused instanceof HTMLInputElement && focused.type === "search" ? [focused.selectionStart, focused.selectionEnd] : null,
    selection: selection?.isCollapsed === false ? [pathTo(selection.anchorNode), selection.anchorOffset, pathTo(selection.focusNode), selection.focusOffset] : null,
  };
  history.scrollRestoration = "manual";
  history.replaceState(place, "");
  location.reload();
}

/** @param {List[]} lists @returns {void} */
function restorePlace(lists) {
  const place = history.state;
  if (!place) return void document.getElementById(location.hash.slice(1))?.scrollIntoView();
  history.replaceState(null, "");
  lists.forEach((list, index) => (list.page = place.pages[index] ?? 0));
  show();
  for (const details of place.opened.map(nodeAt)) if (details instanceof HTMLDetailsElement) details.open = true;
  const focused = nodeAt(place.focus);
  if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  if (focused instanceof HTMLInputElement && place.caret) focused.setSelectionRange(place.caret[0], place.caret[1]);
  returnTo(place.marks);
  const [from, fromOffset, to, toOffset] = place.selection ?? [];
  const [start, end] = from ? [nodeAt(from), nodeAt(to)] : [];
  /** @type {(node: Node, offset: number) => number} */
  const within = (node, offset) => Math.min(offset, node.nodeValue?.length ?? node.childNodes.length);
  if (start && end) getSelection()?.setBaseAndExtent(start, within(start, fromOffset), end, within(end, toOffset));
}
