// The 3D view. It knows a scene and poses, and nothing of where they come from.
import {
  Box3,
  CylinderGeometry,
  DirectionalLight,
  GridHelper,
  HemisphereLight,
  OrbitControls,
  PerspectiveCamera,
  Quaternion,
  Scene,
  Vector3,
  WebGLRenderer,
} from "flatmech/three";
import { ALONG, DARK, STEEL, carriers, solid, span } from "flatmech/solids";
import { ground } from "flatmech/terrain";

/**
 * @typedef {import("flatmech/solids").Scenery} Scenery
 * @typedef {import("flatmech/solids").Place} Place
 * @typedef {ArrayLike<number>} Poses For each body: x, y and z, then a quaternion with its scalar last.
 */

export const POSE_LENGTH = 7;
const FIELD_OF_VIEW = 30;
/** A machine stands on a plane if its lowest point is within this share of its size from it. */
const STANDING = 0.05;

/**
 * Flat ground: the terrain's plane, or else a level one.
 * @param {Box3} bounds
 * @param {Box3} atStart
 * @param {Vector3} up
 * @param {Scenery["terrain"]} terrain
 */
function grid(bounds, atStart, up, terrain) {
  const [centre, size] = [bounds.getCenter(new Vector3()), bounds.getSize(new Vector3()).length()];
  const cell = 10 ** Math.floor(Math.log10(size / 4));
  const cells = 2 * Math.ceil((0.6 * size) / cell);
  const floor = new GridHelper(cells * cell, cells, 0xc9cfd8, 0xc9cfd8);
  // A machine that starts out standing on the ground's plane keeps it for a floor, however deep it then digs.
  const lowest = (/** @type {Box3} */ { min, max }) =>
    up.toArray().reduce((sum, part, k) => sum + part * (part > 0 ? min : max).getComponent(k), 0);
  const stands = Math.abs(lowest(atStart)) < STANDING * atStart.getSize(new Vector3()).length();
  const normal = terrain ? new Vector3(...terrain.axes[2]) : up;
  const level = terrain ? normal.dot(new Vector3(...terrain.origin)) : stands ? 0 : lowest(bounds);
  floor.quaternion.setFromUnitVectors(ALONG, normal);
  floor.position.copy(centre).addScaledVector(normal, level - centre.dot(normal));
  return floor;
}

export class View {
  #scene = new Scene();
  #camera = new PerspectiveCamera(FIELD_OF_VIEW);
  #renderer = new WebGLRenderer({ antialias: true, alpha: true });
  #carriers;
  /** @type {{ mesh: import("three").Mesh, ends: Place[], longest: number }[]} */
  #rods = [];
  #fittings;
  #quality = { resolution: 1, antialias: true };
  #container;

