// What the console's sections share. Users' text only ever enters the page as text nodes.

export const $ = (selector) => document.querySelector(selector);
export const whole = (number) => Math.round(number).toLocaleString("en");
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

let key = ""; // Kept in memory only, so it ends with the page.
export const useKey = (given) => { key = given.trim(); };

export async function call(path, body) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  // Ids past 2^53 would be rounded as numbers.
  const exact = (name, value, parsed) => (name === "item_id" ? (typeof value === "number" && parsed?.source) || String(value) : value);
  const text = await response.text();
  if (response.ok) return JSON.parse(text, exact);
  if ([401, 403].includes(response.status)) $("#unlock").hidden = false;
  const message = text.startsWith("{") ? JSON.parse(text).error : `status ${response.status}`;
  throw Object.assign(new Error(message), { status: response.status });
}

export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export function row(item, { note, aside, tone = "", onclick }) {
  const name = element("span", "name", item.title ?? item.item_id, note && element("small", "", note));
  const rank = item.rank && element("span", "rank", item.rank);
  const content = element(onclick ? "button" : "div", "", rank, name, aside && element("span", `aside ${tone}`, aside));
  Object.assign(content, { onclick, title: `Item ${item.item_id}` });
  content.dataset.item = item.item_id;
  return element("li", "", content);
}

// Make a function that fetches and then shows, or says what went wrong. Only its latest call counts.
export function section(selector, fetching, showing) {
  let latest = 0;
  return async () => {
    const turn = ++latest;
    const problem = $(`${selector} .problem`);
    try {
      const found = await fetching();
      if (turn !== latest) return;
      problem.replaceChildren();
      showing(found);
    } catch (error) {
      if (turn === latest) problem.replaceChildren(error.status === 401 ? "" : element("p", "warning", error.message));
    }
  };
}
