// Keeps the 3D view quick enough to drive by, on a computer that has no graphics card.

/**
 * @typedef {object} Detail
 * @property {boolean} shadows
 * @property {boolean} antialias
 * @property {number} resolution A share of the screen's.
 * @property {number} stride The soil is drawn through every so many of its points.
 */

/** @type {Detail[]} */
const DETAILS = [
  { shadows: true, antialias: true, resolution: 1, stride: 1 },
  { shadows: false, antialias: false, resolution: 1, stride: 2 },
  { shadows: false, antialias: false, resolution: 0.6, stride: 3 },
  { shadows: false, antialias: false, resolution: 0.4, stride: 5 },
];
/** In milliseconds: the time of a drawing that is too slow, and the longest pause after one. */
const [SLOW, LONGEST_REST] = [50, 200];
/** This many slow drawings in a row lower the detail. One alone may have waited for its shaders, or for a hidden page. */
const PATIENCE = 3;

export class Pacer {
  #level = 0;
  #slowRun = 0;
  #isDue = false;
  #isBusy = false;
  #draw;

  /** @param {(detail: Detail) => void} draw */
  constructor(draw) {
    this.#draw = draw;
  }

  get isLowered() {
    return this.#level > 0;
  }

  /** Draws as soon as the last drawing is on the screen. */
  request() {
    this.#isDue = true;
    if (this.#isBusy) return;
    this.#isBusy = true;
    requestAnimationFrame(() => this.#drawIfDue());
  }

  #drawIfDue() {
    [this.#isBusy, this.#isDue] = [this.#isDue, false];
    if (!this.#isBusy) return;
    const begun = performance.now();
    requestAnimationFrame(() => this.#judge(performance.now() - begun));
    this.#draw(DETAILS[this.#level]);
  }

  /** @param {number} taken From the start of a drawing until the browser was ready for another. */
  #judge(taken) {
    this.#slowRun = taken > SLOW ? this.#slowRun + 1 : 0;
    if (this.#slowRun >= PATIENCE && this.#level < DETAILS.length - 1) {
      [this.#level, this.#slowRun, this.#isDue] = [this.#level + 1, 0, true];
    }
    // After a slow drawing, the keys and the simulation get their turn.
    if (taken > SLOW)
      setTimeout(() => requestAnimationFrame(() => this.#drawIfDue()), Math.min(taken / 4, LONGEST_REST));
    else this.#drawIfDue();
  }
}
