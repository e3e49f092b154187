// Uploads through the API, in parts. A file that is chosen again goes on from what has arrived.
"use strict";

const PART_BYTES = 8 << 20;
const AT_ONCE = 3;
const TRIES = 20;

const form = document.getElementById("upload");
const list = document.getElementById("uploads");
const waiting = [];
let running = 0;

class Refused extends Error {
  constructor(problem) {
    super(`${problem.detail} ${problem.fix}`);
    this.code = problem.code;
  }
}

function put(url, headers, body, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
    request.open("PUT", url);
    request.responseType = "json";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress?.(event.loaded);
    request.onloadend = () => resolve(request);
    request.send(body);
  });
}

// Return how much has arrived, true once the file is whole, or null if it is worth trying again.
function outcomeOf(reply) {
  if (reply.status === 202) return reply.response.received;
  if (reply.status === 200 || reply.status === 201) return true;
  if (reply.status === 401) throw new Error("Your session has ended. Sign in, in another tab, and try again.");
  const problem = reply.response?.errors?.[0];
  const passes = !problem || [408, 429, 503].includes(reply.status) || problem.code.startsWith("upload_");
  if (passes) return null;
  throw new Refused(problem);
}

async function send({ file, path, replace, bar, note }) {
  const name = path.split("/").map(encodeURIComponent).join("/");
  const url = `${form.dataset.target}${name}?upload=${file.lastModified}`;
  const headers = () => ({
    "X-CSRFToken": (document.cookie.match(/(?:^| )__Host-csrftoken=(\w+)/) ?? document.cookie.match(/csrftoken=(\w+)/))?.[1] ?? "",
    ...(replace ? {} : { "If-None-Match": "*" }),
  });
  let start = file.size > PART_BYTES ? null : 0;
  for (let failures = 0; failures < TRIES; ) {
    let reply;
    if (start === null) {
      reply = await put(url, { ...headers(), "Content-Range": `bytes */${file.size}` }, null);
    } else {
      const end = Math.min(file.size, start + PART_BYTES);
      const range = file.size ? { "Content-Range": `bytes ${start}-${end - 1}/${file.size}` } : {};
      reply = await put(url, { ...headers(), ...range }, file.slice(start, end), (sent) => (bar.value = start + sent));
    }
    const outcome = outcomeOf(reply);
    if (outcome === true) return;
    if (outcome === null) {
      note.textContent = "The connection broke. Trying again…";
      await new Promise((resolve) => setTimeout(resolve, Math.min(10_000, 500 * 2 ** failures++)));
      start = file.size ? null : 0;
    } else {
      if (start !== null) failures = 0;
      note.textContent = "";
      bar.value = start = outcome;
    }
  }
  throw new Error("The gateway does not answer. What has arrived is kept.");
}

function offer(upload, error) {
  const exists = error.code === "file_exists";
  const button = Object.assign(document.createElement("button"), { type: "button", className: "secondary small" });
  button.textContent = exists ? "Replace it" : "Try again";
  button.onclick = () => {
    button.remove();
    upload.note.textContent = upload.note.className = "";
    waiting.push({ ...upload, replace: upload.replace || exists });
    work();
  };
  upload.note.textContent = exists ? "A file of this name is there already." : error.message;
  upload.note.className = "error";
  upload.row.append(button);
}

async function work() {
  if (running >= AT_ONCE) return;
  running++;
  for (let upload; (upload = waiting.shift()); ) {
    try {
      await send(upload);
      upload.row.remove();
    } catch (error) {
      offer(upload, error);
    }
  }
  if (--running === 0) htmx.ajax("GET", location.href, { target: "#listing", select: "#listing", swap: "outerHTML" });
}

function add(file, path) {
  const row = document.createElement("li");
  const bar = Object.assign(document.createElement("progress"), { max: file.size || 1, value: 0, ariaLabel: path });
  const note = document.createElement("span");
  row.append(Object.assign(document.createElement("b"), { textContent: path }), bar, note);
  list.append(row);
  waiting.push({ file, path, replace: form.elements.replace.checked, row, bar, note });
  work();
}

async function addEntry(entry) {
  if (entry.isFile) return add(await new Promise((...done) => entry.file(...done)), entry.fullPath.slice(1));
  const reader = entry.createReader();
  for (let some; (some = await new Promise((...done) => reader.readEntries(...done))).length; ) {
    for (const inner of some) await addEntry(inner);
  }
}

for (const part of form.querySelectorAll("[data-with-script]")) part.hidden = false;
for (const part of form.querySelectorAll("[data-without-script]")) part.hidden = true;
for (const input of form.querySelectorAll("[type=file]")) {
  input.addEventListener("change", () => {
    for (const file of input.files) add(file, file.webkitRelativePath || file.name);
    input.value = "";
  });
}
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("turn");
});
document.addEventListener("dragleave", () => form.classList.remove("turn"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("turn");
  for (const item of event.dataTransfer.items) {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    if (entry) addEntry(entry);
    else if (file) add(file, file.name);
  }
});
addEventListener("beforeunload", (event) => running && event.preventDefault());
