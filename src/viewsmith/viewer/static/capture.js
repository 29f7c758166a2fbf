// The page of a capture. A move shifts the last picture at once; a preview follows, and at rest a sharp picture.

import { gallery } from "./gallery.js";
import { CameraMap } from "./map.js";
import { ask, byId, counted, decoded, introduce, oneAtATime, savesOnClick } from "./page.js";
import { Pilot } from "./pilot.js";
import { length, minus, reprojection } from "./poses.js";

const PREVIEW_PIXELS = 60_000;
const REST_MS = 250;

const capture = await ask("describe");
const { views, up, subject } = capture;
introduce(capture);

let drawn = null; // the last view that came, with the request for it
let version = 0; // counts changes, so that a reply can tell whether it is still wanted
let restTimer;
let stops = [];
let path = { poses: [] };
let playing = false;

const lens = () => drawn?.lens ?? views[0].lens;
const focalPx = () => (lens().focal * byId("window").clientWidth) / lens().width;
const shown = () => byId("shown").querySelector(":checked").value;
const distanceFrom = (pose) => (subject ? length(minus(subject, pose[3])) : (drawn?.depth?.usual ?? capture.distance));
const request = () => ({ model: byId("model").value, pose: pilot.pose, using: [...using] });
const route = () => ({ model: byId("model").value, stops });

const using = gallery(views, { onChange: changed, onPick: visit });
const pilot = new Pilot(byId("stage"), { pose: views[0].pose, up, distance: distanceFrom(views[0].pose), focalPx, onMove: changed });
const map = new CameraMap(byId("map"), {
  views,
  up,
  state: () => ({ pose: pilot.pose, lens: lens(), using, path: path.poses, stops }),
  onPick: visit,
});

function visit(number) {
  pilot.distance = distanceFrom(views[number].pose);
  pilot.glideTo(views[number].pose);
}

function changed() {
  version++;
  clearTimeout(restTimer);
  if (drawn && byId("refusal").hidden) report("preview", "Preview");
  place();
  map.redraw();
  preview();
}

const preview = oneAtATime(async () => {
  const mine = version;
  if ((await draw(false, PREVIEW_PIXELS)) && mine === version) restTimer = setTimeout(sharpen, REST_MS);
});

async function sharpen() {
  const mine = version;
  const { clientWidth, clientHeight } = byId("window");
  report("busy", "Sharpening");
  // Another tab's preview can cut it short too.
  while (mine === version && byId("refusal").hidden) {
    if (await draw(true, Math.ceil(clientWidth * clientHeight * devicePixelRatio ** 2) || 1)) report("sharp", "Sharp");
    if (byId("quality").dataset.state !== "busy") return;
  }
}

// Returns whether a picture was shown. A late preview is still news, but a late sharp picture is not.
async function draw(sharp, pixels) {
  const [mine, asked] = [version, request()];
  try {
    if (!using.size) throw new Error("Switch on at least one context view.");
    const view = await ask("view", { ...asked, sharp, pixels });
    if (view.pictures) await decoded(view.pictures[shown()] ?? view.pictures.picture);
    if (!view.pictures || (sharp && mine !== version)) return false;
    accept({ ...view, asked }, sharp);
    return true;
  } catch (error) {
    if (!sharp || mine === version) refuse(error.message);
    return false;
  }
}

function accept(view, sharp) {
  const first = !drawn;
  drawn = view;
  if (!subject && (first || sharp)) pilot.distance = distanceFrom(pilot.pose);
  if (first) map.frame(pilot.distance);
  if (first || sharp) map.cloud = view.cloud;
  if (!sharp) report("preview", "Preview");
  byId("refusal").hidden = true;
  for (const choice of byId("shown").elements) choice.disabled = !(choice.value in view.pictures);
  if (!(shown() in view.pictures)) byId("shown").elements[0].checked = true;
  show();
  map.redraw();
}

function refuse(reason) {
  byId("reason").textContent = reason;
  byId("refusal").hidden = false;
  byId("retreat").hidden = !drawn || !using.size;
  report("refused", "No picture");
}

function report(state, text) {
  Object.assign(byId("quality"), { textContent: text }).dataset.state = state;
}

function show() {
  if (!drawn) return;
  byId("window").style.setProperty("--aspect", drawn.lens.width / drawn.lens.height);
  byId("picture").src = drawn.pictures[shown()];
  const depths = drawn.depth?.span.map((depth) => Number(depth.toPrecision(3)));
  const share = `${(100 * drawn.generated).toFixed(1)}% generated: no context view shows it`;
  [byId("legend-start").textContent, byId("legend-end").textContent] = shown() === "depth" ? depths : ["", share];
  byId("legend").dataset.shown = shown();
  place();
}

function place() {
  if (!drawn) return;
  const depth = drawn.depth?.usual ?? pilot.distance;
  const moved = drawn.asked.pose !== pilot.pose;
  byId("picture").style.transform = moved ? reprojection(drawn.asked.pose, pilot.pose, depth, focalPx()) : "";
}

async function setStops(chosen) {
  stops = chosen;
  path = { poses: [] };
  byId("stops").textContent = stops.length ? counted(stops.length, "stop") : "Automatic until you add stops";
  byId("undo-stop").disabled = !stops.length;
  byId("play").disabled = byId("save-path").disabled = stops.length === 1;
  map.redraw();
  if (stops.length > 1) await fetchPath();
}

async function fetchPath() {
  const asked = route();
  const reply = await ask("path", asked);
  if (asked.stops === stops) path = reply;
  map.redraw();
  return reply;
}

async function play() {
  if (playing) return pilot.stop();
  playing = true;
  byId("play").textContent = "Stop";
  try {
    const { poses, rate } = await fetchPath();
    await pilot.animate(poses.length / rate, (share) => poses[Math.round(share * (poses.length - 1))]);
  } finally {
    playing = false;
    byId("play").textContent = "Play";
  }
}

byId("model").onchange = () => {
  byId("model").blur(); // or flying's letters would choose other models
  changed();
};
byId("shown").onchange = show;
byId("retreat").onclick = () => {
  byId("model").value = drawn.asked.model;
  pilot.glideTo(drawn.asked.pose);
};
byId("add-stop").onclick = () => setStops([...stops, pilot.pose]);
byId("undo-stop").onclick = () => setStops(stops.slice(0, -1));
byId("play").onclick = play;
savesOnClick(byId("save-picture"), "save_picture", () => ({ ...request(), shown: shown() }));
savesOnClick(byId("save-path"), "save_path", route, "Draw it with viewsmith novel CAPTURE --at path.json -o path.mp4");
addEventListener("keydown", (event) => event.code === "KeyR" && !event.ctrlKey && !event.metaKey && visit(0));

map.frame(pilot.distance);
setStops([]);
changed();
