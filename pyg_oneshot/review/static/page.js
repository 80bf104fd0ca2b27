// Labels reach the page through textContent alone, so they stay text.

const $ = (id) => document.getElementById(id);
const VERDICTS = { accept: "accepted", reject: "rejected", skip: "skipped" };
const KEYS = { a: "accept", r: "reject", s: "skip", u: "undo" };
const SELECT_NAVIGATION_KEYS = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Home", "End", "PageUp", "PageDown"];
const HISTORY_ROWS = 50;
const LOST = "The server does not answer. Every verdict in the history is saved.";
const MOVED = "The review was started again: open the new address that it printed.";

let state = null;
let card = null; // It stays until it is judged, so that a verdict is on the pair that was read.
let isSaving = false;
let changes = 0; // An answer that was asked for before a verdict is out of date.
let drawnHistory = "";
let drawnConflicts = "";
let historyRows = HISTORY_ROWS;
let pollError = "";
let failure = "";
const undoStack = []; // Each change that this tab made since it was loaded.
const chosen = { head: null, tail: null };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const labels = (pair) => ({ head: pair.head.label, tail: pair.tail.label });
const query = (pair) => new URLSearchParams(labels(pair)).toString();
const verdictOn = (pair) => state.history.find((row) => query(row) === query(pair))?.verdict ?? null;

async function ask(path, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(path, options).catch(() => null);
  if (response?.ok) return response;
  const answer = await response?.json().catch(() => null);
  const error = new Error(answer?.error ?? (response?.status === 404 ? MOVED : LOST));
  throw Object.assign(error, { status: response?.status });
}

const askJson = async (path, body) => (await ask(path, body)).json();

// Runs what the curator asked for, and shows why if it fails.
async function attempt(action) {
  try {
    await action();
    failure = "";
  } catch (error) {
    failure = error.message;
  }
  draw();
}

// Saves a verdict, and resolves to the error if that fails.
async function saveVerdict(pair, verdict, previous, onSaved) {
  isSaving = true;
  let saveError = null;
  try {
    state = await askJson("verdict", { ...labels(pair), verdict, previous });
    if (card && query(card) === query(pair)) card = null;
    onSaved();
  } catch (error) {
    saveError = error;
  }
  failure = saveError ? `Not saved: ${saveError.message}` : "";
  changes += 1;
  isSaving = false;
  drawnHistory = "";
  draw();
  if (saveError) await refresh();
  return saveError;
}

// Resolves to whether the verdict was saved.
async function judge(pair, verdict, previous) {
  if (isSaving) return false;
  const error = await saveVerdict(pair, verdict, previous, () => {
    // If another tab gave the same verdict first, it is not this tab's to undo.
    if (state.changed) undoStack.push({ pair, verdict, previous });
  });
  return !error;
}

async function undo() {
  const step = undoStack.at(-1);
  if (!step || isSaving) return;
  const error = await saveVerdict(step.pair, step.previous, step.verdict, () => {
    undoStack.pop();
    if (step.pair.reasons) card = { ...step.pair, previous: step.previous, isDrawn: false };
  });
  // The verdict has been replaced elsewhere, so this step can never be undone.
  if (error?.status === 409 && undoStack.at(-1) === step) undoStack.pop();
  draw();
}

function show(pair) {
  card = pair;
  draw();
}

function act(name) {
  if (name === "undo") return undo();
  if (!card || isSaving) return;
  // Skipping a pair that was only opened from the history leaves its verdict as it is.
  if (name === "skip" && card.previous) return show(null);
  return judge(card, name, card.previous);
}

