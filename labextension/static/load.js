// What JupyterLab loads first. It stands in for the entry that a bundler would write, so that the
// rest can be plain modules and installing needs no build.
{
  const here = /** @type {HTMLScriptElement} */ (document.currentScript).src;

  /**
   * The application's own packages, by name and then by version.
   * @type {Record<string, Record<string, {get(): Promise<() => any>}> | undefined>}
   */
  let shared = {};

  const container = {
    /** @param {typeof shared} scope */
    init(scope) {
      shared = scope;
    },

    async get() {
      const [notebooks] = Object.values(shared["@jupyterlab/notebook"] ?? {});
      if (!notebooks) {
        return () => ({ __esModule: true, default: [] }); // a dashboard, say
      }
      /** @type {[typeof import("./plugin.js"), () => typeof import("@jupyterlab/notebook")]} */
      const [{ plugin }, load] = await Promise.all([
        import(new URL("plugin.js", here).href),
        notebooks.get(),
      ]);
      return () => ({ __esModule: true, default: [plugin(load().NotebookActions)] });
    },
  };

  const page = /** @type {any} */ (window);
  page._JUPYTERLAB = Object.assign(page._JUPYTERLAB ?? {}, { "antigravity-kernel": container });
}
