// What both plugins need of the browser itself.

/** As JupyterLab decides whether "Accel" is the Command key. */
export const IS_MAC = /Mac/i.test(navigator.platform);

/** @param {URL} address */
export function addStyleSheet({ href }) {
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
}
