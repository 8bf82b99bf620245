// Lets the report's camera follow a body, and go back to where it began.
import { add } from "flatmech/plots";
import { Vector3 } from "flatmech/three";
import { POSE_LENGTH } from "flatmech/view";

/** @typedef {import("flatmech/view").Poses} Poses */

/**
 * Gives the function that keeps the camera on the chosen body, which is `share` of the way from `poses` to `next`.
 * @param {import("flatmech/view").View} view
 * @param {string[]} names Those of the bodies.
 * @param {HTMLElement} menu A `select`, whose first option is to follow nothing.
 * @param {HTMLElement} reset
 * @param {() => void} redraw
 * @returns {(poses: Poses, next: Poses, share: number) => void}
 */
export function steerCamera({ stage: { camera, target } }, names, menu, reset, redraw) {
  const [select, eye, centre] = [/** @type {HTMLSelectElement} */ (menu), camera.position.clone(), target.clone()];
  for (const name of names) add(select, "option", name);
  select.addEventListener("change", redraw);
  reset.addEventListener("click", () => {
    select.selectedIndex = 0;
    camera.position.copy(eye);
    camera.lookAt(target.copy(centre));
    redraw();
  });
  return (poses, next, share) => {
    if (select.selectedIndex === 0) return;
    const at = (select.selectedIndex - 1) * POSE_LENGTH;
    const place = new Vector3().fromArray(poses, at).lerp(new Vector3().fromArray(next, at), share);
    camera.position.sub(target).add(place);
    target.copy(place);
  };
}
