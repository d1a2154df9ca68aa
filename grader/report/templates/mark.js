"use strict";
// HTML from the server is made there from escaped text. Everything else is set as text.
const COMMENT_KEYS = "qwert";
const token = new URLSearchParams(location.search).get("token");
const $ = (id) => document.getElementById(id);
let sheet = null; // the open question, with all its answers, so that the next one shows at once
let place = 0;
let typed = false; // whether the points were typed, and so do not follow the ticks
let saving = Promise.resolve();
let unsaved = 0;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function tell(text, isError = false) {
  Object.assign($("status"), { textContent: text, className: isError ? "error" : "" });
}

async function ask(name, body = {}) {
  const options = { method: "POST", headers: { "X-Token": token }, body: JSON.stringify(body) };
  const response = await fetch(name, options).catch(() => {
    throw new Error("The server does not answer. Run the command again.");
  });
  const reply = await response.json().catch(() => ({ error: "The server failed." }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function view(name) {
  for (const id of ["marking", "queue"]) $(id).hidden = id !== name;
  $("open-question").hidden = name === "marking" || !$("questions").value;
  $("done").hidden = true;
}

function finished(text) {
  Object.assign($("done"), { textContent: text, hidden: false });
}

async function start() {
  const { questions } = await ask("overview");
  const options = questions.map((q) => make("option", { value: q.id }, `${q.title} (${q.waiting} to mark)`));
  $("questions").replaceChildren(...options);
  const next = questions.find((q) => q.waiting);
  if (next) $("questions").value = next.id;
  await (next ? openQuestion() : openQueue());
}

async function openQuestion(stay = false) {
  await saving;
  const id = $("questions").value;
  const loaded = await ask("question", { id, names: $("names").checked });
  const same = stay && loaded.answers.findIndex((answer) => answer.id === sheet.answers[place].id);
  sheet = { ...loaded, id };
  view("marking");
  for (const part of ["question", "model"]) $(part).innerHTML = sheet[part];
  $("model-heading").hidden = !sheet.model;
  $("points").textContent = sheet.points;
  $("all-keys").hidden = !sheet.items.length;
  $("items").replaceChildren(...sheet.items.map(itemRow));
  if (!sheet.answers.length) return view(), finished("Nobody has an answer to mark here.");
  // Two markers start at different answers, so they seldom meet.
  if (stay && same >= 0) show(same);
  else showNextWaiting(Math.floor(Math.random() * sheet.answers.length));
}

function itemRow(html, index) {
  const box = make("input", { type: "checkbox", id: `item${index}`, onchange: followTicks });
  const worth = make("input", { value: +sheet.worths[index].toFixed(4), ariaLabel: `Worth of item ${index + 1}` });
  worth.onchange = reported(async () => {
    await saving;
    const { changed } = await ask("worth", { id: sheet.id, item: index, worth: toNumber(worth.value) });
    await openQuestion(true);
    tell(`${changed} marks changed with it.`);
  });
  const key = make("label", {}, box, " ", make("kbd", {}, index + 1));
  return make("div", { className: "item" }, key, make("label", { innerHTML: html, htmlFor: box.id }), worth);
}

const boxes = () => [...$("items").querySelectorAll("[type=checkbox]")];
const ticks = () => boxes().flatMap((box, index) => (box.checked ? [index] : []));

function toNumber(text) {
  const number = text.trim() ? Number(text.replace(",", ".")) : NaN;
  if (!Number.isFinite(number)) throw new Error("Give a number of points.");
  return number;
}

function followTicks() {
  typed = false;
  const total = ticks().reduce((sum, index) => sum + sheet.worths[index], 0);
  $("score").value = +Math.min(Math.max(total, 0), sheet.points).toFixed(4);
}

function tickAll(checked) {
  if (!boxes().length) return;
  for (const box of boxes()) box.checked = checked;
  followTicks();
}

function show(index) {
  place = (index + sheet.answers.length) % sheet.answers.length;
  const answer = sheet.answers[place];
  const left = sheet.answers.filter((each) => each.waits).length;
  const whose = answer.names.length ? `, by ${answer.names.join("; ")}` : "";
  const state = answer.waits ? "" : " (marked)";
  $("position").textContent = `Answer ${place + 1} of ${sheet.answers.length}${whose}${state}. ${left} to mark.`;
  $("answer").innerHTML = answer.html;
  $("remarks").replaceChildren(...remarks(answer));
  // An answer without a mark of its own starts with no points, so that a stray Enter saves nothing.
  const score = answer.outdated ? null : answer.score;
  boxes().forEach((box, item) => (box.checked = score !== null && answer.ticks.includes(item)));
  followTicks();
  typed = !sheet.items.length || score !== Number($("score").value);
  if (typed) $("score").value = score ?? "";
  $("comment").value = answer.comment;
  $("comments").replaceChildren(...sheet.comments.map(commentButton));
  document.activeElement.blur();
  if (!sheet.items.length) $("score").select();
}

function remarks(answer) {
  const texts = [];
  if (answer.count > 1) texts.push(`${answer.count} students gave this very answer. They all get this mark.`);
  if (answer.outdated) texts.push(`An earlier answer got ${answer.score} of ${sheet.points}. Mark this one anew.`);
  if (answer.likeModel) texts.push("It nearly matches the model answer. That is for you to judge, and costs nothing.");
  const found = texts.map((text) => make("p", {}, text));
  for (const other of answer.alike) {
    const summary = make("summary", {}, `It nearly matches answer ${other + 1}. That is for you to judge.`);
    found.push(make("p", {}, make("details", {}, summary, make("div", { innerHTML: sheet.answers[other].html }))));
  }
  return found;
}

function commentButton(text, index) {
  const key = COMMENT_KEYS[index] ? [make("kbd", {}, COMMENT_KEYS[index]), " "] : [];
  return make("button", { onclick: (event) => (toggleComment(text), event.currentTarget.blur()) }, ...key, text);
}

function toggleComment(text) {
  const lines = $("comment").value.split("\n").filter(Boolean);
  $("comment").value = (lines.includes(text) ? lines.filter((line) => line !== text) : [...lines, text]).join("\n");
}

function showNextWaiting(from) {
  const count = sheet.answers.length;
  const step = [...Array(count).keys()].find((n) => sheet.answers[(from + n) % count].waits);
  const left = sheet.answers.reduce((sum, answer) => sum + answer.waits * answer.count, 0);
  const option = $("questions").selectedOptions[0];
  option.textContent = option.textContent.replace(/\(\d+ to mark\)$/, `(${left} to mark)`);
  show(step === undefined ? from - 1 : from + step);
  if (step === undefined) finished("Every answer to this question is marked.");
}

function save() {
  const own = sheet, index = place, answer = sheet.answers[place];
  if (own.items.length && !$("score").value.trim()) throw new Error("Tick an item, or press 0 for no points.");
  const score = toNumber($("score").value), comment = $("comment").value.trim();
  if (score < 0 || score > own.points) throw new Error(`A mark must lie between 0 and ${own.points}.`);
  const mark = { id: own.id, answer: answer.id, ticks: ticks(), score: typed ? score : null, comment };
  Object.assign(answer, { ticks: mark.ticks, score, comment, waits: false, outdated: false });
  own.comments.push(...comment.split("\n").filter((line) => line && !own.comments.includes(line)));
  unsaved += 1;
  tell("Saving…");
  saving = saving.then(async () => {
    try {
      const reply = await ask("mark", { ...mark, version: answer.version });
      answer.version = reply.version;
      if ("conflict" in reply) throw new Error(`Another marker has given this ${reply.conflict}. Enter replaces that.`);
      const waiting = new Set(reply.waiting);
      for (const other of own.answers) other.waits &&= waiting.has(other.id);
      if (unsaved === 1 && !$("status").className) tell("Saved.");
    } catch (error) {
      answer.waits = true;
      if (sheet === own) view("marking"), show(index);
      tell(`Not saved. ${error.message}`, true);
    }
    unsaved -= 1;
  });
  showNextWaiting(index + 1);
}

async function openQueue() {
  view("queue");
  $("queue").replaceChildren(make("p", {}, "Loading. If a grading run is at work, this waits for it."));
  showQueue(await ask("queue"));
}

function showQueue({ cases, count }) {
  $("open-queue").textContent = `Needs a person (${count})`;
  $("queue").replaceChildren(...cases.map(caseSection));
  if (!count) finished("Nothing needs a person.");
}

function caseSection({ student, name, assignment, doubts, html, choices }) {
  const buttons = choices.map(({ label, evidence }) => {
    const decide = reported(async () => {
      tell("Deciding…");
      showQueue(await ask("decide", { student, assignment, seen: doubts, choice: label }));
      tell("Decided.");
    });
    const shown = evidence ? [make("details", {}, make("summary", {}, "Its answers"), make("pre", {}, evidence))] : [];
    return make("div", {}, make("button", { onclick: decide }, label), ...shown);
  });
  return make(
    "section",
    {},
    make("h3", {}, `${name || student}, ${assignment || "unknown assignment"}`),
    make("ul", {}, ...doubts.map((doubt) => make("li", {}, doubt))),
    make("details", {}, make("summary", {}, "The result as it stands"), make("div", { innerHTML: html })),
    make("div", { className: "choices" }, ...buttons),
  );
}

function reported(action) {
  return async (...events) => {
    try {
      await action(...events);
    } catch (error) {
      tell(error.message, true);
    }
  };
}

function onKey(event) {
  const { key, target } = event;
  if ($("marking").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select, .item > input") || (key === "Enter" && target.matches("button, summary"))) return;
  const inComment = target === $("comment"), isDigit = /^[0-9]$/.test(key) && target !== $("score");
  if (key === "Enter" && !event.shiftKey) event.preventDefault(), event.repeat || save();
  else if (key === "Escape") target.blur();
  else if (inComment) return;
  else if (key === "ArrowDown" || key === "ArrowUp") show(place + (key === "ArrowDown" ? 1 : -1));
  else if (isDigit && key === "0") tickAll(false);
  else if (isDigit) boxes()[key - 1]?.click();
  else if (key === "a") tickAll(true);
  else if (key === "c") $("comment").focus();
  else if (sheet.comments[COMMENT_KEYS.indexOf(key)]) toggleComment(sheet.comments[COMMENT_KEYS.indexOf(key)]);
  else return;
  event.preventDefault();
}

document.addEventListener("keydown", reported(onKey));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
$("score").oninput = () => (typed = true);
$("save").onclick = reported(save);
$("questions").onchange = $("open-question").onclick = reported(() => openQuestion());
$("names").onchange = reported(() => sheet && openQuestion(true));
$("open-queue").onclick = reported(openQueue);
reported(start)();
