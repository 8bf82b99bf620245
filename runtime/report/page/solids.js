// Turns a scene's bodies, shapes and joints into meshes. A body without a shape is drawn from its own points.
import { unpacked } from "flatmech/plots";
import {
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  ConvexGeometry,
  CylinderGeometry,
  DoubleSide,
  Group,
  InstancedMesh,
  Matrix4,
  Mesh,
  MeshStandardMaterial,
  SphereGeometry,
  Vector3,
} from "flatmech/three";

/**
 * @typedef {[number, number, number]} Triple
 * @typedef {{ body: number | null, origin: Triple, axes: [Triple, Triple, Triple] }} Place
 * @typedef {{ name: string, mass: number, size: Triple | null, points: Triple[] }} Body
 * @typedef {{ place: Place, kind: string, size: Triple, color: number | null, mesh: number | null }} Shape
 * @typedef {object} Piece Of a mesh.
 * @property {string} points Floats.
 * @property {string} corners 32-bit indices.
 * @property {Triple | null} color
 * @property {string} tints A byte of each colour for each point, or nothing.
 * @property {string} placements Floats: three axes and an origin for each copy.
 * @typedef {{ kind: string, ends: [Place, Place], axis: Triple | null }} Joint
 * @typedef {{ ends: [Place, Place], bore: number | null, stroke: number | null }} Line
 * @typedef {object} Scenery
 * @property {Triple} gravity
 * @property {Body[]} bodies
 * @property {Shape[]} shapes
 * @property {Piece[][]} meshes
 * @property {Joint[]} joints
 * @property {Line[]} lines
 * @property {import("flatmech/terrain").Terrain | null} terrain
 */

const PAINTS = [0xf0b929, 0xe8822a, 0x3b76c4, 0x4a9a5b, 0xc8433a, 0x8467b5];
export const DARK = 0x3a4049;
export const STEEL = 0xc5cad1;
/** A body that is only a point is drawn as a ball of concrete, in kg/m³. */
const DENSITY = 2400;
/** The axis of three.js's cylinders. */
export const ALONG = new Vector3(0, 1, 0);

/**
 * @param {import("three").BufferGeometry} geometry
 * @param {number} color
 */
export function solid(geometry, color) {
  return new Mesh(geometry, new MeshStandardMaterial({ color, roughness: 0.6, metalness: 0.1 }));
}

/** @param {Triple[]} points */
export function span(points) {
  const vectors = points.map((point) => new Vector3(...point));
  return vectors.reduce((most, a) => vectors.reduce((most, b) => Math.max(most, a.distanceTo(b)), most), 0);
}

/**
 * @param {Body} body
 * @param {number} radius Half the thickness of a link.
 */
function outline({ mass, size, points }, radius) {
  if (size) return new BoxGeometry(...size);
  if (span(points) < radius) {
    const ball = Math.cbrt((3 * mass) / (4 * Math.PI * DENSITY));
    return new SphereGeometry(Math.min(Math.max(ball, 1.2 * radius), 5 * radius), 24, 16).translate(...points[0]);
  }
  const corners = new SphereGeometry(radius, 8, 4).getAttribute("position");
  const around = Array.from({ length: corners.count }, (_, k) => new Vector3().fromBufferAttribute(corners, k));
  return new ConvexGeometry(points.flatMap((point) => around.map((corner) => new Vector3(...point).add(corner))));
}

/** @param {Place} place */
function placement({ origin, axes }) {
  const [x, y, z] = axes.map((axis) => new Vector3(...axis));
  return new Matrix4().makeBasis(x, y, z).setPosition(...origin);
}

/**
 * A piece of a mesh file, for every shape that names the file to share.
 * @param {Piece} piece
 */
function unpackPiece({ points, corners, color, tints, placements }) {
  const geometry = new BufferGeometry()
    .setAttribute("position", new BufferAttribute(new Float32Array(unpacked(points)), 3))
    .setIndex(new BufferAttribute(new Uint32Array(unpacked(corners)), 1));
  if (tints) geometry.setAttribute("color", new BufferAttribute(new Uint8Array(unpacked(tints)), 3, true));
  const numbers = new Float32Array(unpacked(placements));
  const copies = Array.from({ length: numbers.length / 12 }, (_, copy) => {
    const [x, y, z, origin] = [0, 3, 6, 9].map((at) => new Vector3().fromArray(numbers, 12 * copy + at));
    return new Matrix4().makeBasis(x, y, z).setPosition(origin);
  });
  // Only a plain mesh is measured point by point, as the floor's height needs.
  if (copies.length === 1) return { geometry: geometry.applyMatrix4(copies[0]), color, copies: null };
  return { geometry, color, copies };
}

