// The capture from outside: its cameras, the viewpoint, the path, and the last view's points.

import { clamp, onDrag, onWheel } from "./page.js";
import { cross, length, minus, plus, scaled, swung, toCamera, toWorld, unit } from "./poses.js";

const FOCAL = 1.5; // in heights of the canvas
const PICK_PX = 16;
const FLOOR_LINES = 6;

export class CameraMap {
  cloud = null;
  #eye;
  #centre;
  #radius;
  #framed;
  #drawDue = false;

  // `state()` gives the viewpoint's pose and lens, the views in use, the path and its stops.
  constructor(canvas, { views, up, state, onPick }) {
    Object.assign(this, { canvas, views, up, state, pen: canvas.getContext("2d", { willReadFrequently: true }) });
    const style = getComputedStyle(canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    onDrag(canvas, {
      move: (dx, dy) => this.#look(swung(this.#eye, this.#centre, up, dx * 0.008, -dy * 0.008)),
      click: (event) => this.#under(event) >= 0 && onPick(this.#under(event)),
    });
    onWheel(canvas, (amount) => {
      const away = clamp(length(minus(this.#eye[3], this.#centre)) * Math.exp(amount), this.#radius / 9, this.#radius * 30);
      this.#look([...this.#eye.slice(0, 3), plus(this.#centre, this.#eye[2], -away)]);
    });
    canvas.addEventListener("pointermove", (event) => {
      canvas.title = views[this.#under(event)]?.name ?? "";
      canvas.style.cursor = canvas.title ? "pointer" : "";
    });
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  // Fit in the cameras and what they look at, from above and behind the first.
  frame(distance) {
    const places = this.views.flatMap(({ pose }) => [pose[3], toWorld(pose, [0, 0, distance])]);
    this.#centre = scaled(places.reduce((sum, place) => plus(sum, place)), 1 / places.length);
    this.#radius = Math.max(...places.map((place) => length(minus(place, this.#centre))));
    const ahead = unit(cross(this.up, this.views[0].pose[0]));
    const level = [cross(ahead, this.up), scaled(this.up, -1), ahead, plus(this.#centre, ahead, -3.5 * this.#radius)];
    this.#framed = [...level.slice(0, 3), this.#centre];
    this.#look(swung(level, this.#centre, this.up, -0.3, -0.55));
  }

  redraw() {
    if (this.#drawDue) return;
    this.#drawDue = true;
    requestAnimationFrame(() => {
      this.#drawDue = false;
      this.#draw();
    });
  }

  #look(eye) {
    this.#eye = eye;
    this.redraw();
  }

  #project(point) {
    const [x, y, z] = toCamera(this.#eye, point);
    const { width, height } = this.canvas;
    return z > this.#radius / 100 ? [width / 2 + (FOCAL * height * x) / z, height / 2 + (FOCAL * height * y) / z] : null;
  }

  #under({ offsetX, offsetY }) {
    const gaps = this.views.map(({ pose }) => {
      const pixel = this.#project(pose[3]);
      return pixel ? length(minus(scaled(pixel, 1 / devicePixelRatio), [offsetX, offsetY])) : Infinity;
    });
    return Math.min(...gaps) < PICK_PX ? gaps.indexOf(Math.min(...gaps)) : -1;
  }

  #draw() {
    const { canvas } = this;
    const { pose, lens, using, path, stops } = this.state();
    [canvas.width, canvas.height] = scaled([canvas.clientWidth, canvas.clientHeight], devicePixelRatio);
    this.#drawFloor();
    this.#drawCloud();
    const size = this.#radius * clamp(0.6 / Math.sqrt(this.views.length), 0.05, 0.16);
    this.views.forEach((view, n) => this.#drawCamera(view.pose, view.lens, size, using.has(n) ? "camera" : "line", 1));
    this.#stroke(path.map((each) => each[3]), "good", 1.5);
    stops.forEach((stop) => this.#drawCamera(stop, lens, size, "good", 1.5));
    this.#drawCamera(pose, lens, this.#radius * 0.26, "accent", 2);
  }

  #drawFloor() {
    const onFloor = (across, along) => toWorld(this.#framed, scaled([across, 0.35, along], this.#radius));
    for (let line = -FLOOR_LINES; line <= FLOOR_LINES; line++) {
      const at = (1.2 * line) / FLOOR_LINES;
      this.#stroke([onFloor(at, -1.2), onFloor(at, 1.2)], "panel", 1.5);
      this.#stroke([onFloor(-1.2, at), onFloor(1.2, at)], "panel", 1.5);
    }
  }

  // Straight into pixels, as thousands of fillRect calls would slow flying down.
  #drawCloud() {
    const { width, height } = this.canvas;
    if (!this.cloud || !width || !height) return;
    const image = this.pen.getImageData(0, 0, width, height);
    const side = Math.round(2 * devicePixelRatio);
    this.cloud.points.forEach((point, n) => {
      const [x, y] = (this.#project(point) ?? [-1, -1]).map(Math.round);
      if (x < 0 || y < 0 || x + side > width || y + side > height) return;
      const colour = [...this.cloud.colours[n], 255];
      for (let row = y; row < y + side; row++) {
        for (let column = x; column < x + side; column++) image.data.set(colour, 4 * (row * width + column));
      }
    });
    this.pen.putImageData(image, 0, 0);
  }

  #drawCamera(pose, lens, size, colour, thickness) {
    const corner = (x, y) => toWorld(pose, scaled(unit([(x * lens.width) / 2, (y * lens.height) / 2, lens.focal]), size));
    const [a, b, c, d] = [corner(-1, -1), corner(1, -1), corner(1, 1), corner(-1, 1)];
    this.#stroke([a, b, c, d, a, pose[3], b, c, pose[3], d], colour, thickness);
  }

  #stroke(points, colour, thickness) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: this.colour(colour), lineWidth: thickness * devicePixelRatio, lineJoin: "round" });
    pen.beginPath();
    let joined = false;
    for (const pixel of points.map((point) => this.#project(point))) {
      if (pixel) pen[joined ? "lineTo" : "moveTo"](...pixel);
      joined = Boolean(pixel);
    }
    pen.stroke();
  }
}
