// The region that a point sweeps as a study walks its grid.
import { unpacked } from "flatmech/plots";
import { BufferAttribute, BufferGeometry, DoubleSide, Mesh, MeshLambertMaterial } from "flatmech/three";

/**
 * @typedef {object} Envelope
 * @property {number[]} shape How many values each `over` has.
 * @property {string} points Floats: three for each point of the grid, which are NaN out of reach.
 */

const COLOR = 0xb5d2f0;

/**
 * Each face of each cell of the grid, painted flat behind the machine. Together they cover just what the point can reach.
 * @param {Envelope} envelope
 */
export function region({ shape, points }) {
  const places = new Float32Array(unpacked(points));
  const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((product, count) => product * count, 1));
  const isReached = (/** @type {number} */ point) => !Number.isNaN(places[3 * point]);
  /** @type {number[]} */
  const corners = [];
  const isPath = shape.filter((count) => count > 1).length === 1;
  for (let point = 0; point < places.length / 3; point++) {
    const steps = strides.filter((stride, axis) => (Math.floor(point / stride) % shape[axis]) + 1 < shape[axis]);
    const faces = isPath
      ? steps.map((step) => [point, point + step, point + step])
      : steps.flatMap((a, k) => steps.slice(k + 1).map((b) => [point, point + a, point + a + b, point + b]));
    for (const [a, b, c, d] of faces.map((face) => face.filter(isReached))) {
      if (c !== undefined) corners.push(a, b, c);
      if (d !== undefined) corners.push(a, c, d);
    }
  }
  const finite = places.map((value) => value || 0);
  const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(finite, 3)).setIndex(corners);
  const paint = { color: 0, emissive: isPath ? 0x2563b0 : COLOR, wireframe: isPath, flatShading: true };
  const mesh = new Mesh(geometry, new MeshLambertMaterial({ ...paint, side: DoubleSide, depthWrite: false }));
  mesh.renderOrder = -1;
  return mesh;
}
