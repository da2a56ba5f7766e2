// Makes elements. Text only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {string | number | boolean | null | undefined} Plain */
/** @typedef {Record<string, Plain | Record<string, string> | ((event: any) => void)>} Props */

/** Control characters, and those that turn the direction of the text around them. */
const STEERING = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Makes visible what would be invisible or would disguise other text.
 * @param {string} text
 */
export function inert(text) {
  return text.replace(STEERING, (sign) => {
    const code = sign.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `\\u{${code.toString(16)}}`;
  });
}

/**
 * An HTML element, such as `h('a.button', { href }, 'Open')`. The properties may be left out.
 * @param {string} selector its tag and its classes
 * @param {...(Props | Child)} contents
 */
export function h(selector, ...contents) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElement(tag), classes, contents);
}

/**
 * Likewise, an SVG element.
 * @param {string} selector
 * @param {...(Props | Child)} contents
 */
export function svg(selector, ...contents) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, contents);
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {string[]} classes
 * @param {(Props | Child)[]} contents
 */
function fill(element, classes, contents) {
  element.classList.add(...classes.filter(Boolean));
  for (const content of contents.flat(2)) {
    if (content instanceof Node) element.append(content);
    else if (typeof content === 'string' || typeof content === 'number') {
      element.append(inert(String(content)));
    } else if (content) {
      for (const [name, value] of Object.entries(content)) setProp(element, name, value);
    }
  }
  return element;
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {Props[string]} value
 */
function setProp(element, name, value) {
  if (value === false || value === null || value === undefined) return;
  if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
  else if (typeof value === 'object') {
    // The page's policy forbids a style attribute, and allows this.
    for (const [property, setting] of Object.entries(value)) {
      element.style.setProperty(property, setting);
    }
  } else element.setAttribute(name, value === true ? '' : String(value));
}
