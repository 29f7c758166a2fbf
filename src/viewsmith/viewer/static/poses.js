// A pose is [right, down, forward, position]: the columns of world_from_camera.

export const plus = (a, b, times = 1) => a.map((value, axis) => value + times * b[axis]);
export const minus = (a, b) => plus(a, b, -1);
export const scaled = (a, times) => a.map((value) => value * times);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const length = (a) => Math.hypot(...a);
export const unit = (a) => scaled(a, 1 / length(a));

export const toWorld = ([right, down, forward, position], [x, y, z]) =>
  plus(plus(plus(position, right, x), down, y), forward, z);

export function toCamera([right, down, forward, position], point) {
  const offset = minus(point, position);
  return [dot(offset, right), dot(offset, down), dot(offset, forward)];
}

function rotated(vector, axis, angle) {
  const along = scaled(axis, dot(axis, vector));
  return plus(plus(along, minus(vector, along), Math.cos(angle)), cross(axis, vector), Math.sin(angle));
}

export function turned(pose, pivot, axis, angle) {
  const axes = pose.slice(0, 3).map((direction) => rotated(direction, axis, angle));
  return [...axes, plus(pivot, rotated(minus(pose[3], pivot), axis, angle))];
}

// Turn right about `up`, then tilt upwards, but never over the top.
export function swung(pose, pivot, up, right, upwards) {
  const level = turned(pose, pivot, up, -right);
  const tilted = turned(level, pivot, unit(level[0]), upwards);
  return dot(tilted[1], up) < Math.max(dot(level[1], up), -0.05) ? tilted : level;
}

// The pose a `share` of the way from one to another, by the shortest turn about the point `distance` ahead.
export function between(from, to, share, distance) {
  const sines = [0, 1, 2].map((n) => cross(from[n], to[n])).reduce((sum, each) => plus(sum, each));
  const angle = Math.atan2(length(sines), dot(from[0], to[0]) + dot(from[1], to[1]) + dot(from[2], to[2]) - 1);
  const axis = length(sines) > 1e-9 ? unit(sines) : from[1];
  const axes = turned(from, from[3], axis, share * angle).slice(0, 3);
  const [start, end] = [from, to].map((pose) => toWorld(pose, [0, 0, distance]));
  return [...axes, plus(plus(start, minus(end, start), share), axes[2], -distance)];
}

// The CSS transform, about its middle, that shows a picture from another pose as if it hung flat at `depth`.
export function reprojection(drawnAt, seenFrom, depth, focalPx) {
  const centre = toCamera(seenFrom, toWorld(drawnAt, [0, 0, depth]));
  const perPixel = (direction) => seenFrom.slice(0, 3).map((axis) => (dot(axis, direction) * depth) / focalPx);
  const column = ([x, y, z]) => [(focalPx * x) / depth, (focalPx * y) / depth, 0, z / depth];
  return `matrix3d(${[column(perPixel(drawnAt[0])), column(perPixel(drawnAt[1])), [0, 0, 1, 0], column(centre)]})`;
}
