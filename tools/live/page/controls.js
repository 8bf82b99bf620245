// Sliders, keys and gamepads. A slider stays where it is put; a key or a stick moves its input only while held.
import { add, short } from "flatmech/plots";
import { inSi, inUnit } from "live/units";

/**
 * @typedef {object} Control
 * @property {string} label
 * @property {string} doc
 * @property {import("live/units").Unit} unit
 * @property {number} default
 * @property {[number, number]} range
 * @property {boolean} binding Whether the range may not be passed.
 * @property {string[]} less
 * @property {string[]} more
 * @property {number | null} notch
 * @property {number} ramp
 * @typedef {object} Lever
 * @property {Control} control
 * @property {HTMLInputElement} slider
 * @property {HTMLInputElement} box
 * @property {number} set Where the slider or the notches have put it.
 * @property {number} keyed How far the keys have moved it from there, from -1 to 1.
 * @property {number} pressed Which way a gamepad's button was last held.
 */

/** @type {Record<string, [code: string, sign: string]>} */
const KEYS = {
  up: ["ArrowUp", "↑"],
  down: ["ArrowDown", "↓"],
  left: ["ArrowLeft", "←"],
  right: ["ArrowRight", "→"],
  space: ["Space", "␣"],
  page_up: ["PageUp", "⇞"],
  page_down: ["PageDown", "⇟"],
};
/** The W3C's standard gamepad: its buttons in order, and the two ends of each of its axes. */
const BUTTONS = `button_a button_b button_x button_y left_bumper right_bumper left_trigger right_trigger
  select start left_press right_press dpad_up dpad_down dpad_left dpad_right`.split(/\s+/);
const AXES = ["left", "right"].flatMap((hand) => ["left", "right", "up", "down"].map((way) => `${hand}_stick_${way}`));
const DEAD_ZONE = 0.12;
/** Held inputs are sent this often, as silence is taken for a page that has gone. In milliseconds. */
const REPEAT = 100;

/** A key is known by its place on the keyboard, so a layout's letters do not scatter the controls. */
const codeOf = (/** @type {string} */ name) => KEYS[name]?.[0] ?? (/\d/.test(name) ? `Digit${name}` : `Key${name}`);
const clamp = (/** @type {number} */ value, /** @type {number[]} */ [low, high]) =>
  Math.min(Math.max(value, low), high);

/**
 * How far any gamepad has one of these buttons or sticks pushed, from 0 to 1.
 * @param {string[]} names
 */
function pushed(names) {
  const pads = document.hasFocus() ? navigator.getGamepads().filter((pad) => pad !== null) : [];
  const amounts = pads.flatMap(({ axes, buttons }) =>
    names.map((name) => {
      const end = AXES.indexOf(name);
      return end < 0 ? (buttons[BUTTONS.indexOf(name)]?.value ?? 0) : (axes[end >> 1] ?? 0) * (end % 2 ? 1 : -1);
    }),
  );
  return (Math.max(DEAD_ZONE, ...amounts) - DEAD_ZONE) / (1 - DEAD_ZONE);
}

export class Controls {
  #container;
  /** @type {Lever[]} */
  #levers = [];
  /** @type {Set<string>} */
  #held = new Set();
  #watching = false;
  #isGreyed = true;
  #polled = performance.now();
  #sent = { text: "", at: 0 };
  /** Whether the next message must say that nothing is held. */
  #lettingGo = false;

