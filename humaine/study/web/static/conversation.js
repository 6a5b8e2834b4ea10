// Sends a message and shows both replies as they come. The server renders everything: what a
// person writes goes into text nodes, and a reply's HTML is the server's own, made from Markdown.

const byId = (id) => document.getElementById(id);
const OFFLINE = "The study cannot be reached just now. Please try again in a moment.";
const MOVED_ON = "The conversation had moved on, so your message was not sent.";
const SLOW = "This is taking longer than usual. Please keep the page open.";
const DRAFT = `draft ${location.pathname}`;
let pasted = 0;
let draft = stored(() => sessionStorage[DRAFT]) ?? "";

/** A browser may refuse storage. The draft then lasts as long as the page. */
function stored(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

function keep(text) {
  draft = text;
  stored(() => (text ? sessionStorage.setItem(DRAFT, text) : sessionStorage.removeItem(DRAFT)));
}

/** Put what was typed and not sent back in the box or, if there is none, on the page. */
function restore() {
  if (!draft) return;
  if (byId("message")) byId("message").value = draft;
  else if (byId("outage")) return;
  else if (byId("waiting")) notify(`${MOVED_ON} You can send it in a moment.`);
  else notify(`This message was not sent: ${draft}`);
}

function notify(text) {
  const note = Object.assign(document.createElement("p"), { className: "note", textContent: text });
  if (byId("notices")) byId("notices").replaceChildren(note);
  else document.querySelector("main h1").after(note);
}

/** What a page is waiting for, if anything: replies under way, or a model that is down. */
const waitsFor = (page) => page.querySelector("#waiting, #outage")?.id;

/** Take the page from the server again, keeping the reader's place and any votes chosen. */
async function refresh(unsent = false) {
  const response = await fetch(location.href).catch(() => null);
  if (!response || response.status === 429 || response.status >= 500) {
    notify("Reconnecting. Your conversation is safe.");
    return setTimeout(refresh, 3000, unsent);
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (waitsFor(fresh) && waitsFor(fresh) === waitsFor(document)) return setTimeout(refresh, 2000);
  // The page of a paused study reloads itself, which it can only do as a whole page.
  if (fresh.querySelector("meta[http-equiv=refresh]")) return location.reload();
  const chosen = [...document.querySelectorAll("#ballot :checked")];
  const place = scrollY;
  document.querySelector("main").replaceWith(fresh.querySelector("main"));
  for (const { name, value } of chosen) {
    if (byId("ballot")) byId("ballot").elements[name].value = value;
  }
  if (unsent && byId("message") && !byId("notices").children.length) {
    notify(`${MOVED_ON} It is still in the box.`);
  }
  restore();
  scrollTo(0, byId("transcript")?.children.length ? place : 0);
  // On a phone, the focus would raise the keyboard over the replies.
  if (matchMedia("(pointer: fine)").matches) byId("message")?.focus({ preventScroll: true });
  if (byId("notices")?.children.length) byId("notices").scrollIntoView({ block: "center" });
  if (waitsFor(document)) setTimeout(refresh, 2000);
  pasted = Math.min(pasted, byId("message")?.value.length ?? draft.length);
}

async function* pieces(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function follow(response, text) {
  const exchange = byId("exchange").content.firstElementChild.cloneNode(true);
  exchange.querySelector(".said .text").textContent = text;
  byId("notices").replaceChildren();
  byId("transcript").append(exchange);
  byId("message").value = "";
  keep("");  // The server has it now, and gives it back if it is not answered.
  exchange.scrollIntoView({ block: "start" });
  const slow = setTimeout(() => exchange.querySelector("[data-side]:empty") && notify(SLOW), 15_000);
  try {
    for await (const { side, text, html } of pieces(response)) {
      const reply = exchange.querySelector(`[data-side=${side}]`);
      if (html) reply.innerHTML = html;
      else reply.append(text);
    }
  } catch {
    // The server carries on without this connection, and the next page has the outcome.
  }
  clearTimeout(slow);
}

function setBusy(busy) {
  byId("message").readOnly = busy;
  for (const button of document.querySelectorAll("button")) button.disabled = busy;
}

async function send(form) {
  const text = byId("message").value.trim();
  if (byId("message").readOnly) return;
  keep(text);
  setBusy(true);
  const response = await fetch(form.action, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text, pasted, after: Number(form.dataset.after) }),
  }).catch(() => null);
  if (response?.ok) await follow(response, text);
  if (response?.ok || [404, 409, 410].includes(response?.status)) return refresh(!response.ok);
  const problem = await response?.json().catch(() => null);
  notify(problem?.detail ?? OFFLINE);
  setBusy(false);
}

document.addEventListener("submit", (event) => {
  if (event.target.id !== "composer") return;
  event.preventDefault();
  send(event.target);
});

document.addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (sends && event.target.id === "message") byId("composer").requestSubmit();
});

// Count what was pasted and is still there. Moving one's own words by cut and paste is free.
let ownWords = "";
for (const kind of ["cut", "copy"]) {
  document.addEventListener(kind, ({ target }) => {
    if (target.id !== "message" || pasted) return;
    ownWords = target.value.slice(target.selectionStart, target.selectionEnd);
  });
}
for (const kind of ["paste", "drop"]) {
  document.addEventListener(kind, (event) => {
    const text = (event.clipboardData ?? event.dataTransfer).getData("text").replaceAll("\r", "");
    if (event.target.id === "message" && text !== ownWords) pasted += text.length;
  });
}
document.addEventListener("input", ({ target }) => {
  if (target.id !== "message") return;
  pasted = Math.min(pasted, target.value.length);
  keep(target.value);
});

restore();
if (waitsFor(document)) setTimeout(refresh, 2000);
