// The report's 3D view, with a scene's surroundings and a camera that may follow a body.
import { add } from "flatmech/plots";
import { Quaternion, Vector3 } from "flatmech/three";
import { POSE_LENGTH, View } from "flatmech/view";
import { Pacer } from "live/detail";
import { Site } from "live/site";

/**
 * @typedef {import("flatmech/solids").Triple} Triple
 * @typedef {{ follow: number | null, eye: Triple, target: Triple }} Camera
 */

/** The view is fitted to the pose at the start, and the machine will need more room than that. */
const ROOM = 1.5;
/** How long the camera takes to swing in behind a turn, in milliseconds. */
const SWING = 900;

export class Stage {
  #container;
  /** @type {import("live/live").Setup | undefined} */
  #setup;
  /** @type {View | undefined} */
  #view;
  /** @type {Site | undefined} */
  #site;
  /** What the view was built from. A restart of the same machine keeps it, as building one is slow. */
  #built = "";
  /** @type {ArrayBuffer | undefined} The first soil of a drive comes before the poses that the view is built from. */
  #firstSoil;
  /** @type {number[]} */
  #poses = [];
  #pacer = new Pacer((detail) => this.#draw(detail));
  /** Where the camera takes the body that it follows to be, and to be heading. */
  #anchor = { place: new Vector3(), ahead: new Vector3(1, 0, 0), at: -Infinity };

  /** @param {HTMLElement} container */
  constructor(container) {
    this.#container = container;
  }

  /** @param {import("live/live").Setup} setup */
  begin(setup) {
    const from = JSON.stringify([setup.scenery, setup.camera, setup.site]);
    if (from === this.#built) return this.#site?.level();
    this.#view?.dispose();
    this.#container.replaceChildren();
    [this.#setup, this.#built, this.#view, this.#site] = [setup, from, undefined, undefined];
  }

  /** Whether it is drawn more coarsely than it could be. */
  get isLowered() {
    return this.#pacer.isLowered;
  }

  /** @param {ArrayBuffer} message Each tells only what has changed, so none may be left out. */
  takeSoil(message) {
    if (this.#site) this.#site.take(message);
    else this.#firstSoil = message;
  }

  /**
   * @param {number[]} poses
   * @param {boolean} needsDrawing
   */
  takePoses(poses, needsDrawing) {
    this.#poses = poses;
    if (this.#setup && !this.#container.hasChildNodes()) this.#build(this.#setup, poses);
    if (needsDrawing && this.#view) this.#pacer.request();
  }

  /** @param {import("live/detail").Detail} detail */
  #draw(detail) {
    if (!this.#view) return;
    const followed = this.#setup?.camera?.follow ?? null;
    if (followed !== null) this.#follow(this.#view, this.#poses.slice(followed * POSE_LENGTH));
    this.#site?.prepare(detail);
    this.#view.setQuality(detail);
    this.#view.show(this.#poses);
  }

  /**
   * @param {import("live/live").Setup} setup
   * @param {number[]} poses
   */
  #build({ scenery, camera: seat, site }, poses) {
    if (poses.length === 0) return add(this.#container, "p", "This model has no bodies to draw.");
    try {
      this.#view = new View(this.#container, JSON.parse(scenery), [poses]);
    } catch (error) {
      return add(this.#container, "p", `The 3D view needs WebGL. ${error}`);
    }
    const { camera, target } = this.#view.stage;
    camera.position.lerp(target, 1 - ROOM);
    if (seat) {
      camera.position.set(...seat.eye);
      camera.lookAt(target.set(...seat.target));
    }
    this.#anchor = { place: new Vector3(), ahead: new Vector3(1, 0, 0), at: -Infinity };
    this.#container.classList.toggle("outdoors", site !== null);
    if (site) this.#site = new Site(this.#view.stage, site);
    if (this.#firstSoil) this.#site?.take(this.#firstSoil);
  }

  /**
   * Moves the camera with a body over the ground, but not with its bumps, and keeps any orbit the operator has made.
   * @param {View} view
   * @param {number[]} pose
   */
  #follow({ stage: { camera, target } }, pose) {
    const [{ place, ahead, at }, up] = [this.#anchor, camera.up];
    const heading = new Vector3(1, 0, 0).applyQuaternion(new Quaternion().fromArray(pose, 3)).projectOnPlane(up);
    const miss = Math.atan2(ahead.clone().cross(heading).dot(up), ahead.dot(heading));
    const [now, next] = [performance.now(), new Vector3().fromArray(pose).projectOnPlane(up)];
    const turn = miss * (1 - Math.exp((at - now) / SWING));
    for (const point of [camera.position, target]) point.sub(place).applyAxisAngle(up, turn).add(next);
    camera.lookAt(target);
    this.#anchor = { place: next, ahead: ahead.applyAxisAngle(up, turn), at: now };
  }
}