function drawCard() {
  // Another tab may have judged it.
  if (card && verdictOn(card) !== card.previous) card = null;
  if (!state.has_example && !state.busy) card = null;
  if (!card && state.next.length) card = { ...state.next[0], previous: null };
  for (const id of ["asked", "evidence"]) $(id).hidden = !card;
  for (const id of Object.keys(VERDICTS)) $(id).disabled = !card;
  $("undo").disabled = !undoStack.length;
  $("waiting").hidden = Boolean(card);
  $("waiting").textContent = state.busy
    ? "Searching…"
    : state.has_example
      ? "There are no more suggestions."
      : "Search for a head and a tail, to give a first example of the relation.";
  if (!card || card.isDrawn) return;
  card.isDrawn = true;

  $("head").textContent = card.head.name;
  $("tail").textContent = card.tail.name;
  $("arrow").textContent = state.name ? `[${state.name}]→` : "→";
  $("score").textContent = [
    card.previous && `Now ${VERDICTS[card.previous]}`,
    card.probability !== null && `${Math.round(100 * card.probability)}% likely`,
    `score ${card.score.toFixed(1)}`,
  ].filter(Boolean).join(" · ");
  const reasons = card.reasons.length ? card.reasons : [{ weight: 0, kind: "", text: "no evidence" }];
  $("reasons").replaceChildren(...reasons.map(({ weight, kind, text }) => {
    const signed = weight ? (weight > 0 ? "+" : "") + weight.toFixed(1) : "";
    return element("tr", {}, ...[signed, kind, text].map((cell) => element("td", {}, cell)));
  }));
  // The last pair's picture must not stand under this one while it loads.
  $("picture").style.visibility = "hidden";
  $("stacked").srcset = `picture?${query(card)}&stacked`;
  $("picture").src = `picture?${query(card)}`;
  $("facts").replaceChildren(...[card.head, card.tail].map(factsOf));
}

function factsOf({ label, name, types, facts, degree }) {
  const about = [label !== name && label, ...types.slice(0, 4)].filter(Boolean).join(" · ");
  const rest = degree > facts.length ? `and ${degree - facts.length} more` : degree ? "" : "no facts";
  return element("section", {},
    element("h3", {}, name),
    element("p", { className: "faint" }, about),
    element("ul", {}, ...facts.map((fact) => element("li", {}, fact))),
    element("p", { className: "faint" }, rest));
}

// A closed <select> takes a letter or an arrow key as a new value, which would be saved at once.
function preventKeyboardChange(event) {
  const isClosed = event.target === event.currentTarget;
  const isNavigation = isClosed && SELECT_NAVIGATION_KEYS.includes(event.key);
  const isCharacter = /^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey;
  if (isNavigation || isCharacter) event.preventDefault();
  if (isNavigation) event.target.showPicker?.();
}

function drawConflicts() {
  if (drawnConflicts === (drawnConflicts = JSON.stringify(state.conflicts))) return;
  $("conflicts").replaceChildren(...state.conflicts.map((conflict) => {
    const buttons = ["page", "file"].map((origin) => {
      const text = `${VERDICTS[conflict[origin]] ?? "no verdict"} (${origin})`;
      const button = element("button", {}, `Keep: ${text}`);
      button.onclick = () => judge(conflict, conflict[origin], conflict.verdict);
      return button;
    });
    const [head, tail] = [conflict.head, conflict.tail].map(({ name }) => element("bdi", {}, name));
    return element("li", {}, element("span", {}, head, " → ", tail), ...buttons);
  }));
}

function drawHistory() {
  const filter = $("filter").value.toLowerCase();
  const text = (row) => `${row.head.name} → ${row.tail.name}`;
  const matching = state.history.filter((row) => text(row).toLowerCase().includes(filter));
  const rows = matching.slice(0, historyRows);
  $("more").hidden = rows.length === matching.length;
  // Drawing it again would close a list that is open.
  if (drawnHistory === (drawnHistory = JSON.stringify(rows))) return;
  $("history").replaceChildren(...rows.map((row) => {
    const options = Object.entries({ ...VERDICTS, "": "remove" }).map(([value, word]) =>
      element("option", { value, selected: value === row.verdict }, word));
    const change = element("select", { className: row.verdict, ariaLabel: text(row) }, ...options);
    change.onkeydown = preventKeyboardChange;
    change.onchange = () => judge(row, change.value || null, row.verdict);
    const open = element("button", { title: `${row.head.label} → ${row.tail.label}` }, text(row));
    open.onclick = () => attempt(async () => {
      card = { ...(await askJson(`pair?${query(row)}`)), previous: row.verdict };
      scrollTo(0, 0);
    });
    return element("li", {}, open, change);
  }));
}

