// Replaces the picture with a graph that fills the window, and adds zoom and search. Text from the
// recording only ever goes into text nodes.
'use strict';

/**
 * Costs are periods, as [new, base]. `leftOut` is that of the children too narrow for the file.
 * @typedef {{total: number[], self: number[], figures: string, name: string, label: string,
 *   brief: string, object: string, matches: boolean}} Func
 * @typedef {{func: Func, total: number[], figures: string, colour: string, depth: number,
 *   start: number, width: number, leftOut: number, parent?: Frame, children: Frame[]}} Frame
 */

const ROW_HEIGHT = 16, LETTER_WIDTH = 7.3, NARROWEST_LABEL = 24, NARROWEST_FRAME = 0.5;
const NEW = 0, BASE = 1;
const HINT = 'Click a frame to zoom, or use the arrow keys and Enter. Esc resets. / searches.';

// Reading the file

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const table = id => (byId(id).textContent ?? '').split('\n').slice(0, -1).map(line => line.split('\t'));

/** @type {Func[]} */
const functions = table('functions').map(
  ([total, baseTotal, self, baseSelf, figures, name, remark, brief, object]) => ({
    total: [+total, +baseTotal], self: [+self, +baseSelf], figures, name, label: name + remark,
    brief: brief || name + remark, object, matches: false,
  }));

/** @returns {Frame[]} each before its descendants */
function readFrames() {
  const allFigures = table('figures');
  /** @type {Frame[]} */
  const path = [];
  return table('frames').map(([depth, func, line, leftOut, colour]) => {
    const [total, baseTotal, width, figures] = allFigures[+line];
    const parent = path[+depth - 1], left = parent?.children[parent.children.length - 1];
    /** @type {Frame} */
    const frame = {
      func: functions[+func], total: [+total, +baseTotal], figures, colour: '#' + colour,
      depth: +depth, start: left ? left.start + left.width : parent?.start ?? 0, width: +width,
      leftOut: +leftOut, parent, children: [],
    };
    parent?.children.push(frame);
    return path[+depth] = frame;
  });
}

const allFrames = readFrames(), root = allFrames[0];
/** The summed totals of the functions that the file had no room for. */
const unlisted = table('unlisted')[0].map(Number);
const inverted = 'inverted' in byId('frames').dataset, compares = 'compares' in byId('frames').dataset;

// The page

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} content
 */
function element(tag, attributes, ...content) {
  const made = document.createElementNS('http://www.w3.org/1999/xhtml', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...content);
  return made;
}

/** @param {Element} key of the picture's legend */
function legendEntry(key) {
  const box = key.children[0], swatch = element('i', { class: box.getAttribute('class') ?? '' });
  swatch.style.backgroundColor = box.getAttribute('fill') ?? '';
  return element('span', {}, swatch, key.textContent ?? '');
}

function buildPage() {
  const picture = byId('picture'), svg = document.documentElement;
  const frame = document.createElementNS('http://www.w3.org/2000/svg', 'foreignObject');
  const notes = Array.from(picture.querySelectorAll('.warning, .note'),
    line => element('div', { class: line.getAttribute('class') ?? '' }, line.textContent ?? ''));
  const legend = Array.from(picture.querySelectorAll('.key'), legendEntry);

  frame.append(element('div', { id: 'page' },
    element('div', { id: 'head' },
      element('div', { id: 'bar' },
        element('h1', {}, document.title),
        element('button', { id: 'reset' }, 'Reset zoom'),
        element('input', { id: 'search', type: 'search', placeholder: 'Name or regular expression',
          'aria-label': 'Search', spellcheck: 'false' })),
      element('div', { id: 'notes' }, ...notes, element('div', { id: 'legend' }, ...legend.flatMap(key => [key, ' ']))),
      element('div', { id: 'found', role: 'status' })),
    element('div', { id: 'view', class: inverted ? 'inverted' : '', tabindex: '0' },
      element('div', { id: 'graph' })),
    element('div', { id: 'foot' },
      element('div', { id: 'figures-here' }), element('div', { id: 'name' }),
      element('div', { id: 'figures-in-all' }))));
  for (const side of ['width', 'height']) {
    svg.setAttribute(side, '100%');
    frame.setAttribute(side, '100%');
  }
  picture.replaceWith(frame);
}

buildPage();
const graph = byId('graph'), input = /** @type {HTMLInputElement} */ (byId('search'));

// Drawing

/** @type {Map<Frame, HTMLElement>} */
const boxes = new Map();
/** @type {WeakMap<EventTarget, Frame>} */
const frameOfBox = new WeakMap();
let zoomed = root, current = root;

