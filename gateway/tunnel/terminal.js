// Joins term.js to the job's first terminal, and attaches again after a break.
"use strict";

const screenArea = document.querySelector("main");
const state = document.getElementById("state");
const decoder = new TextDecoder();
let socket;
let offset = 0;
let hasEnded = false;

function size() {
  const probe = screenArea.appendChild(document.createElement("div")).appendChild(document.createElement("span"));
  probe.textContent = "W".repeat(100);
  const columns = Math.floor(screenArea.clientWidth / (probe.offsetWidth / 100));
  const rows = Math.floor(screenArea.clientHeight / probe.parentNode.offsetHeight);
  probe.parentNode.remove();
  return { rows: Math.max(rows, 2), columns: Math.max(columns, 10) };
}

const first = size();
const terminal = new Terminal({ rows: first.rows, cols: first.columns, useStyle: false, scrollback: 5000 });
terminal.open(screenArea);

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

terminal.on("data", (text) => {
  const bytes = new TextEncoder().encode(text);
  for (let start = 0; start < bytes.length; start += 16384) {
    send({ input: btoa(String.fromCharCode(...bytes.subarray(start, start + 16384))) });
  }
});

// term.js reads only plain keys. Dead keys, AltGr, input methods, a phone's keyboard and pasting need a text field.
const keys = document.querySelector("textarea");
Terminal._textarea = keys;

function sendComposed(event) {
  if (event.isComposing) return;
  terminal.emit("data", keys.value);
  keys.value = "";
}

function leaveToBrowser(event) {
  const isClipboard = event.ctrlKey && (event.code === "KeyV" || (event.code === "KeyC" && event.shiftKey));
  if (isClipboard || event.getModifierState("AltGraph")) event.stopPropagation();
}

function focusKeys() {
  if (String(getSelection())) return;
  terminal.focus();
  keys.focus();
}

for (const name of ["input", "compositionend"]) keys.addEventListener(name, sendComposed);
for (const name of ["keydown", "keypress"]) addEventListener(name, leaveToBrowser, true);
addEventListener("click", focusKeys);

addEventListener("resize", () => {
  const now = size();
  terminal.resize(now.columns, now.rows);
  send(now);
});

function end(text) {
  hasEnded = true;
  state.textContent = text;
  socket.close();
}

function receive(message) {
  if (message.open) {
    state.textContent = "";
    offset = message.offset;
    focusKeys();
  } else if ("output" in message) {
    const bytes = Uint8Array.from(atob(message.output), (character) => character.charCodeAt(0));
    offset += bytes.length;
    terminal.write(decoder.decode(bytes, { stream: true }));
  } else if ("exit_status" in message) {
    end("The shell has ended, and with it the job.");
  } else if (message.taken_over) {
    end("The terminal was opened elsewhere. Reload this page to get it back.");
  } else if (message.error && message.error.code !== "site_unavailable") {
    end(`${message.error.detail} ${message.error.fix}`);
  }
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`);
  socket.onopen = () => send({ terminal: "1", offset, ...size() });
  socket.onmessage = (event) => receive(JSON.parse(event.data));
  socket.onclose = () => {
    if (hasEnded) return;
    state.textContent = "The connection is lost. Trying again…";
    setTimeout(connect, 2000);
  };
}

connect();
