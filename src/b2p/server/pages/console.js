import { $, call, element, plural, row, section, useKey, whole } from "./client.js";
import { showExperiments } from "./experiments.js";

const LIST = { k: 10, titles: true, reasons: true };
const SHOWN = 20; // of a history
const STATUS_EVERY = 2000;

// A new visitor. The history goes with each request, so the server keeps nothing.
let chosen = [];
let ranks = null;

function choose(items) {
  chosen = items;
  showVisitor();
}

function movement(item) {
  const before = ranks?.get(item.item_id);
  if (!ranks || before === item.rank) return {};
  if (!before) return { aside: "new", tone: "good" };
  return before > item.rank ? { aside: `↑ ${before - item.rank}`, tone: "good" } : { aside: `↓ ${item.rank - before}` };
}

const showVisitor = section(
  "#visitor",
  () => call("v1/recommendations", { ...LIST, history: chosen.map((item) => item.item_id) }),
  ({ items }) => {
    if (!chosen.length) ranks = null;
    const without = (item) => chosen.filter((other) => other.item_id !== item.item_id);
    const offer = (item) => row(item, { note: item.reason, ...movement(item), onclick: () => choose([...without(item), item]) });
    const own = (item) => row({ ...item, rank: null }, { aside: "remove", onclick: () => choose(without(item)) });
    $("#offered").replaceChildren(...items.map(offer));
    $("#chosen").replaceChildren(...chosen.map(own));
    $("#restart").hidden = !chosen.length;
    ranks = new Map(items.map((item) => [item.item_id, item.rank]));
  },
);

const showUser = section(
  "#user",
  () => {
    const user = $("#lookup").elements.user.value;
    $("#found").hidden = true;
    return Promise.all([call(`v1/users/${encodeURIComponent(user)}`), call("v1/recommendations?preview=true", { ...LIST, user_id: user })]);
  },
  ([{ history }, { items }]) => {
    const when = (item) => item.timestamp && `${item.timestamp.slice(0, 16).replace("T", " ")} UTC`;
    const seen = (item) => row(item, { note: when(item), aside: item.rating !== null && `rated ${+item.rating.toPrecision(6)}` });
    const part = history.length > SHOWN ? `the latest ${SHOWN} of ` : "";
    $("#history-title").textContent = `Their history: ${part}${plural(history.length, "item")}`;
    $("#history").replaceChildren(...history.slice(0, SHOWN).map(seen));
    $("#theirs").replaceChildren(...items.map((item) => row(item, { note: item.reason })));
    $("#found").hidden = false;
  },
);

const showTrending = section(
  "#trending",
  () => call("v1/trending?k=5"),
  ({ strata }) => {
    const name = (stratum) => ({ 0: "New users", 1: "1 item" })[stratum] ?? `${stratum} items`;
    const list = (items) => element("ol", "items", ...items.map((item) => row(item, { aside: plural(item.users, "user") })));
    $("#strata").replaceChildren(
      ...Object.entries(strata).map(([stratum, items]) => element("div", "", element("h3", "", name(stratum)), list(items))),
    );
  },
);

function span(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${whole(Math.max(seconds, 0) / size)} ${unit}`;
}

const answers = (statuses, digit = "") =>
  Object.entries(statuses).reduce((sum, [status, count]) => sum + (status.startsWith(digit) ? count : 0), 0);

function card(title, figure, note, tone = "") {
  return element("div", `card ${tone}`, element("h2", "", title), element("p", "figure", figure), element("p", "", note));
}

function showStatus(now, before) {
  const { model, counts } = now;
  const rate = (name) => {
    const perSecond = (counts[name] - (before?.counts[name] ?? 0)) / (now.uptime_seconds - (before?.uptime_seconds ?? 0));
    return perSecond < 10 ? String(+perSecond.toFixed(1)) : whole(perSecond);
  };
  const failed = Object.values(now.requests).reduce((sum, statuses) => sum + answers(statuses, "5"), 0);
  $("#headline").textContent = `Serving ${model.file}`;
  $("#subtitle").textContent =
    `${model.name}, ${plural(model.users, "user")}, ${plural(model.items, "item")}. Up for ${span(now.uptime_seconds)}. b2p ${now.version}.`;
  $("#faults").replaceChildren(...Object.entries(now.faults).map(([part, fault]) => element("p", "warning", `The ${part}: ${fault}`)));
  $("#cards").replaceChildren(
    card("Lists a second", rate("lists"), `${whole(counts.lists)} in all`),
    card("Events a second", rate("events"), `${whole(counts.events)} in all`),
    card("Failed requests", whole(failed), "with a 5xx status", failed ? "bad" : ""),
    card("Model age", span(model.age_seconds), model.refitting ? "Refitting now" : `${plural(counts.refits, "refit")} since the start`),
  );
  $("#operations").replaceChildren(
    ...Object.entries(now.requests).map(([name, statuses]) => {
      const mean = `${((1000 * now.seconds[name]) / answers(statuses)).toFixed(2)} ms`;
      const cells = [...["2", "4", "5"].map((digit) => whole(answers(statuses, digit))), mean];
      return element("tr", "", element("th", "", name), ...cells.map((cell) => element("td", "", cell)));
    }),
  );
}

let status = null;
async function refresh() {
  try {
    const now = await call("v1/status");
    const same = status && status.uptime_seconds < now.uptime_seconds;
    showStatus(now, same ? status : null);
    if (!same) await Promise.all([showVisitor(), showTrending(), showExperiments()]);
    status = now;
  } catch (error) {
    status = null;
    const locked = [401, 403].includes(error.status);
    $("#headline").textContent = locked ? "Enter a read or admin key" : "The server does not answer";
  }
}

$("#restart").onclick = () => choose([]);
$("#lookup").onsubmit = (event) => {
  event.preventDefault();
  showUser();
};
$("#unlock").onsubmit = (event) => {
  event.preventDefault();
  useKey(event.target.elements.key.value);
  event.target.reset();
  event.target.hidden = true;
  refresh();
};
setInterval(() => document.hidden || (!status && !$("#unlock").hidden) || refresh(), STATUS_EVERY);
refresh();
