// The page of a road. While a slider moves, the top view is the flat one; at rest, the chosen model's.

import { ask, byId, counted, decoded, introduce, oneAtATime, savesOnClick, sleep } from "./page.js";
import { rulers } from "./rulers.js";
import { sliders } from "./sliders.js";
import { percent, shape } from "./svg.js";

const REST_MS = 250;
const POLL_MS = 500;

const road = await ask("describe");
const { grid, size } = road;
const time = byId("time");
introduce(road);

let timeline;
let restTimer = null; // set while the camera is being changed
let playback = null;

const camera = sliders(road, cameraChanged);
const measure = rulers({ source: size, top: [grid.columns, grid.rows] }, camera);

// Each action fills the panel of its name.
async function fill(panel, values) {
  const refusal = byId(panel).querySelector(".refusal");
  try {
    const reply = await ask(panel, { at: time.valueAsNumber, camera, ...values });
    byId(panel).querySelector("img").src = await decoded(reply.url);
    refusal.hidden = true;
    return reply;
  } catch (error) {
    Object.assign(refusal, { textContent: error.message, hidden: false });
    return null;
  }
}

async function fillSource() {
  const reply = await fill("source", { grid: byId("grid").checked });
  if (!reply) return;
  byId("now").textContent = reply.label;
  byId("source-facts").textContent = `${size.join("×")}, ${reply.fov_deg.toFixed(1)}° wide`;
}

async function fillTop() {
  const model = restTimer ? "flat" : byId("model").value;
  const reply = await fill("top", { model, mark: byId("mark").checked });
  const vehicles = reply?.vehicles ? `, ${counted(reply.vehicles, "vehicle")}` : "";
  byId("top-facts").textContent = reply ? model + vehicles : "";
}

const drawSource = oneAtATime(fillSource);
const drawTop = oneAtATime(fillTop);
const drawBoth = () => Promise.all([drawSource(), drawTop()]);

function cameraChanged() {
  clearTimeout(restTimer);
  restTimer = setTimeout(() => {
    restTimer = null;
    drawTop();
  }, REST_MS);
  drawBoth();
  measure();
}

function drawRanges() {
  const depth = grid.rows * grid.resolution_m;
  const decade = 10 ** Math.floor(Math.log10(depth / 8));
  const step = [1, 2, 5, 10].map((times) => times * decade).find((each) => depth / each <= 8);
  for (let n = Math.floor(grid.near_m / step) + 1; n * step < grid.far_m - depth / 40; n++) {
    const y = percent((grid.far_m - n * step) / depth);
    const label = shape("text", { x: 6, y, dy: -4 }, `${Number((n * step).toPrecision(6))} m`);
    byId("ranges").append(shape("line", { x1: 0, x2: "100%", y1: y, y2: y }), label);
  }
}

// A clip is read in the background, and its slider grows meanwhile.
async function followTimeline() {
  do {
    if (timeline) await sleep(POLL_MS);
    timeline = await ask("timeline");
    Object.assign(time, { step: timeline.step, max: timeline.end + timeline.step / 2 });
    byId("timeline").hidden = !timeline.end;
  } while (timeline.growing);
  if (timeline.fault) notify(timeline.fault);
}

function notify(text) {
  byId("notice").append(`${text} `);
  byId("notice").hidden = false;
}

// In real time, leaving out the frames that the model is too slow for.
async function play() {
  const atEnd = () => time.valueAsNumber > timeline.end - timeline.step / 2;
  const mine = (playback = { from: atEnd() ? 0 : time.valueAsNumber, since: performance.now() });
  byId("play").textContent = "Pause";
  while (playback === mine) {
    time.value = mine.from + (timeline.speed * (performance.now() - mine.since)) / 1000;
    await Promise.all([drawBoth(), sleep((1000 * timeline.step) / timeline.speed)]);
    if (playback === mine && atEnd() && !timeline.growing) pause();
  }
}

function pause() {
  playback = null;
  byId("play").textContent = "Play";
}

byId("play").onclick = () => (playback ? pause() : play());
time.oninput = () => {
  pause();
  drawBoth();
};
byId("grid").onchange = () => {
  byId("ranges").toggleAttribute("hidden", !byId("grid").checked);
  drawSource();
};
byId("model").onchange = byId("mark").onchange = drawTop;
savesOnClick(byId("save-camera"), "save_camera", () => ({ camera }), "Use it with --camera camera.yaml");

byId("pair").style.setProperty("--source", size[0] / size[1]);
byId("pair").style.setProperty("--top", grid.columns / grid.rows);
if (road.notice) notify(road.notice);
drawRanges();
drawBoth();
measure();
followTimeline();
