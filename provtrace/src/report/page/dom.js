// Builds elements. A string only ever becomes a text node.

const PAGE_SIZE = 100;

/** Spells out the marks that reorder text. @param {string} text @returns {string} */
function plain(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`);
}

/** @param {string} tag @param {string} classes @param {Child[]} children @returns {HTMLElement} */
function html(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children) if (child) element.append(typeof child === "string" ? plain(child) : child);
  return element;
}

/**
 * @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children
 * @returns {SVGElement}
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Sets what stands between backticks as code. @param {string} text @returns {HTMLElement} */
function prose(text) {
  const parts = text.split("`");
  // With an odd number, some belong to a name or a command.
  if (parts.length % 2 === 0) return html("span", "", text);
  const element = html("span", "");
  parts.forEach((part, index) => element.append(index % 2 ? html("code", "quoted", part) : plain(part)));
  return element;
}

/** @param {string} time @returns {string} */
function moment(time) {
  return new Date(time).toLocaleString();
}

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} count @param {string} one @param {string} many @returns {string} */
function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** An address within the page. @param {"file" | "find"} key @param {string} value @returns {string} */
function address(key, value) {
  return `#${new URLSearchParams({ [key]: value })}`;
}

/** @param {string} target @param {string} text @returns {HTMLElement} */
function link(target, text) {
  const element = html("a", "", text);
  element.setAttribute("href", target);
  return element;
}

/**
 * A list that is drawn a page at a time.
 * @template T @param {T[]} items @param {(item: T) => HTMLElement} draw @returns {HTMLElement}
 */
function paged(items, draw) {
  const more = html("button", "");
  const list = html("div", "list", more);
  let shown = 0;
  const extend = () => {
    const rows = items.slice(shown, (shown += PAGE_SIZE)).map(draw);
    more.before(...rows);
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    if (shown >= items.length) more.remove();
    return rows[0];
  };
  more.addEventListener("click", () => {
    const first = extend();
    first.tabIndex = -1;
    first.focus();
  });
  extend();
  return list;
}

/**
 * A row whose body is drawn when it is first opened.
 * @param {Child[]} summary @param {() => HTMLElement} body @param {boolean} open @returns {HTMLElement}
 */
function opening(summary, body, open = false) {
  const details = html("details", "", html("summary", "", ...summary));
  details.toggleAttribute("open", open);
  if (open) details.append(body());
  else details.addEventListener("toggle", () => details.append(body()), { once: true });
  return details;
}
