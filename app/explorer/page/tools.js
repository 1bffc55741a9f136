// Makes elements and files. Text never passes through an HTML parser, so names stay text.

/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @type {(tag: string, attributes: Attributes, ...children: Node[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(content: Node | string, action: () => void, attributes?: Attributes) => HTMLElement} */
export const button = (content, action, attributes = {}) => {
  const element = html("button", { type: "button", ...attributes }, content);
  element.addEventListener("click", action);
  return element;
};

/**
 * Replaces an element's content. The focus and any open details stay where they were.
 * @param {HTMLElement} element
 * @param {...(Node | string)} children
 */
export function repaint(element, ...children) {
  const controls = () => [...element.querySelectorAll("button, summary")];
  const focused = document.activeElement ? controls().indexOf(document.activeElement) : -1;
  const isOpen = element.querySelector("details")?.open ?? false;
  element.replaceChildren(...children);
  for (const details of element.querySelectorAll("details")) details.open = isOpen;
  const control = controls()[focused];
  if (control instanceof HTMLElement) control.focus();
}

/** @type {(name: string, address: string) => void} */
const save = (name, address) => html("a", { download: name, href: address }).click();

/** @type {(name: string, rows: (string | number)[][]) => void} */
export const saveCsv = (name, rows) => {
  /** @param {string | number} cell An apostrophe keeps a spreadsheet from running it. */
  const field = (cell) =>
    typeof cell === "number" || !Number.isNaN(Number(cell))
      ? cell
      : `"${cell.replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;
  const text = rows.map((row) => `${row.map(field).join(",")}\n`).join("");
  save(name, `data:text/csv;charset=utf-8,${encodeURIComponent(text)}`);
};

/** @type {(name: string, images: HTMLImageElement[], across: number) => void} */
export const savePng = (name, images, across) => {
  const { naturalWidth: width, naturalHeight: height } = images[0];
  const canvas = html("canvas", {
    width: across * width,
    height: Math.ceil(images.length / across) * height,
  });
  for (const [i, image] of images.entries())
    canvas
      .getContext("2d")
      ?.drawImage(image, (i % across) * width, Math.floor(i / across) * height);
  save(name, canvas.toDataURL());
};

/** @param {string} base64 The program's CSV. The result has its rows without the header. */
export function readCsv(base64) {
  const text = new TextDecoder().decode(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
  /** @type {string[][]} */
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])/g)) {
    rows[rows.length - 1].push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === "\n") rows.push([]);
  }
  return rows.slice(1, -1);
}