/**
 * A file's own colours stand unless the shape gives one.
 * @param {Shape} shape
 * @param {ReturnType<typeof unpackPiece>} piece
 * @param {number} paint
 */
function meshed({ place, size, color }, { geometry, color: own, copies }, paint) {
  const single = solid(geometry, color ?? paint);
  const vertexColors = color === null && geometry.hasAttribute("color");
  single.material.setValues({ flatShading: true, side: DoubleSide, vertexColors });
  if (color === null && own) single.material.color.fromArray(own);
  const mesh = copies ? new InstancedMesh(geometry, single.material, copies.length) : single;
  if (mesh instanceof InstancedMesh) copies?.forEach((copy, k) => mesh.setMatrixAt(k, copy));
  mesh.applyMatrix4(placement(place));
  mesh.scale.set(...size);
  return mesh;
}

/** @param {Shape} shape */
function shaped({ place, kind, size }) {
  const unit =
    kind === "box"
      ? new BoxGeometry()
      : kind === "sphere"
        ? new SphereGeometry(0.5, 24, 16)
        : new CylinderGeometry(0.5, 0.5, 1, 32).rotateX(Math.PI / 2);
  const [length, width, height] = size.map(Math.abs);
  return unit.scale(length, width, height).applyMatrix4(placement(place));
}

/**
 * @param {Joint} joint
 * @param {number} radius
 */
function pin({ kind, ends: [, place], axis }, radius) {
  const hinged = axis && (kind === "revolute" || kind === "cylindrical");
  const geometry = hinged
    ? new CylinderGeometry(0.55 * radius, 0.55 * radius, 3 * radius, 16)
    : new SphereGeometry(1.25 * radius, 16, 12);
  const mesh = solid(geometry, DARK);
  const direction = new Vector3();
  axis?.forEach((share, k) => direction.addScaledVector(new Vector3(...place.axes[k]), share));
  mesh.quaternion.setFromUnitVectors(ALONG, direction);
  mesh.position.set(...place.origin);
  return mesh;
}

/**
 * One group for each body, and one for the ground.
 * @param {Scenery} scenery
 * @param {number} radius
 */
export function carriers({ bodies, shapes, meshes, joints: allJoints, lines }, radius) {
  const [ground, groups] = [new Group(), bodies.map(() => new Group())];
  const carrier = (/** @type {Place} */ { body }) => (body === null ? ground : groups[body]);
  const paint = (/** @type {number | null} */ body) => (body === null ? STEEL : PAINTS[body % PAINTS.length]);
  const files = meshes.map((pieces) => pieces.map(unpackPiece));
  for (const shape of shapes) {
    const [group, own] = [carrier(shape.place), paint(shape.place.body)];
    if (shape.mesh === null) group.add(solid(shaped(shape), shape.color ?? own));
    else for (const piece of files[shape.mesh]) group.add(meshed(shape, piece, own));
  }
  // A shaft is only an inertia on a hinge at the ground's origin, and has no place in a machine that is drawn.
  const isShaft = (/** @type {Joint} */ { kind, ends: [{ body: base }, { body }] }) =>
    kind === "revolute" && base === null && body !== null && bodies[body].mass === 0 && span(bodies[body].points) === 0;
  const unseen = shapes.length > 0 ? allJoints.filter(isShaft) : [];
  const joints = allJoints.filter((joint) => !unseen.includes(joint));
  bodies.forEach((body, index) => {
    if (unseen.some(({ ends }) => ends[1].body === index)) return;
    if (groups[index].children.length === 0) groups[index].add(solid(outline(body, radius), paint(index)));
  });
  for (const joint of joints.filter(({ kind }) =>
    ["revolute", "cylindrical", "spherical", "universal"].includes(kind),
  )) {
    carrier(joint.ends[1]).add(pin(joint, radius));
  }
  // A body that is fixed to the ground and has shapes shows for itself what it stands on.
  const isShaped = (/** @type {Place} */ { body }) => body !== null && shapes.some(({ place }) => place.body === body);
  const needsBlock = (/** @type {Joint} */ { kind, ends }) =>
    kind === "fixed" ? !ends.some(isShaped) : kind !== "free" && kind !== "planar";
  const held = [...joints.filter(needsBlock), ...lines];
  for (const place of held.flatMap(({ ends }) => ends).filter(({ body }) => body === null)) {
    ground.add(solid(new BoxGeometry(2.6 * radius, 2.6 * radius, 2.6 * radius).translate(...place.origin), STEEL));
  }
  return { ground, groups, carrier };
}
