// The camera's values, each with a slider, a box to type in, and where it came from.

import { byId, copyOf } from "./page.js";

// Returns the values, which it keeps up to date.
export function sliders({ camera: start, origins, size: [width] }, onChange) {
  const around = (name, reach) => [Math.round(start[name]) - reach, Math.round(start[name]) + reach];
  const rows = [
    ["pitch_deg", "Pitch", "°", 2, around("pitch_deg", 15), "Positive looks down"],
    ["height_m", "Height", "m", 2, [0.05, Math.ceil(2.5 * start.height_m)], "Above the road"],
    ["roll_deg", "Roll", "°", 2, around("roll_deg", 10), "Positive dips the right side"],
    ["yaw_deg", "Yaw", "°", 2, around("yaw_deg", 20), "Positive looks left of the direction of travel"],
    ["focal_px", "Focal length", "px", 0, [Math.ceil(width / 8), Math.ceil(2.5 * start.focal_px)], "In the source's pixels"],
  ];
  const values = { ...start };

  const resets = rows.map(([name, title, unit, decimals, [min, max], meaning]) => {
    const row = Object.assign(copyOf("slider"), { id: name, title: meaning });
    const [box, range] = row.querySelectorAll("input");
    const origin = row.querySelector("small");
    row.querySelector(".title").textContent = title;
    row.querySelector(".unit").textContent = unit;
    Object.assign(range, { min, max, step: 10 ** -decimals, ariaLabel: title });
    box.ariaLabel = `${title}, ${unit}`;

    function set(value, source) {
      values[name] = value;
      if (source !== range) range.value = value;
      if (source !== box) box.value = value.toFixed(decimals);
      origin.textContent = origin.dataset.origin = value === start[name] ? origins[name] : "changed";
    }

    for (const input of [box, range]) {
      input.oninput = () => {
        if (Number.isNaN(input.valueAsNumber)) return;
        set(input.valueAsNumber, input);
        onChange();
      };
    }
    box.onblur = () => box.value || set(values[name]);
    set(start[name]);
    byId("sliders").append(row);
    return () => set(start[name]);
  });

  byId("reset").onclick = () => {
    resets.forEach((reset) => reset());
    onChange();
  };
  return values;
}
