// Shapes are placed in percent, so that they follow their picture's size and their text does not.

export const percent = (share) => `${100 * share}%`;

export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
