// The server's numbers are in SI, and the page shows them in other units.

/** @typedef {{ name: string, scale: number, offset: number }} Unit With its size and its zero in SI. */

export const inUnit = (/** @type {number} */ value, /** @type {Unit} */ { scale, offset }) => (value - offset) / scale;
export const inSi = (/** @type {number} */ value, /** @type {Unit} */ { scale, offset }) => value * scale + offset;
