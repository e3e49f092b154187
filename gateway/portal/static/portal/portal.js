// Comforts for the portal's pages. Everything here also works, more plainly, without it.
"use strict";

// A check that could not run must not leave its last verdict standing.
for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, (event) => {
    if (!event.detail.elt.matches("[data-check]")) return;
    const cause = event.detail.xhr.status === 403 ? "your session has ended" : "the gateway did not answer";
    const note = Object.assign(document.createElement("p"), { className: "warning" });
    note.textContent = `The check could not run: ${cause}. What you typed is kept, and you can still send it.`;
    document.getElementById(event.detail.elt.dataset.check).replaceChildren(note);
  });
}

// Signing in has no protection against a second click on the server, as it replaces the session.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.closest(".sign-in")) return;
  if (Date.now() - (form.dataset.sentAt ?? 0) < 3000) event.preventDefault();
  else form.dataset.sentAt = Date.now();
});

for (const box of document.querySelectorAll("textarea.code")) {
  const numbers = Object.assign(document.createElement("pre"), { className: "line-numbers", ariaHidden: "true" });
  const frame = Object.assign(document.createElement("div"), { className: "editor" });
  box.replaceWith(frame);
  frame.append(numbers, box);
  const follow = () => (numbers.scrollTop = box.scrollTop);
  const count = () => {
    numbers.textContent = box.value.split("\n").map((_, index) => index + 1).join("\n") + "\n\n";
    follow();
  };
  box.addEventListener("input", count);
  box.addEventListener("scroll", follow);
  count();
}

// A log stays at its end as it grows, unless the reader has scrolled back or selected some of it.
for (const log of document.querySelectorAll(".log")) {
  let fromEnd = 0;
  let isEarlierPart = false;
  log.addEventListener("htmx:beforeSwap", (event) => {
    fromEnd = log.scrollHeight - log.scrollTop - log.clientHeight;
    isEarlierPart = event.detail.elt.matches("button");
  });
  new MutationObserver(() => {
    const selection = getSelection();
    const isSelecting = !selection.isCollapsed && log.contains(selection.anchorNode);
    if (isEarlierPart) log.scrollTop = log.scrollHeight - log.clientHeight - fromEnd;
    else if (fromEnd < 8 && !isSelecting) log.scrollTop = log.scrollHeight;
  }).observe(log, { childList: true, subtree: true });
}

for (const all of document.querySelectorAll("[data-select-all]")) {
  all.hidden = false;
  all.addEventListener("change", () => {
    for (const box of all.closest("table").querySelectorAll("tbody [type=checkbox]")) box.checked = all.checked;
  });
}
