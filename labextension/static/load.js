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
      const [editors] = Object.values(shared["@jupyterlab/codemirror"] ?? {});
      /** @type {[typeof import("./plugin.js"), typeof import("./turn/plugin.js"), any, any]} */
      const [page, turn, loadNotebooks, loadEditors] = await Promise.all([
        import(new URL("plugin.js", here).href),
        import(new URL("turn/plugin.js", here).href),
        notebooks.get(),
        editors?.get(),
      ]);
      const actions = loadNotebooks().NotebookActions;
      const languages = loadEditors?.().IEditorLanguageRegistry;
      const plugins = [page.plugin(actions), turn.plugin(actions, languages)];
      return () => ({ __esModule: true, default: plugins });
    },
  };

  const page = /** @type {any} */ (window);
  page._JUPYTERLAB = Object.assign(page._JUPYTERLAB ?? {}, { "antigravity-kernel": container });
}
