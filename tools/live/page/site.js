// Draws a scene's soil, with its particles and bins, under an open sky. Up is y.
import { DARK, solid } from "flatmech/solids";
import {
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  Color,
  Fog,
  IcosahedronGeometry,
  InstancedMesh,
  Matrix4,
  Mesh,
  MeshLambertMaterial,
} from "flatmech/three";

/**
 * @typedef {import("flatmech/solids").Triple} Triple
 * @typedef {object} Plan
 * @property {[number, number]} corner
 * @property {number} spacing
 * @property {number} columns
 * @property {number} rows
 * @property {number} grain A particle's diameter.
 * @property {number} most How many particles there can be.
 * @property {{ floor: Triple, size: Triple }[]} bins
 * @typedef {import("flatmech/view").View["stage"]} Stage
 */

const [SAND, DAMP, GRASS, HAZE, BIN] = [0xd6bc8a, 0x8f7049, 0x86a05f, 0xc4dbf0, 0x3b76c4];
/** How far the land reaches, and how far from the camera's target the sun casts shadows, in metres. */
const [HORIZON, SHADOWS] = [400, 14];
const WALL = 0.06;

/** A number from 0 to 1 that seems random, but is the same each time. */
const speckle = (/** @type {number} */ index) => Math.abs(Math.sin(index * 12.9898) * 43758.5453) % 1;

/**
 * @param {Triple} size
 * @param {Triple} center
 * @param {number} color
 */
function block(size, center, color) {
  const mesh = solid(new BoxGeometry(...size), color);
  mesh.position.set(...center);
  return mesh;
}

/** @param {Plan["bins"][0]} bin */
function walls({ floor: [x, y, z], size: [length, height, width] }) {
  const parts = [block([length, WALL, width], [x, y + 0.01 - WALL / 2, z], DARK)];
  for (const side of [-0.5, 0.5]) {
    parts.push(
      block([WALL, height, width + 2 * WALL], [x + side * (length + WALL), y + height / 2, z], BIN),
      block([length, height, WALL], [x, y + height / 2, z + side * (width + WALL)], BIN),
    );
    for (const end of [-0.5, 0.5]) {
      const top = y + height + WALL;
      parts.push(
        block([3 * WALL, top, 3 * WALL], [x + side * (length + WALL), top / 2, z + end * (width + WALL)], DARK),
      );
    }
  }
  return parts;
}

/** @param {Plan} plan */
function field({ corner, spacing, columns, rows }) {
  const geometry = new BufferGeometry();
  for (const name of ["position", "normal", "color"])
    geometry.setAttribute(name, new BufferAttribute(new Float32Array(3 * columns * rows), 3));
  for (let index = 0; index < columns * rows; index++) {
    const [column, row] = [index % columns, Math.floor(index / columns)];
    geometry.attributes.position.setXYZ(index, corner[0] + column * spacing, 0, corner[1] + row * spacing);
  }
  return new Mesh(geometry, new MeshLambertMaterial({ vertexColors: true }));
}

/**
 * The corners of the field's triangles, through every so many of its points and those at its edges.
 * @param {Plan} plan
 * @param {number} stride
 */
function triangles({ columns, rows }, stride) {
  const corners = [];
  for (let row = 0; row < rows - 1; row += stride) {
    for (let column = 0; column < columns - 1; column += stride) {
      const [near, far] = [row, Math.min(row + stride, rows - 1)].map((it) => it * columns);
      const right = Math.min(column + stride, columns - 1);
      corners.push(far + right, near + right, far + column, far + column, near + right, near + column);
    }
  }
  return corners;
}

/**
 * Four sheets round the field, which leave it room to be dug.
 * @param {Plan} plan
 */
function meadow({ corner, spacing, columns, rows }) {
  const [length, width] = [(columns - 1) * spacing, (rows - 1) * spacing];
  const [x, z] = [corner[0] + length / 2, corner[1] + width / 2];
  return [-0.5, 0.5].flatMap((side) => [
    block([HORIZON, 0.001, 2 * HORIZON], [x + side * (length + HORIZON - spacing), -0.005, z], GRASS),
    block([2 * HORIZON, 0.001, HORIZON], [x, -0.005, z + side * (width + HORIZON - spacing)], GRASS),
  ]);
}

export class Site {
  #stage;
  #plan;
  #field;
  #grains;
  #fills;
  #stride = 0;