function draw() {
  const message = [failure || pollError, state?.notice].filter(Boolean).join(" ");
  $("message").hidden = !message;
  if ($("message-text").textContent !== message) $("message-text").textContent = message;
  if (!state) return;
  $("save").hidden = !state.can_save;
  document.title = `${state.audit ? "Audit" : "Review"}${state.name ? `: ${state.name}` : ""}`;
  $("title").textContent = document.title;
  $("name").defaultValue = state.name ?? "";
  $("counts").textContent = Object.entries(VERDICTS)
    .map(([verdict, word]) => `${state.counts[verdict] ?? 0} ${word}`).join(" · ");
  $("expected").textContent =
    state.expected === null ? "" : `About ${state.expected.toFixed(1)} of the next 10 should be right.`;
  $("add-title").textContent = state.has_example || state.busy ? "Add a pair" : "Give a first example";
  const evidence = state.evidence.length ? ` Evidence: ${state.evidence.join(", ")}.` : "";
  $("about").textContent = `Verdicts are saved in ${state.file}.${evidence}`;
  drawConflicts();
  drawCard();
  drawHistory();
}

async function refresh() {
  const before = changes;
  try {
    const fresh = await askJson("state");
    if (before === changes && !isSaving) state = fresh;
    if (pollError) failure = ""; // Its cause has gone.
    pollError = "";
  } catch (error) {
    pollError = error.message;
  }
  draw();
}

async function poll(ticks = 0) {
  if (!state || state.busy || ticks % 8 === 0) await refresh();
  setTimeout(() => poll(ticks + 1), 250);
}

function finder(end) {
  const [input, list] = $(`find-${end}`).children;
  const choose = (entity) => {
    chosen[end] = entity;
    for (const id of ["add-accept", "add-reject"]) $(id).disabled = !(chosen.head && chosen.tail);
  };
  const item = (entity) => {
    const about = [entity.label !== entity.name && entity.label, entity.details].filter(Boolean);
    const button = element("button", {}, entity.name, element("small", {}, about.join(" · ")));
    button.onclick = () => {
      choose(entity);
      input.value = entity.name;
      list.replaceChildren(element("li", {}, button.lastChild));
      (end === "head" ? $("find-tail").firstElementChild : $("add-accept")).focus();
    };
    return element("li", {}, button);
  };
  let searching = null;
  input.oninput = () => {
    const name = input.value;
    choose(null);
    searching = attempt(async () => {
      const found = await askJson(`entities?${new URLSearchParams({ name })}`);
      const none = name.trim() ? [element("li", { className: "faint" }, "No entity has such a name.")] : [];
      if (name === input.value) list.replaceChildren(...(found.length ? found.map(item) : none));
    });
  };
  input.onkeydown = async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    await searching;
    list.querySelector("button")?.click();
  };
  return () => {
    choose(null);
    input.value = "";
    list.replaceChildren();
  };
}

async function download() {
  const [format, name] = [$("format").value, $("name").value];
  if (format !== "verdicts" && !name.trim()) throw new Error("Give the relation a name first.");
  const response = await ask(`download?${new URLSearchParams({ format, name })}`);
  const href = URL.createObjectURL(await response.blob());
  const file = format === "verdicts" ? state.file.split(/[\\/]/).pop() : `facts.${format}`;
  element("a", { href, download: file }).click();
}

const clearFinders = ["head", "tail"].map(finder);
for (const verdict of ["accept", "reject"]) {
  $(`add-${verdict}`).onclick = async () => {
    if (await judge({ ...chosen }, verdict, verdictOn(chosen))) clearFinders.forEach((clear) => clear());
  };
}
for (const name of Object.values(KEYS)) $(name).onclick = () => act(name);
$("picture").onload = () => ($("picture").style.visibility = "");
$("download").onclick = () => attempt(download);
$("save").onclick = () => attempt(async () => {
  await ask("save", {});
  await refresh();
});
$("filter").oninput = draw;
$("more").onclick = () => {
  historyRows *= 4;
  draw();
};
// The second click of a double click lands on whatever the first one has brought up, unread.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.stopPropagation();
}, { capture: true });
addEventListener("keydown", (event) => {
  // Holding Enter on a focused button would click it once for each repeat.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  const isTyping = event.target.closest("input, select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (state && event.key.toLowerCase() in KEYS) act(KEYS[event.key.toLowerCase()]);
});
poll();
