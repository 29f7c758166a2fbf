// Pins clicked in either picture. They pair up in order, and show in both.

import { ask, byId, clamp, copyOf, onDrag, oneAtATime } from "./page.js";
import { percent, shape } from "./svg.js";

const metres = (length) => `${length.toFixed(length < 100 ? 2 : 0)} m`;

// `sizes` has the width and height of "source" and "top". Returns the function that measures again.
export function rulers(sizes, camera) {
  const pins = [];
  const sheet = (panel) => byId(panel).querySelector("svg:last-of-type");

  const measure = oneAtATime(async () => {
    // A camera that cannot be is reported in the pictures.
    const found = await ask("measure", { camera, pins }).catch(() => ({ pins: [], lengths_m: [] }));
    const pairs = found.pins.flatMap((_, n) => (n % 2 ? [] : [found.pins.slice(n, n + 2)]));
    for (const panel in sizes) {
      sheet(panel).replaceChildren(...pairs.map((ends, n) => ruler(panel, ends, n, found.lengths_m[n])));
    }
    byId("lengths").replaceChildren(...pairs.map((ends, n) => entry(ends, n, found.lengths_m[n])));
    byId("clear").disabled = !pins.length;
  });

  function ruler(panel, ends, number, length) {
    const places = ends.map((end) => end[panel]?.map((value, axis) => value / sizes[panel][axis]));
    const group = shape("g", { class: "ruler" });
    if (places[0] && places[1]) {
      const [x1, y1, x2, y2] = places.flat().map(percent);
      const [x, y] = [0, 1].map((axis) => percent((places[0][axis] + places[1][axis]) / 2));
      group.append(shape("line", { x1, y1, x2, y2 }), shape("text", { x, y, dy: -11 }, length === null ? "" : metres(length)));
    }
    places.forEach((place, end) => {
      if (place) group.append(shape("circle", { cx: percent(place[0]), cy: percent(place[1]), r: 6, "data-pin": 2 * number + end }));
    });
    return group;
  }

  function entry(ends, number, length) {
    const item = copyOf("length");
    item.querySelector("strong").textContent = length == null ? "–" : metres(length);
    item.querySelector("small").textContent = explained(ends.map((end) => end.ground));
    item.querySelector("button").onclick = () => remove(2 * number, 2);
    return item;
  }

  function remove(first, count) {
    pins.splice(first, count);
    measure();
  }

  for (const panel in sizes) {
    let held;
    const put = (number, event) => {
      const { left, top, width, height } = sheet(panel).getBoundingClientRect();
      const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
      pins[number] = { on: panel, pixel: shares.map((share, axis) => clamp(share, 0, 1) * sizes[panel][axis]) };
      measure();
    };
    onDrag(sheet(panel), {
      press: (event) => (held = event.target.dataset.pin),
      move: (dx, dy, event) => held in pins && put(held, event),
      click: (event) => held === undefined && put(pins.length, event),
    });
  }
  byId("clear").onclick = () => remove(0, pins.length);
  addEventListener("keydown", (event) => event.key === "Escape" && pins.length % 2 && remove(-1, 1));
  return measure;
}

function explained([start, end]) {
  if (start === null || end === null) return "A point is above the horizon";
  if (!end) return `${start[0].toFixed(1)} m right, ${start[1].toFixed(1)} m ahead. Click a second point`;
  return `${Math.abs(end[0] - start[0]).toFixed(1)} across, ${Math.abs(end[1] - start[1]).toFixed(1)} along`;
}