/**
 * @param {HTMLElement} box
 * @param {number} depth
 * @param {number} x in pixels
 * @param {number} width
 */
function place(box, depth, x, width) {
  box.style.cssText = `left: ${x}px; width: ${width}px; ${inverted ? 'top' : 'bottom'}: ${depth * ROW_HEIGHT}px`;
}

/**
 * @param {Frame} frame
 * @param {number} x
 * @param {number} width
 */
function addBox(frame, x, width) {
  const { label, brief, matches } = frame.func;
  const box = element('div', {},
    width < NARROWEST_LABEL ? '' : label.length * LETTER_WIDTH < width ? label : brief);
  box.classList.toggle('caller', frame.depth < zoomed.depth);
  box.classList.toggle('gone', !frame.total[NEW] && frame.total[BASE] > 0);
  box.classList.toggle('match', matches);
  place(box, frame.depth, x, width);
  box.style.backgroundColor = frame.colour;
  boxes.set(frame, box);
  frameOfBox.set(box, frame);
}

/**
 * Marks the room of children that the file lacks, which would otherwise pass for self cost.
 * @param {Frame} frame
 * @param {number} scale
 */
function leftOutBox(frame, scale) {
  const last = frame.children[frame.children.length - 1], width = frame.leftOut * scale;
  const box = element('div', { class: 'left-out', title: 'Frames too narrow for this file' },
    width < NARROWEST_LABEL ? '' : '(narrow frames)');
  place(box, frame.depth + 1, ((last ? last.start + last.width : frame.start) - zoomed.start) * scale, width);
  return box;
}

function draw() {
  const whole = graph.clientWidth, scale = whole / zoomed.width;
  /** @type {number[]} by depth, the last pixel that marks a match which is too narrow to draw */
  const marked = [];
  let deepest = zoomed.depth;

  boxes.clear();
  for (let frame = /** @type {Frame | undefined} */ (zoomed); frame; frame = frame.parent)
    addBox(frame, 0, whole);
  for (let i = allFrames.indexOf(zoomed) + 1; allFrames[i]?.depth > zoomed.depth; i++) {
    const frame = allFrames[i];
    const x = (frame.start - zoomed.start) * scale, width = frame.width * scale;
    if (width < NARROWEST_FRAME) {
      if (!frame.func.matches || marked[frame.depth] === Math.floor(x)) continue;
      marked[frame.depth] = Math.floor(x);
    }
    addBox(frame, x, width);
    deepest = Math.max(deepest, frame.depth);
  }
  const all = document.createDocumentFragment();
  for (const [frame, box] of boxes) {
    all.append(box);
    if (frame.depth < zoomed.depth || frame.leftOut * scale < 2) continue;
    all.append(leftOutBox(frame, scale));
    deepest = Math.max(deepest, frame.depth + 1);
  }
  graph.style.height = `${(deepest + 1) * ROW_HEIGHT}px`;
  graph.replaceChildren(all);
  byId('reset').hidden = zoomed === root;
  point(boxes.has(current) ? current : zoomed);
}

/**
 * Shows the details of a frame.
 * @param {Frame} frame
 */
function point(frame) {
  const { label, object, figures } = frame.func;
  boxes.get(current)?.classList.remove('current');
  current = frame;
  boxes.get(current)?.classList.add('current');
  byId('figures-here').textContent = frame.figures;
  byId('name').textContent = object ? `${label} in ${object}` : label;
  byId('figures-in-all').textContent = figures && `In all stacks: ${figures}`;
}

/** @param {Frame | undefined} frame */
function goTo(frame) {
  if (!frame) return;
  point(frame);
  boxes.get(frame)?.scrollIntoView({ block: 'nearest' });
}

/** @param {Frame} frame */
function zoom(frame) {
  zoomed = frame;
  draw();
  goTo(frame);
}

// Searching

/**
 * A pasted name such as operator[] or Outer$Inner is a regular expression too, but for something else.
 * @param {string} text
 * @returns {Func[]}
 */
