"""Our style sheets. Colours come from the theme, or are greys that suit light and dark."""

import re


def _sheet(css: str) -> str:
    return "<style>" + re.sub(r"\s*([{};])\s*", r"\1", css.strip()) + "</style>"


# Every output carries this one, so it is kept short. `.ag.ag` outweighs JupyterLab's own rules.
STATIC = _sheet("""
.ag.ag{line-height:1.55;overflow-wrap:anywhere;font-size:var(--jp-content-font-size1,14px);
  color:var(--jp-content-font-color1,inherit)}
.ag.ag :is(p,ul,ol,table,blockquote,pre){margin:.5em 0}
.ag.ag li>:is(ul,ol){margin:0}
.ag.ag :is(h1,h2,h3,h4){font-size:1.1em;font-weight:600;margin:.9em 0 .3em}
.ag.ag :is(h1,h2){font-size:1.25em}
.ag.ag a[href]{color:var(--jp-content-link-color,#1976d2)}
.ag.ag code{font:.92em/1.45 var(--jp-code-font-family,monospace);color:inherit;background:#8882;
  padding:1px 4px;border-radius:4px}
.ag.ag pre{background:#8881;padding:8px 12px;border-radius:6px;white-space:pre-wrap}
.ag.ag :is(pre,summary) code{background:none;padding:0;white-space:inherit}
.ag.ag table{border-collapse:collapse;font-size:.95em;table-layout:auto;display:block;
  overflow-x:auto;overflow-wrap:normal}
.ag.ag.ag tr{background:none}
.ag.ag :is(th,td){padding:4px 12px;text-align:left;border-bottom:1px solid #8884;
  vertical-align:top}
.ag.ag .r{text-align:right}
.ag.ag blockquote,.ag-in{border-left:2px solid #8884;margin:2px 0 6px 4px;padding-left:14px}
.ag summary{cursor:pointer;font-size:13px;line-height:24px;white-space:nowrap;overflow:hidden;
  text-overflow:ellipsis}
.ag-in pre{max-height:24em;overflow:auto}
.ag img{max-width:100%}
.ag-dim{opacity:.7}
.ag-done{color:var(--jp-success-color1,#388e3c)}
.ag-failed{color:var(--jp-error-color1,#d32f2f)}
.ag-denied,.ag-warn{color:var(--jp-warn-color1,#e67700)}
.ag-chip{display:inline-block;border:1px solid #8885;border-radius:1em;padding:0 9px;margin:2px 0}
.ag.ag pre code *{font:inherit;text-decoration:none}
.ag pre b{color:var(--jp-mirror-editor-keyword-color,#2a9d4a)}
.ag pre tt{color:var(--jp-mirror-editor-string-color,#d1574d)}
.ag pre var{color:var(--jp-mirror-editor-number-color,#2a9d4a)}
.ag pre i{color:var(--jp-mirror-editor-comment-color,#789)}
.ag pre ins{background:#2a43}
.ag pre samp{background:#e443}
""")

# An approval never scrolls or clips, and is drawn strictly in the order in which it will run.
APPROVAL = _sheet("""
.ag.ag-ask pre code{white-space:break-spaces;direction:ltr;unicode-bidi:bidi-override;tab-size:4}
.ag.ag-ask mark{background:#fb3;color:#000;border-radius:3px}
""")

LIVE = _sheet("""
.ag-live.ag-live,.ag-live .widget-vbox{display:block;overflow:visible;margin:0}
.ag-live.ag-live :is(.widget-html,.widget-htmlmath){display:block;margin:0;overflow:visible}
.ag-live.ag-live :is(.widget-html-content,.widget-htmlmath-content){line-height:normal}
.ag-live .ag-more thead{visibility:collapse}
.ag-live .jupyter-widget-Accordion{margin:0}
.ag-live.ag-live .jupyter-widget-Collapse-header{background:none;border:0;padding:0;
  font:400 13px/24px var(--jp-content-font-family,sans-serif);white-space:pre;overflow:hidden;
  text-overflow:ellipsis;color:var(--jp-content-font-color2,inherit)}
.ag-live.ag-live .jupyter-widget-Collapse-header i{width:14px;font-size:15px;text-align:left}
.ag-live.ag-live .jupyter-widget-Collapse-contents{background:none;border:0;
  border-left:2px solid #8884;margin:2px 0 6px 4px;padding:0 0 0 14px}
.ag-live .jupyter-widget-Collapse-contents pre{max-height:24em;overflow:auto}
.ag-live .widget-hbox{align-items:center;flex-wrap:wrap;gap:6px;margin:4px 0 0;overflow:visible}
.ag-live.ag-live .jupyter-button{width:auto;margin:0;padding:0 14px;border-radius:6px}
.ag-live.ag-live .ag-stop{height:22px;line-height:20px;font-size:12px;padding:0 10px;
  background:none;border:1px solid #8886}
.ag-live.ag-live .ag-card{border:1px solid #8885;border-radius:8px;margin:6px 0;
  padding:6px 14px 12px;border-left:3px solid var(--jp-brand-color1,#1976d2)}
.ag-live .ag-card :is(.widget-text,.widget-textarea,.widget-checkbox,.widget-radio){width:auto;
  flex:1 1 12em;margin:0}
.ag-live .ag-card>:is(.widget-text,.widget-hbox){margin-top:8px}
.ag-live.ag-live .ag-card :is(input[type=text],textarea){border-radius:6px}
.ag-live .ag-card textarea{font-family:var(--jp-code-font-family,monospace)}
.ag-live.ag-live .ag-card :is(.widget-checkbox,label){height:auto;white-space:normal}
.ag-pulse{color:var(--jp-brand-color1,#1976d2);animation:ag-pulse 1s infinite alternate}
@keyframes ag-pulse{to{opacity:.2}}
@media (prefers-reduced-motion){.ag-pulse{animation:none}}
""")
