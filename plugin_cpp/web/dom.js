// Elements are only ever built from nodes and text, so no name or message can become markup.

export const byId = (id) => document.getElementById(id);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const element = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A figure that is not known shows as a dash, never as zero. */
export const figure = (value, digits = 0) => value?.toFixed(digits) ?? "–";

export function fillTable(id, rows) {
  byId(id).replaceChildren(...rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))));
}

/** `good` is true, false, or undefined for plain text. */
export function showResult(id, text, good) {
  byId(id).textContent = text;
  byId(id).classList.toggle("good", good === true);
  byId(id).classList.toggle("bad", good === false);
}

/** Shows how an action ended: with the text that it returns, or with its error. */
export async function attempt(id, action) {
  try {
    showResult(id, await action(), true);
  } catch (error) {
    showResult(id, error.message, false);
  }
}