  /**
   * @param {Stage} stage
   * @param {Plan} plan
   */
  constructor(stage, plan) {
    const { scene, camera, renderer, floor, sun } = stage;
    this.#stage = stage;
    this.#plan = plan;
    this.#field = field(plan);
    this.#fills = plan.bins.map(({ floor, size }) => block([size[0], 1, size[2]], floor, SAND));
    const grain = new IcosahedronGeometry(0.58 * plan.grain);
    this.#grains = new InstancedMesh(
      grain,
      new MeshLambertMaterial({ color: new Color(SAND).lerp(new Color(DAMP), 0.4) }),
      plan.most,
    );
    this.#grains.frustumCulled = this.#field.frustumCulled = false;
    scene.remove(floor).add(this.#grains, ...this.#fills, ...plan.bins.flatMap(walls), sun.target);
    scene.traverse((object) => (object.castShadow = object instanceof Mesh));
    for (const ground of [this.#field, ...meadow(plan)]) scene.add(Object.assign(ground, { receiveShadow: true }));
    this.level();

    scene.fog = new Fog(HAZE, HORIZON / 10, HORIZON / 2);
    Object.assign(camera, { near: 0.5, far: HORIZON, fov: 40 }).updateProjectionMatrix();
    renderer.shadowMap.enabled = true;
    sun.intensity = 2.1;
    sun.shadow.mapSize.set(2048, 2048);
    Object.assign(sun.shadow.camera, { left: -SHADOWS, right: SHADOWS, top: SHADOWS, bottom: -SHADOWS });
  }

  /** The first message of a drive tells how its soil differs from level ground. */
  level() {
    const count = this.#plan.columns * this.#plan.rows;
    this.#reshape(Float32Array.from({ length: 3 * count }, (_, k) => (k % 3 === 0 ? k / 3 : 0)));
  }

  /** @param {ArrayBuffer} message As `site.rs` writes it. */
  take(message) {
    const numbers = new Float32Array(message);
    const levels = 1 + 3 * numbers[0];
    this.#reshape(numbers.subarray(1, levels));
    this.#fills.forEach((fill, k) => {
      const [floor, level] = [this.#plan.bins[k].floor[1], numbers[levels + k]];
      [fill.visible, fill.scale.y, fill.position.y] = [level > floor + 0.01, level - floor, (level + floor) / 2];
    });
    const [centres, place] = [numbers.subarray(levels + this.#fills.length), new Matrix4()];
    this.#grains.count = centres.length / 3;
    for (let k = 0; k < this.#grains.count; k++)
      this.#grains.setMatrixAt(k, place.setPosition(centres[3 * k], centres[3 * k + 1], centres[3 * k + 2]));
    this.#grains.instanceMatrix.needsUpdate = true;
  }

  /** @param {import("live/detail").Detail} detail That of the next drawing. */
  prepare({ shadows, stride }) {
    if (stride !== this.#stride) this.#field.geometry.setIndex(triangles(this.#plan, stride));
    this.#stride = stride;
    const { sun, target } = this.#stage;
    sun.castShadow = shadows;
    sun.target.position.copy(target).round();
    sun.position.set(18, 30, 20).add(sun.target.position);
  }

  /** @param {Float32Array} changes An index, a height and a sinkage for each point. */
  #reshape(changes) {
    if (changes.length === 0) return;
    const [{ position, normal, color }, { columns, spacing }] = [this.#field.geometry.attributes, this.#plan];
    const [sand, damp, tint] = [new Color(SAND), new Color(DAMP), new Color()];
    for (let k = 0; k < changes.length; k += 3) {
      const [index, height, sinkage] = [changes[k], changes[k + 1], changes[k + 2]];
      position.setY(index, height);
      // Ruts and holes are darker, and heaps a little, so that each shows in any light.
      tint.lerpColors(
        sand,
        damp,
        Math.min(0.12 * speckle(index) + 14 * sinkage + (height < 0 ? -height : Math.min(3 * height, 0.3)), 0.9),
      );
      color.setXYZ(index, tint.r, tint.g, tint.b);
    }
    const heightAt = (/** @type {number} */ index) => position.getY(Math.min(Math.max(index, 0), position.count - 1));
    for (let k = 0; k < changes.length; k += 3) {
      for (const offset of [0, -1, 1, -columns, columns]) {
        const at = changes[k] + offset;
        const [x, z] = [heightAt(at - 1) - heightAt(at + 1), heightAt(at - columns) - heightAt(at + columns)];
        const length = Math.hypot(x, 2 * spacing, z);
        if (at >= 0 && at < position.count) normal.setXYZ(at, x / length, (2 * spacing) / length, z / length);
      }
    }
    position.needsUpdate = normal.needsUpdate = color.needsUpdate = true;
  }
}
