// The circuit diagram: shows one sheet at a time, colours its lines by pressure, and moves its spools.
import { add, draw, short } from "flatmech/plots";

/**
 * @typedef {object} Diagram
 * @property {{ size: [number, number], content: string }[]} sheets The whole circuit first.
 * @property {string} style
 * @property {number} pressures How many of the readings are pressures, in pascals. The rest are shares of a travel.
 */

const BAR = 1e5;
/** From no pressure to the highest. */
const INKS = [
  [37, 99, 176],
  [24, 158, 148],
  [224, 168, 20],
  [214, 48, 38],
];
/** Text that is scaled down further cannot be read. */
const LEAST_SCALE = 0.6;

/** @param {number} share */
function ink(share) {
  const place = Math.min(Math.max(share || 0, 0), 1) * (INKS.length - 1);
  const below = Math.min(Math.floor(place), INKS.length - 2);
  return `rgb(${INKS[below].map((part, k) => Math.round(part + (place - below) * (INKS[below + 1][k] - part)))})`;
}

export class Circuit {
  #diagram;
  #paper;
  #top;
  #remark;
  /** @type {ArrayLike<number>} */
  #readings = [];
  /** The pressure at the end of the colours. It only rises. */
  #highest = 10 * BAR;

  /**
   * @param {HTMLElement} container
   * @param {Diagram} diagram
   */
  constructor(container, diagram) {
    this.#diagram = diagram;
    container.replaceChildren();
    add(container, "style", diagram.style);
    const legend = add(container, "p", "0", "legend");
    add(legend, "span", "", "ramp").style.background = `linear-gradient(90deg, ${INKS.map((it) => `rgb(${it})`)})`;
    this.#top = add(legend, "span");
    this.#remark = add(legend, "span", "", "remark");
    const zoom = Object.assign(document.createElement("input"), { type: "checkbox" });
    add(legend, "label", " Full size").prepend(zoom);
    this.#paper = add(container, "div", "", "paper");
    zoom.addEventListener("change", () => this.#paper.classList.toggle("full", zoom.checked));
    this.#paper.addEventListener("click", (event) => {
      const link = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
      event.preventDefault();
      if (link) this.#open(Number(link.replace("#sheet-", "")));
    });
    this.#open(0);
  }

  /**
   * Widens the colours to take in these readings.
   * @param {ArrayLike<number>} readings
   */
  allow(readings) {
    for (let k = 0; k < this.#diagram.pressures; k++) {
      if (!(readings[k] > this.#highest && Number.isFinite(readings[k]))) continue;
      const grain = 10 ** Math.floor(Math.log10(readings[k])) / 2;
      this.#highest = grain * Math.ceil(readings[k] / grain);
    }
  }

  /** @param {ArrayLike<number>} readings */
  show(readings, remark = "") {
    this.#readings = readings;
    this.allow(readings);
    [this.#top.textContent, this.#remark.textContent] = [`${short(this.#highest / BAR)} bar absolute`, remark];
    for (const [line, pressure] of this.#marked("volume")) line.style.color = ink(pressure / this.#highest);
    for (const [text, pressure] of this.#marked("pressure"))
      text.textContent = ` ${(pressure / BAR).toFixed(Math.abs(pressure) < 9.95 * BAR ? 1 : 0)} bar`;
    for (const [piece, share] of this.#marked("reading")) {
      const shift = (piece.dataset.shift ?? "").split(" ").map((whole) => Number(whole) * (share || 0));
      piece.setAttribute("transform", `translate(${shift})`);
    }
  }

  /**
   * The sheet's elements that name a reading in this attribute, each with that reading.
   * @param {string} name
   * @returns {[SVGElement, number][]}
   */
  #marked(name) {
    const elements = /** @type {NodeListOf<SVGElement>} */ (this.#paper.querySelectorAll(`[data-${name}]`));
    return Array.from(elements, (element) => [element, this.#readings[Number(element.dataset[name])]]);
  }

  /** @param {number} sheet */
  #open(sheet) {
    const { size, content } = this.#diagram.sheets[sheet];
    const style = `--width: ${size[0]}px; min-width: ${LEAST_SCALE * size[0]}px`;
    this.#paper.replaceChildren();
    // The sheet is flatmech's own drawing, and of the model it holds only names, which cannot be markup.
    draw(this.#paper, "svg", { class: "circuit", viewBox: `0 0 ${size.join(" ")}`, style }).innerHTML = content;
    if (this.#readings.length > 0) this.show(this.#readings, this.#remark.textContent);
  }
}
