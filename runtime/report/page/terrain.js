// The model's own ground.
import { unpacked } from "flatmech/plots";
import { BufferAttribute, BufferGeometry, Color, Matrix4, Mesh, MeshLambertMaterial, Vector3 } from "flatmech/three";

/**
 * @typedef {import("flatmech/solids").Triple} Triple
 * @typedef {{ corner: [number, number], spacing: number, columns: number, heights: string }} Relief
 * @typedef {{ origin: Triple, axes: [Triple, Triple, Triple], relief: Relief | null }} Terrain The last axis is up.
 */

/** Squares of these, so that the eye has something to judge a slope and a speed by. */
const SHADES = [new Color(0xb9b4a4), new Color(0xa9a494)];

/**
 * @param {Terrain} terrain
 * @param {Relief} relief
 */
export function ground({ origin, axes }, { corner, spacing, columns, heights: packed }) {
  const heights = new Float32Array(unpacked(packed));
  const [points, colors] = [0, 1].map(() => new Float32Array(3 * heights.length));
  const square = 2 ** Math.max(0, Math.ceil(Math.log2(4 * spacing)));
  /** @type {number[]} */
  const corners = [];
  heights.forEach((height, k) => {
    const [column, row] = [k % columns, Math.floor(k / columns)];
    const [x, y] = [corner[0] + column * spacing, corner[1] + row * spacing];
    points.set([x, y, Number.isFinite(height) ? height : 0], 3 * k);
    SHADES[(Math.floor(x / square) + Math.floor(y / square)) & 1].toArray(colors, 3 * k);
    if (column > 0 && row > 0) corners.push(k - columns - 1, k - columns, k, k - columns - 1, k, k - 1);
  });
  const [x, y, z] = axes.map((axis) => new Vector3(...axis));
  const geometry = new BufferGeometry()
    .setAttribute("position", new BufferAttribute(points, 3))
    .setAttribute("color", new BufferAttribute(colors, 3))
    .setIndex(corners)
    .applyMatrix4(new Matrix4().makeBasis(x, y, z).setPosition(...origin));
  geometry.computeVertexNormals();
  return new Mesh(geometry, new MeshLambertMaterial({ vertexColors: true }));
}