function findFunctions(text) {
  const named = functions.filter(func => func !== root.func);
  if (/[[(*+|?]|\$./.test(text)) {
    const same = named.filter(func => [func.name, func.label, func.brief].includes(text));
    const containing = same.length ? same : named.filter(func => func.label.includes(text));
    if (containing.length) return containing;
  }
  const ignoresCase = text.startsWith('(?i)');
  const regex = new RegExp(ignoresCase ? text.slice('(?i)'.length) : text, ignoresCase ? 'i' : '');
  return named.filter(func => regex.test(func.name));
}

/**
 * The cost of the stacks that have a matching function. Where frames were left out, several of
 * those functions may or may not share a stack, so the cost is known only within limits.
 * @param {Func[]} found
 * @param {number} side
 * @returns {number[]} the least and the most
 */
function costOf(found, side) {
  /** @type {Map<Func, number>} */
  const inFrames = new Map();
  /** @type {Frame[]} the matching callers of a frame, one for each function */
  const callers = [];
  const calling = new Set();
  let seen = 0, unseen = 0;

  for (const frame of allFrames) {
    while (callers.length && callers[callers.length - 1].depth >= frame.depth)
      calling.delete(callers.pop()?.func);
    unseen += callers.length || frame.func.matches ? 0 : frame.leftOut;
    if (!frame.func.matches || calling.has(frame.func)) continue;
    seen += callers.length ? 0 : frame.total[side];
    inFrames.set(frame.func, (inFrames.get(frame.func) ?? 0) + frame.total[side]);
    callers.push(frame);
    calling.add(frame.func);
  }
  let least = seen, most = seen + unlisted[side], selves = 0;
  for (const func of found) {
    least = Math.max(least, func.total[side]);
    selves += func.self[side];
    most += Math.max(func.total[side] - (inFrames.get(func) ?? 0), 0);
  }
  return [Math.max(least, selves), Math.min(most, side === NEW ? seen + unseen : root.total[side])];
}

/**
 * @param {Func[]} found
 * @param {number} side
 */
function shareOf(found, side) {
  const [least, most] = costOf(found, side).map(cost => (100 * cost / (root.total[side] || 1)).toFixed(2));
  return least === most ? `${least}%` : `${least}% to ${most}%`;
}

/** @param {Func[]} found */
function describe(found) {
  const complete = !unlisted.some(Boolean);
  if (!found.length) return complete ? 'No function matches' : 'No function matches, of those in this file';
  if (found.length === 1 && found[0].figures && complete) return `${found[0].figures}: ${found[0].brief}`;
  const count = `${found.length} function${found.length === 1 ? '' : 's'}`;
  return compares ? `${shareOf(found, BASE)} of the base → ${shareOf(found, NEW)} of the new: ${count}`
    : `${shareOf(found, NEW)}: ${count}`;
}

function search() {
  let result = HINT;
  for (const func of functions) func.matches = false;
  try {
    if (input.value) {
      const found = findFunctions(input.value);
      for (const func of found) func.matches = true;
      result = describe(found);
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    result = 'No name has this text, and it is not a regular expression';
  }
  byId('found').textContent = result;
  byId('found').classList.toggle('hint', !input.value);
  draw();
}

// Input

/**
 * The frame that is drawn next to the current one.
 * @param {number} direction -1 or 1
 */
function neighbour(direction) {
  const row = Array.from(boxes.keys()).filter(frame => frame.depth === current.depth);
  return row[row.indexOf(current) + direction];
}

const widestChild = () => current.children.filter(child => boxes.has(child))
  .sort((a, b) => b.width - a.width)[0];

function startSearch() {
  input.focus();
  input.select();
}

/** @type {Record<string, () => void>} */
const keys = {
  ArrowLeft: () => goTo(neighbour(-1)),
  ArrowRight: () => goTo(neighbour(1)),
  ArrowUp: () => goTo(inverted ? current.parent : widestChild()),
  ArrowDown: () => goTo(inverted ? widestChild() : current.parent),
  Enter: () => zoom(current),
  Backspace: () => zoom(zoomed.parent ?? root),
  '/': startSearch,
};

window.onkeydown = event => {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (event.key === 'Escape') {
    input.value = '';
    search();
    zoom(root);
    byId('view').focus();
  } else if (event.key === 'f' && (event.ctrlKey || event.metaKey)) {
    startSearch();
  } else if (event.target === input && event.key === 'Enter') {
    byId('view').focus();
  } else if (event.target !== input && event.target !== byId('reset') && !modified && keys[event.key]) {
    keys[event.key]();
  } else {
    return;
  }
  event.preventDefault();
};

/**
 * @param {(frame: Frame) => void} action
 * @returns {(event: Event) => void}
 */
const onFrame = action => event => {
  const frame = event.target && frameOfBox.get(event.target);
  if (frame) action(frame);
};

graph.onclick = onFrame(zoom);
graph.onmousemove = onFrame(point);
byId('reset').onclick = () => zoom(root);
input.oninput = search;
window.onresize = draw;
search();
