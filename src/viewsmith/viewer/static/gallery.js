// The capture's pictures: a box switches one on or off, and a click goes to its camera.

import { ask, byId, copyOf, oneAtATime } from "./page.js";

// Returns the set of the numbers in use, which it keeps up to date.
export function gallery(views, { onChange, onPick }) {
  const using = new Set(views.keys());
  const items = views.map(({ name }, number) => {
    const item = copyOf("view");
    item.querySelector("span").textContent = name.replace(/\.\w+$/, "");
    Object.assign(item.querySelector("button"), { title: `Go to ${name}`, onclick: () => onPick(number) });
    Object.assign(item.querySelector("input"), {
      ariaLabel: `Use ${name}`,
      onchange: (event) => use([number], event.target.checked),
    });
    return item;
  });
  const count = () => (byId("used").textContent = `${using.size} of ${views.length} on`);

  function use(numbers, on) {
    for (const number of numbers) {
      using[on ? "add" : "delete"](number);
      items[number].querySelector("input").checked = on;
    }
    count();
    onChange();
  }

  byId("all").onclick = () => use(views.keys(), true);
  byId("none").onclick = () => use(views.keys(), false);
  byId("views").append(...items);
  count();
  loadWhenInSight(items);
  return using;
}

// One by one, so that hundreds of thumbnails never hold up the view.
function loadWhenInSight(items) {
  const waiting = [];
  const load = oneAtATime(async () => {
    while (waiting.length) {
      const item = waiting.shift();
      await ask("thumbnail", { number: items.indexOf(item) }).then(
        ({ url }) => (item.querySelector("img").src = url),
        (error) => (item.querySelector("button").title = error.message),
      );
    }
  });
  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      waiting.push(target);
    }
    load();
  });
  items.forEach((item) => watcher.observe(item));
}
