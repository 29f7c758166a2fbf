// What both pages need: the server, downloads, messages and dragging.

const TOAST_MS = 6000;
let toastTimer;

export const byId = (id) => document.getElementById(id);
export const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
// Only known words get a capital, as a message may start with a file's name.
const sentence = (text) => text.replace(/^(a|the|this|no|name) /, (word) => word[0].toUpperCase() + word.slice(1));

export async function ask(action, values = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) };
  const response = await fetch(`api/${action}`, request).catch(() => {
    throw new Error("The viewer has stopped. Run viewsmith view again.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(sentence(reply.error));
  return reply;
}

export function toast(text, failed = false) {
  const box = byId("toast");
  Object.assign(box, { textContent: text, hidden: false }).classList.toggle("failed", failed);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), TOAST_MS);
}

addEventListener("unhandledrejection", (event) => toast(event.reason.message, true));

export function introduce({ name, models }) {
  document.title = `${name} · viewsmith`;
  byId("name").textContent = name;
  byId("model").append(...models.map((model) => new Option(model, model)));
}

export function savesOnClick(button, action, values, advice = "") {
  button.onclick = async () => {
    Object.assign(button, { disabled: true, ariaBusy: "true" });
    try {
      const { name, url } = await ask(action, values());
      Object.assign(document.createElement("a"), { href: url, download: name }).click();
      toast(`Downloading ${name}. ${advice}`);
    } finally {
      Object.assign(button, { disabled: false, ariaBusy: "false" });
    }
  };
}

// Calls that come while the job runs become one more run, so that a slow server never builds a queue.
export function oneAtATime(job) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await job();
      }
    } finally {
      running = false;
    }
  };
}

// Decoded before it is shown, or the picture would blink.
export async function decoded(url) {
  await Object.assign(new Image(), { src: url }).decode();
  return url;
}

// `move` gets each step in pixels. A press that goes nowhere is a `click`.
export function onDrag(element, { press, move, click }) {
  const CLICK_PX = 4;
  let last = null;
  let travelled = 0;
  element.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.target.closest(".refusal")) return;
    element.setPointerCapture(event.pointerId);
    [last, travelled] = [event, 0];
    press?.(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (!last || !event.isPrimary) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    [last, travelled] = [event, travelled + Math.hypot(dx, dy)];
    if (dx || dy) move(dx, dy, event);
  });
  element.addEventListener("pointerup", (event) => {
    if (last && travelled < CLICK_PX && event.button === 0) click?.(event);
  });
  element.addEventListener("lostpointercapture", () => (last = null));
}

// `zoom` gets about 0.1 for a notch towards the user.
export function onWheel(element, zoom) {
  const listener = (event) => {
    event.preventDefault();
    zoom(clamp(event.deltaY * (event.deltaMode ? 0.03 : 0.001), -0.3, 0.3));
  };
  element.addEventListener("wheel", listener, { passive: false });
}