  /**
   * @param {HTMLElement} container
   * @param {Scenery} scenery
   * @param {Poses[]} samples Poses that the camera should take in, the start first.
   */
  constructor(container, scenery, samples) {
    this.#container = container;
    const lengths = scenery.bodies.map(({ points, size }) => Math.max(span(points), ...(size ?? [])));
    const reach = Math.max(...lengths, ...scenery.joints.map(({ ends }) => Math.hypot(...ends[1].origin))) || 1;
    const radius = reach / 45;
    this.#carriers = carriers(scenery, radius);
    this.#scene.add(this.#carriers.ground, ...this.#carriers.groups);
    this.#pose(samples[0]);
    this.#addRods(scenery, radius);

    const bounds = new Box3();
    for (const poses of samples) {
      this.#pose(poses);
      bounds.expandByObject(this.#scene, true);
    }
    this.#pose(samples[0]);
    container.append(this.#renderer.domElement);
    const atStart = new Box3().setFromObject(this.#scene, true);
    this.#fittings = this.#frame(container, bounds, atStart, scenery);
  }

  /**
   * Draws the bodies at `poses`, or `share` of the way from there to `next`.
   * @param {Poses} poses
   * @param {Poses} next
   */
  show(poses, next = poses, share = 0) {
    this.#pose(poses, next, share);
    this.#draw();
  }

  /**
   * Fewer pixels and jagged edges are far quicker to draw without a graphics card.
   * @param {{ resolution: number, antialias: boolean }} quality The resolution is a share of the screen's.
   */
  setQuality({ resolution, antialias }) {
    if (resolution === this.#quality.resolution && antialias === this.#quality.antialias) return;
    // A graphics context cannot change how it smooths its edges.
    if (antialias !== this.#quality.antialias) {
      const renderer = new WebGLRenderer({ antialias, alpha: true });
      this.#renderer.domElement.after(renderer.domElement);
      this.#fittings.controls.connect(renderer.domElement);
      this.#dropRenderer();
      this.#renderer = renderer;
    }
    this.#quality = { resolution, antialias };
    this.#fitCanvas();
  }

  /** For a page that adds surroundings, or moves the camera. */
  get stage() {
    const { floor, sun, controls } = this.#fittings;
    const [scene, camera, renderer, bodies] = [this.#scene, this.#camera, this.#renderer, this.#carriers.groups];
    return { scene, camera, renderer, bodies, floor, sun, target: controls.target };
  }

  /** Leaves the page, and frees the graphics context, of which a browser has few. */
  dispose() {
    this.#fittings.resizing.disconnect();
    this.#fittings.controls.dispose();
    this.#dropRenderer();
  }

  #dropRenderer() {
    this.#renderer.domElement.remove();
    this.#renderer.dispose();
    this.#renderer.forceContextLoss();
  }

  #fitCanvas() {
    const { clientWidth, clientHeight } = this.#container;
    this.#renderer.setDrawingBufferSize(clientWidth, clientHeight, this.#quality.resolution * devicePixelRatio);
  }

  #draw() {
    this.#renderer.render(this.#scene, this.#camera);
  }

  /** @param {Place} place */
  #locate(place) {
    return this.#carriers.carrier(place).localToWorld(new Vector3(...place.origin));
  }

  /**
   * @param {Poses} poses
   * @param {Poses} next
   */
  #pose(poses, next = poses, share = 0) {
    this.#carriers.groups.forEach(({ position, quaternion }, body) => {
      const at = body * POSE_LENGTH;
      position.fromArray(poses, at).lerp(new Vector3().fromArray(next, at), share);
      quaternion.fromArray(poses, at + 3).slerp(new Quaternion().fromArray(next, at + 3), share);
    });
    for (const { mesh, ends, longest } of this.#rods) {
      const [from, to] = ends.map((place) => this.#locate(place));
      const length = from.distanceTo(to);
      mesh.visible = length > 0;
      mesh.position.copy(from);
      mesh.quaternion.setFromUnitVectors(ALONG, to.sub(from).normalize());
      mesh.scale.y = Math.min(length, longest);
    }
  }

  /**
   * Rams, other lines of action, and the slides of joints.
   * @param {Scenery} scenery
   * @param {number} radius
   */
  #addRods({ lines, joints }, radius) {
    /** @type {(ends: Place[], radius: number, color: number, longest?: number) => void} */
    const add = (ends, radius, color, longest = Infinity) => {
      const mesh = solid(new CylinderGeometry(radius, radius, 1, 20).translate(0, 0.5, 0), color);
      this.#scene.add(mesh);
      this.#rods.push({ mesh, ends, longest });
    };
    for (const { ends, bore, stroke } of lines) {
      const barrel = Math.max(0.6 * (bore ?? 0), 0.6 * radius);
      add(ends, bore ? 0.5 * barrel : 0.2 * radius, bore ? STEEL : DARK);
      const length = this.#locate(ends[0]).distanceTo(this.#locate(ends[1]));
      if (bore) add(ends, barrel, DARK, Math.min(1.15 * (stroke ?? length / 2), 0.8 * length));
    }
    for (const { kind, ends } of joints) if (kind === "prismatic") add(ends, 0.5 * radius, STEEL);
  }

  /**
   * Adds the floor, the lights and a camera that sees all of `bounds` from their flattest side.
   * @param {HTMLElement} container
   * @param {Box3} bounds
   * @param {Box3} atStart
   * @param {Scenery} scenery
   */
  #frame(container, bounds, atStart, { gravity: down, terrain }) {
    const gravity = new Vector3(...down);
    const [centre, size, camera] = [bounds.getCenter(new Vector3()), bounds.getSize(new Vector3()), this.#camera];
    const up = gravity.lengthSq() > 0 ? gravity.negate().normalize() : new Vector3(0, 1, 0);
    const level = [new Vector3(0, 0, 1), new Vector3(0, -1, 0), new Vector3(1, 0, 0)].filter(
      (axis) => Math.abs(axis.dot(up)) < 0.8,
    );
    const side = level.reduce((a, b) => (Math.abs(b.dot(size)) < 0.7 * Math.abs(a.dot(size)) ? b : a));
    const eye = side.clone().addScaledVector(up, 0.28).addScaledVector(up.clone().cross(side), 0.3).normalize();

    const floor = terrain?.relief ? ground(terrain, terrain.relief) : grid(bounds, atStart, up, terrain);
    const [sky, sun] = [new HemisphereLight(0xffffff, 0x70757d, 1.7), new DirectionalLight(0xffffff, 1.6)];
    sky.position.copy(up);
    sun.position.copy(eye).add(up);
    this.#scene.add(floor, sky, sun);

    const narrowness = Math.min(1, container.clientWidth / container.clientHeight);
    const distance = (0.5 * size.length()) / Math.tan((FIELD_OF_VIEW * Math.PI) / 360) / narrowness;
    camera.up.copy(up);
    camera.position.copy(centre).addScaledVector(eye, distance);
    [camera.near, camera.far] = [distance / 300, distance * 30];
    const controls = new OrbitControls(camera, this.#renderer.domElement);
    controls.target.copy(centre);
    controls.update();
    controls.addEventListener("change", () => this.#draw());
    const resizing = new ResizeObserver(() => {
      camera.aspect = container.clientWidth / container.clientHeight;
      camera.updateProjectionMatrix();
      this.#fitCanvas();
      this.#draw();
    });
    resizing.observe(container);
    return { floor, sun, controls, resizing };
  }
}
