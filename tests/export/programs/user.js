// What a user can do and see in a flame graph. A test adds this to the file, with steps of its own.
'use strict';

const user = {
  /** @param {string} selector */
  find: selector => /** @type {HTMLElement} */ (document.querySelector(selector)),

  /** @param {string} label */
  box: label => /** @type {HTMLElement} */ (
    Array.from(document.querySelectorAll('#graph div')).find(box => box.textContent === label)),

  /**
   * Leaves a line for the test to read.
   * @param {...unknown} words
   */
  say(...words) {
    document.documentElement.append(`\nsaid: ${words.join(' ')}\n`);
  },

  /** @param {string} selector */
  read(selector) {
    user.say(user.find(selector).textContent);
  },

  /** @param {string} text */
  search(text) {
    const field = /** @type {HTMLInputElement} */ (user.find('input'));
    field.value = text;
    field.dispatchEvent(new Event('input'));
    user.read('#found');
  },

  /** @param {...string} names */
  press(...names) {
    for (const key of names)
      (document.activeElement ?? document).dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
  },

  /** @param {HTMLElement} target */
  hover(target) {
    target.dispatchEvent(new MouseEvent('mousemove', { bubbles: true }));
  },

  /**
   * Whether it is within the window, with nothing over it.
   * @param {HTMLElement} target
   */
  sees(target) {
    const { left, top, height } = target.getBoundingClientRect();
    return target.contains(document.elementFromPoint(left + 2, top + height / 2));
  },

  /**
   * In percent of the graph.
   * @param {string} label
   */
  widthOf: label => Math.round(100 * user.box(label).offsetWidth / user.find('#graph').offsetWidth),
};