  /** @param {HTMLElement} container */
  constructor(container) {
    this.#container = container;
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    // A key that is let go in another window sends no event to this one.
    addEventListener("blur", () => this.#held.clear());
  }

  /**
   * @param {Control[]} controls
   * @param {boolean} watching Whether they only show what a recording does.
   */
  begin(controls, watching) {
    this.#container.replaceChildren();
    this.#watching = watching;
    this.#levers = controls.map((control) => this.#build(control));
    if (controls.length === 0) add(this.#container, "p", "This model has none.");
    this.release();
  }

  /** @param {boolean} isGreyed While they are, no key, stick or slider counts, then or later. */
  set isGreyed(isGreyed) {
    this.#container.inert = this.#isGreyed = isGreyed;
  }

  /** Puts every input back at its default, and tells whether any was elsewhere. */
  release() {
    const wasSet = this.#levers.some(({ set, keyed, control }) => set !== control.default || keyed !== 0);
    this.#held.clear();
    for (const lever of this.#levers) [lever.set, lever.keyed] = [lever.control.default, 0];
    this.#lettingGo = true;
    return wasSet;
  }

  /**
   * Shows where the simulation has the inputs.
   * @param {number[]} values
   */
  show(values) {
    this.#levers.forEach(({ control, slider, box }, k) => {
      if (!slider.matches(":active")) slider.valueAsNumber = values[k];
      if (document.activeElement !== box) box.value = short(inUnit(values[k], control.unit), 3);
    });
  }

  /** @param {(inputs: number[], isHeld: boolean) => void} send Hears the inputs when they change, and often while any is held. */
  poll(send) {
    const now = performance.now();
    const moved = this.#levers.map((lever) => this.#move(lever, (now - this.#polled) / 1000));
    const defaults = this.#levers.map(({ control }) => control.default);
    const inputs = this.#lettingGo ? defaults : moved;
    const text = `${inputs}`;
    const due = text !== this.#sent.text || (text !== `${defaults}` && now - this.#sent.at > REPEAT);
    if ((due || this.#lettingGo) && !this.#watching && inputs.length > 0) {
      send(inputs, text !== `${defaults}`);
      this.#sent = { text, at: now };
    }
    [this.#polled, this.#lettingGo] = [now, false];
  }

  /**
   * @param {Lever} lever
   * @param {number} seconds Since the last time.
   */
  #move(lever, seconds) {
    const { less, more, notch, range, ramp } = lever.control;
    const pad = pushed(more) - pushed(less);
    if (this.#isGreyed) {
      lever.pressed = Math.round(pad);
      return lever.set;
    }
    if (notch !== null) {
      if (Math.round(pad) !== lever.pressed) this.#shift(lever, Math.round(pad));
      lever.pressed = Math.round(pad);
      return lever.set;
    }
    const [down, up] = [less, more].map((names) => Number(names.some((name) => this.#held.has(codeOf(name)))));
    lever.keyed = clamp(up - down, [lever.keyed - seconds / ramp, lever.keyed + seconds / ramp]);
    const share = clamp(lever.keyed + pad, [-1, 1]);
    return lever.set + Math.abs(share) * (range[share > 0 ? 1 : 0] - lever.set);
  }

  /**
   * @param {Lever} lever
   * @param {number} notches
   */
  #shift(lever, notches) {
    lever.set = clamp(lever.set + notches * (lever.control.notch ?? 0), lever.control.range);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const typing = event.target instanceof Element && event.target.matches("form *, input[type=number]");
    if (event.code === "Escape" && !typing) this.release();
    if (typing || this.#isGreyed || event.ctrlKey || event.metaKey || event.altKey) return;
    for (const lever of this.#levers) {
      const [down, up] = [lever.control.less, lever.control.more].map((names) =>
        names.map(codeOf).includes(event.code),
      );
      if (!down && !up) continue;
      event.preventDefault();
      this.#held.add(event.code);
      if (!event.repeat) this.#shift(lever, up ? 1 : -1);
    }
  }

  /** @param {Control} control */
  #build(control) {
    const { label, doc, unit, range, notch, less, more } = control;
    const row = Object.assign(add(this.#container, "div", "", "control"), { title: doc });
    const keys = (/** @type {string[]} */ names) => {
      const signs = names.filter((name) => name.length === 1 || name in KEYS).map((name) => KEYS[name]?.[1] ?? name);
      add(travel, "kbd", signs[0]).title = names.join(", ").replaceAll("_", " ");
    };
    const input = (/** @type {HTMLElement} */ parent, /** @type {object} */ fields) =>
      Object.assign(/** @type {HTMLInputElement} */ (add(parent, "input")), { disabled: this.#watching }, fields);
    add(row, "span", label, "label");
    const travel = add(row, "div", "", "travel");
    // An input that grows as a key or a stick goes left has its slider the same way round.
    if (more.some((name) => name.endsWith("left"))) travel.dir = "rtl";
    keys(less);
    const slider = input(travel, {
      type: "range",
      ariaLabel: label,
      min: range[0],
      max: range[1],
      step: notch ?? "any",
    });
    keys(more);
    const box = input(row, { type: "number", ariaLabel: `${label}, as a number`, step: "any" });
    add(row, "span", unit.name, "unit");
    const lever = { control, slider, box, set: control.default, keyed: 0, pressed: 0 };
    slider.addEventListener("input", () => (lever.set = slider.valueAsNumber));
    slider.addEventListener("dblclick", () => (lever.set = control.default));
    box.addEventListener("keydown", ({ code }) => {
      if (code !== "Escape") return;
      box.value = "";
      box.blur();
    });
    box.addEventListener("change", () => {
      const value = inSi(box.valueAsNumber, unit);
      if (!Number.isFinite(value)) return;
      if (!control.binding) control.range = [Math.min(control.range[0], value), Math.max(control.range[1], value)];
      Object.assign(slider, { min: control.range[0], max: control.range[1] });
      lever.set = clamp(value, control.range);
      box.blur();
    });
    return lever;
  }
}
