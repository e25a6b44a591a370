// The participant's page. Titles and statements are only ever set as text.
// The invitation is in the link's fragment, which browsers send to no server and no proxy's log.

const PAGE = 24;
const UNINVITED = "This link is not valid. It may be cut short, have expired or be used up.";
const NO_LINK = "Please open this page by the link in your invitation.";
const UNREACHABLE = "The questionnaire cannot be loaded just now. Please try again in a moment.";

const byId = (id) => document.getElementById(id);
const arrivedBy = location.hash.slice(1);
let sheet;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  const reply = await fetch(`v1/survey/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  if (!reply.ok) throw Object.assign(new Error(path), { status: reply.status });
  return reply.json();
}

// What the browser keeps under a key, after setting any value. It may forbid storage altogether.
function kept(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`b2p-survey-${key}`, value);
    return window[storage].getItem(`b2p-survey-${key}`);
  } catch {
    return null;
  }
}

function show(step, focus = true) {
  for (const id of ["picking", "asking", "done"]) byId(id).hidden = id !== step;
  byId("introduction").hidden = step === "done";
  scrollTo(0, 0);
  if (focus) byId(step).querySelector("h2").focus();
}

// One request at a time. A failure leaves the form as it is, to be sent again.
async function sending(form, work) {
  if (form.getAttribute("aria-busy") === "true") return;
  form.setAttribute("aria-busy", "true");
  form.querySelector(".problem").textContent = "";
  try {
    await work();
  } catch (error) {
    form.querySelector(".problem").textContent = error.status === 403 ? UNINVITED : sheet.wording.words.failed;
  } finally {
    form.setAttribute("aria-busy", "false");
  }
}

const described = (item) =>
  element("span", {}, element("bdi", {}, item.title), element("small", {}, item.genres.slice(0, 4).join(", ")));

function offerChoices() {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const boxes = sheet.items.map((item) => element("input", { type: "checkbox", value: item.item_id }));
  const options = sheet.items.map((item, at) => element("label", { className: "option" }, boxes[at], described(item)));
  const texts = sheet.items.map((item) => plain([item.title, ...item.genres].join(" ")));
  const picks = () => boxes.filter((box) => box.checked).map((box) => box.value);
  let limit = PAGE;

  function refresh() {
    const words = plain(byId("search").value).split(/\s+/);
    const full = picks().length >= sheet.most_picks;
    let matches = 0;
    options.forEach((option, at) => {
      const listed = words.every((word) => texts[at].includes(word)) && matches++ < limit;
      option.hidden = !listed && !boxes[at].checked;
      boxes[at].disabled = full && !boxes[at].checked;
    });
    byId("more").hidden = matches <= limit;
    byId("count").textContent = picks().length;
  }

  byId("choices").replaceChildren(...options);
  byId("picking").oninput = refresh;
  byId("search").onkeydown = (event) => {
    if (event.key === "Enter") event.preventDefault(); // It would end the picking for good.
  };
  byId("more").onclick = () => {
    const hidden = options.filter((option) => option.hidden);
    limit += PAGE;
    refresh();
    hidden.find((option) => !option.hidden)?.control.focus();
  };
  byId("picking").onsubmit = (event) => {
    event.preventDefault();
    sending(event.target, async () => {
      sheet = await post("list", { invitation: sheet.invitation, picks: picks() });
      ask(true);
    });
  };
  refresh();
  show("picking", false);
}

function ask(focus) {
  const { statements, scale, words } = sheet.wording;
  // A guest who follows a shared link again is the same participant.
  if (arrivedBy && arrivedBy !== sheet.invitation) kept("localStorage", arrivedBy, sheet.invitation);
  history.replaceState(null, "", `#${sheet.invitation}`);
  const groups = statements.map(([, text], at) => {
    const points = scale.map(([value, label]) =>
      element("label", { className: "option" }, element("input", { type: "radio", name: `s${at}`, value }), label),
    );
    const legend = element("legend", {}, text, element("small", {}, words.missing));
    return element("fieldset", {}, legend, element("div", { className: "points" }, ...points));
  });
  const chosen = (group) => group.querySelector(":checked");
  const form = byId("answers");

  byId("items").replaceChildren(...sheet.items.map((item) => element("li", {}, described(item))));
  byId("statements").replaceChildren(...groups);
  // A phone reloads a tab that was left for a while, and that must not cost the answers so far.
  const draft = `${sheet.invitation}-${sheet.wording.title}`;
  for (const [name, value] of new URLSearchParams(kept("sessionStorage", draft) ?? "")) {
    if (form.elements[name]) form.elements[name].value = value;
  }
  form.onchange = (event) => {
    kept("sessionStorage", draft, new URLSearchParams(new FormData(form)));
    event.target.closest("fieldset").classList.remove("open");
    if (groups.every(chosen)) form.querySelector(".problem").textContent = "";
    byId("anyway").hidden = !form.querySelector(".open");
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const open = groups.filter((group) => !chosen(group));
    if (open.length && event.submitter?.id !== "anyway") {
      for (const group of open) group.classList.add("open");
      form.querySelector(".problem").textContent = words.unanswered;
      byId("anyway").hidden = open.length === groups.length;
      open[0].querySelector("input").focus();
      open[0].scrollIntoView({ block: "center" });
      return;
    }
    const given = groups.flatMap((group, at) => (chosen(group) ? [[statements[at][0], Number(chosen(group).value)]] : []));
    sending(form, async () => {
      await post("answers", { invitation: sheet.invitation, answers: Object.fromEntries(given) });
      show("done");
    });
  };
  byId("again").onclick = () => show("asking");
  show(sheet.answered ? "done" : "asking", focus);
}

// Only a server without API keys lets a page invite itself.
const ownInvitation = async () => (await post("invitations", { guests: 1 })).links[0].link.split("#")[1];

addEventListener("hashchange", () => location.reload());
try {
  sheet = await post("list", { invitation: kept("localStorage", arrivedBy) || arrivedBy || (await ownInvitation()) });
  const { title, introduction, thanks, language, words } = sheet.wording;
  Object.assign(document.documentElement, { lang: language, dir: "auto" });
  document.title = byId("title").textContent = title;
  byId("introduction").textContent = introduction;
  byId("thanks").textContent = thanks;
  for (const place of document.querySelectorAll("[data-word]")) place.textContent = words[place.dataset.word];
  if (sheet.most_picks) offerChoices();
  else ask(false);
} catch (error) {
  const refused = [401, 403, 422].includes(error.status);
  byId("closed").textContent = refused ? (arrivedBy ? UNINVITED : NO_LINK) : UNREACHABLE;
}
