// The console's section on experiments. It shows only where the database has one.
import { $, call, element, section, whole } from "./client.js";

const EVERY = 5000;
const percent = (share) => `${+(100 * share).toFixed(1)}%`;
const verdicts = new Map(); // by name; each stays in place while the tables are redrawn

function table(header, rows) {
  const line = ([first, ...rest], tag) => element("tr", "", element("th", "", first), ...rest.map((cell) => element(tag, "", cell)));
  const body = element("tbody", "", ...rows.map((cells) => line(cells, "td")));
  return element("div", "table", element("table", "", element("thead", "", line(header, "th")), body));
}

function verdict(name) {
  if (verdicts.has(name)) return verdicts.get(name);
  const said = Object.assign(element("p", "verdict"), { role: "status" });
  const button = element("button", "", "Analyse now");
  button.onclick = async () => {
    Object.assign(said, { className: "quiet", textContent: "Reading every exposure…" });
    button.disabled = true;
    try {
      const found = await call(`v1/experiments/${encodeURIComponent(name)}/analysis`, {});
      const users = Object.values(found.users).reduce((sum, count) => sum + count);
      Object.assign(said, { className: "verdict", textContent: `${found.verdict.text} Users so far: ${whole(users)}.` });
    } catch (error) {
      Object.assign(said, { className: "warning", textContent: error.message });
    }
    button.disabled = false;
  };
  return verdicts.set(name, element("div", "", element("p", "", button), said)).get(name);
}

function figures({ name, stage, start, metric, control, traffic, policy, variants }) {
  const kind = policy ? `Bandit (${policy})` : "A/B test";
  const when = `${start.slice(0, 16).replace("T", " ")} UTC`;
  const rows = variants.map((variant) => {
    const what = [variant.name === control && "control", variant.model ?? "the server's model", ...variant.rules];
    const label = element("div", "", variant.name, element("small", "", what.filter(Boolean).join(", ")));
    const paid = [whole(variant.settled), variant.settled ? percent(variant.rewards / variant.settled) : "–"];
    return [label, percent(variant.share), whole(variant.lists), ...(policy ? paid : [])];
  });
  const strata = Object.keys(variants[0].by_stratum ?? {});
  const shares = (variant) => [variant.name, ...strata.map((stratum) => percent(variant.by_stratum[stratum]))];
  return element(
    "div",
    "",
    element("h3", "", `${name}: ${stage}`),
    element("p", "quiet", `${kind} on ${metric}, with ${percent(traffic)} of users, from ${when}.`),
    table(["Variant", "Share", "Lists", ...(policy ? ["Users settled", metric] : [])], rows),
    strata.length > 0 && element("p", "quiet", "Shares, by the items in a user's history:"),
    strata.length > 0 && table(["Variant", ...strata], variants.map(shares)),
  );
}

export const showExperiments = section(
  "#experiments",
  () => call("v1/experiments"),
  ({ experiments }) => {
    $("#experiments").hidden = $('nav a[href="#experiments"]').hidden = !experiments.length;
    if (!$("#running").contains(document.activeElement)) {
      $("#running").replaceChildren(...experiments.flatMap((one) => [figures(one), verdict(one.name)]));
    } else { // Moving the button would take the focus from it.
      for (const one of experiments) verdicts.get(one.name)?.previousSibling?.replaceWith(figures(one));
    }
  },
);

setInterval(() => document.hidden || $("#experiments").hidden || showExperiments(), EVERY);
