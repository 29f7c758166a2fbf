// The viewpoint, and the mouse, keys and animations that move it.

import { onDrag, oneAtATime, onWheel } from "./page.js";
import { between, plus, scaled, swung, toWorld } from "./poses.js";

const ORBIT_PER_PX = 0.003;
const DISTANCES_A_SECOND = 0.35;
const TURN_A_SECOND = 0.6;
const GLIDE_S = 0.45;
// By place on the keyboard, so that other layouts get the same cluster.
const MOVES = { KeyW: [0, 0, 1], KeyS: [0, 0, -1], KeyA: [-1, 0, 0], KeyD: [1, 0, 0], KeyQ: [0, 1, 0], KeyE: [0, -1, 0] };
const LOOKS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Pilot {
  #held = new Set();
  #animation = null;

  // `distance` is to the point that dragging orbits, and sets the pace of every move.
  constructor(stage, { pose, up, distance, focalPx, onMove }) {
    Object.assign(this, { pose, up, distance, onMove });
    onDrag(stage, {
      press: () => document.activeElement.blur(), // gives the keys back to flying
      move: (dx, dy, event) => {
        const pivot = toWorld(this.pose, [0, 0, this.distance]);
        if (event.shiftKey || event.buttons > 1) this.#shift(scaled([dx, dy, 0], -1 / focalPx()));
        else this.#steer(swung(this.pose, pivot, up, dx * ORBIT_PER_PX, -dy * ORBIT_PER_PX));
      },
    });
    onWheel(stage, (amount) => {
      this.#shift([0, 0, 1 - Math.exp(amount)]);
      this.distance *= Math.exp(amount);
    });
    stage.oncontextmenu = (event) => event.preventDefault();
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    addEventListener("blur", () => this.#held.clear());
  }

  glideTo(target) {
    const start = this.pose;
    const eased = (share) => between(start, target, share * (2 - share), this.distance);
    return this.animate(GLIDE_S, (share) => (share < 1 ? eased(share) : target));
  }

  // Resolves at its end, or as soon as anything else moves the viewpoint.
  async animate(seconds, poseAt) {
    const mine = (this.#animation = { start: performance.now() });
    for (let share = 0; share < 1; ) {
      await new Promise(requestAnimationFrame);
      if (this.#animation !== mine) return;
      share = Math.min((performance.now() - mine.start) / 1000 / seconds, 1);
      this.pose = poseAt(share);
      this.onMove();
    }
  }

  stop() {
    this.#animation = null;
  }

  #steer(pose) {
    this.stop();
    this.pose = pose;
    this.onMove();
  }

  #shift(distances) {
    this.#steer([...this.pose.slice(0, 3), toWorld(this.pose, scaled(distances, this.distance))]);
  }

  #press(event) {
    if (!(event.code in MOVES || event.code in LOOKS) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.code in LOOKS && event.target.matches("select, [type=radio]")) return;
    event.preventDefault();
    this.#held.add(event.code);
    this.#fly();
  }

  #fly = oneAtATime(async () => {
    for (let seconds = 1 / 60; this.#held.size; ) {
      const sum = (table, zero) => [...this.#held].reduce((total, key) => plus(total, table[key] ?? zero), zero);
      this.pose = swung(this.pose, this.pose[3], this.up, ...scaled(sum(LOOKS, [0, 0]), TURN_A_SECOND * seconds));
      this.#shift(scaled(sum(MOVES, [0, 0, 0]), DISTANCES_A_SECOND * seconds));
      const before = performance.now();
      await new Promise(requestAnimationFrame);
      seconds = Math.min((performance.now() - before) / 1000, 0.1);
    }
  });
}
