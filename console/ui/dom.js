// Making elements, and bringing the page up to date with them. Strings only ever become text
// nodes and attribute values, so nothing that a buyer wrote can become markup.

/** @import { Content } from '../app/view.js' */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** The handlers that `patch` carries over. */
const HANDLERS = ['onclick', 'onchange', 'onsubmit'];

/**
 * @param {Content} content
 * @returns {Node[]}
 */
function nodesOf(content) {
  if (Array.isArray(content)) {
    return content.flatMap(nodesOf);
  }
  return content ? [typeof content === 'string' ? new Text(content) : content] : [];
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Content} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      Reflect.set(element, name, value);
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? '' : String(value));
    }
  }
  element.append(...nodesOf(content));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export const h = (tag, attributes = {}, ...content) =>
  fill(document.createElement(tag), attributes, content);

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export const svg = (tag, attributes, ...content) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, content);

/** Nodes of one identity stand for the same thing. @param {Node} node */
const identityOf = (node) =>
  node instanceof Element ? `${node.nodeName} ${node.getAttribute('data-key')}` : node.nodeName;

/**
 * @param {Node} node
 * @param {Node} model
 */
function update(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) {
      node.nodeValue = model.nodeValue;
    }
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (value === null) {
      node.removeAttribute(name);
    } else if (value !== node.getAttribute(name)) {
      node.setAttribute(name, value);
      if (name === 'value' && node instanceof HTMLInputElement) {
        node.value = value; // Once typed in, a box no longer follows its attribute.
      }
    }
  }
  HANDLERS.forEach((name) => Reflect.set(node, name, Reflect.get(model, name)));
  patch(node, [...model.childNodes]);
}

/**
 * Makes `parent` hold `content`, keeping the nodes that it can: a refresh must not take away the
 * focus, a selection or what is being typed. An element is only ever reused for one `data-key`.
 * @param {Element} parent
 * @param {Content} content
 */
export function patch(parent, content) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const identity = identityOf(node);
    spare.set(identity, [...(spare.get(identity) ?? []), node]);
  }
  const nodes = nodesOf(content).map((model) => {
    const node = spare.get(identityOf(model))?.shift();
    if (node && node !== model) {
      update(node, model);
    }
    return node ?? model;
  });
  [...spare.values()].flat().forEach((node) => node.remove());
  nodes.forEach((node, index) => {
    if (parent.childNodes[index] !== node) {
      parent.insertBefore(node, parent.childNodes[index] ?? null);
    }
  });
}
