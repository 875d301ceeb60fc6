"""LaTeX in Markdown: where it stands, and whether it is safe to hand to MathJax."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from .characters import escape_code

# MathJax can also make links, set styles, load extensions and define macros that outlive the
# formula. Its extensions are open-ended, so this lists what is allowed.
_COMMANDS = """
alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu
xi omicron pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta
Lambda Xi Pi Sigma Upsilon Phi Psi Omega aleph hbar ell imath jmath wp Re Im partial nabla infty
emptyset varnothing forall exists nexists neg lnot top bot angle triangle square blacksquare Box
prime dagger ddagger checkmark therefore because S dots ldots cdots vdots ddots dotsb dotsc
sum prod coprod int iint iiint oint bigcup bigcap bigvee bigwedge bigoplus bigotimes bigodot
bigsqcup limits nolimits frac dfrac tfrac cfrac binom dbinom tbinom choose over sqrt substack
arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup
ln log max min Pr sec sin sinh sup tan tanh mod bmod pmod operatorname
pm mp times div cdot ast star circ bullet oplus ominus otimes oslash odot cap cup sqcap sqcup uplus
vee wedge lor land setminus backslash diamond intercal ltimes rtimes
le leq leqslant ge geq geqslant ne neq lt gt ll gg nleq ngeq lesssim gtrsim equiv sim nsim simeq
approx cong ncong asymp doteq triangleq propto prec succ preceq succeq subset supset subseteq
supseteq subsetneq supsetneq nsubseteq sqsubseteq in notin ni mid nmid parallel perp models vdash
dashv not colon to gets mapsto longmapsto implies impliedby iff leftarrow rightarrow leftrightarrow
Leftarrow Rightarrow Leftrightarrow longleftarrow longrightarrow longleftrightarrow Longleftarrow
Longrightarrow Longleftrightarrow uparrow downarrow Uparrow Downarrow updownarrow nearrow searrow
swarrow nwarrow hookrightarrow hookleftarrow rightleftharpoons leadsto xrightarrow xleftarrow
left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr bigm langle rangle
lceil rceil lfloor rfloor lbrace rbrace lbrack rbrack vert Vert lvert rvert lVert rVert
hat widehat tilde widetilde bar overline underline vec dot ddot dddot acute grave breve check
mathring overbrace underbrace overrightarrow overleftarrow overset underset stackrel boxed cancel
text textbf textit textrm textsf texttt textnormal mbox mathrm mathbf mathit mathsf mathtt mathbb
mathcal mathscr mathfrak boldsymbol pmb rm bf it cal mathop mathbin mathrel mathord
displaystyle textstyle scriptstyle small quad qquad enspace thinspace space
begin end hline cr tag notag nonumber
hspace mspace medspace thickspace negthinspace strut mathstrut vphantom atop pod hdashline
tiny scriptsize footnotesize normalsize large Large scriptscriptstyle sf tt frak Bbb textup
mathnormal mathopen mathclose mathpunct mathinner bcancel xcancel cancelto overleftrightarrow
varGamma varDelta varTheta varLambda varPi varSigma varPhi varPsi varOmega digamma hslash complement
dotsi dotsm dotso iiiint biguplus varliminf varlimsup amalg boxplus boxtimes circledast dotplus wr
approxeq backsim eqsim gtrapprox lessapprox leqq geqq lll ggg nless ngtr lessgtr gtrless nparallel
nsupseteq sqsubset sqsupset sqsupseteq preccurlyeq succcurlyeq vDash Vdash nvdash varpropto bowtie
nleftarrow nrightarrow nLeftarrow nRightarrow nLeftrightarrow rightsquigarrow twoheadrightarrow
leftrightarrows rightleftarrows rightrightarrows triangleleft triangleright triangledown bigstar
bigcirc bigtriangleup bigtriangledown blacktriangle lozenge measuredangle surd sharp flat natural
"""
_ENVIRONMENTS = """
align aligned alignat alignedat array cases equation eqnarray gather gathered multline split
subarray matrix bmatrix Bmatrix pmatrix smallmatrix vmatrix Vmatrix
"""
# Commands of packages that not every front end's MathJax has, in words that all of them know.
_SPELLED_OUT = {
    "bm": r"\boldsymbol",
    "mathbbm": r"\mathbb",
    "mathds": r"\mathbb",
    "emph": r"\textit",
    "textsc": r"\text",
    "coloneq": r"\mathrel{:=}",
    "coloneqq": r"\mathrel{:=}",
    "eqqcolon": r"\mathrel{=:}",
    "Coloneqq": r"\mathrel{::=}",
    "argmax": r"\operatorname*{arg\,max}",
    "argmin": r"\operatorname*{arg\,min}",
    "degree": r"{}^{\circ}",
    "llbracket": r"[\![",
    "rrbracket": r"]\!]",
    "hfill": r"\quad",
}
_ALLOWED = frozenset([*_COMMANDS.split(), *"\\,;:!{}|%$#&_> \n"])
_ALLOWED_ENVIRONMENTS = frozenset(_ENVIRONMENTS.split())
_COMMAND = re.compile(r"\\([a-zA-Z]+|.|$)(?:(?<=\\begin)\s*\{(\w*)\*?\})?", re.DOTALL)

# The bounds keep the search for a closing delimiter from making a long text quadratic.
_LONGEST_BLOCK = 100  # lines
_INLINE = re.compile(
    r"""\$\$(?P<display>(?:\\.|[^$\\]){1,4000}+)\$\$
      | \\\[(?P<bracketed>(?:\\[^\[\]]|[^\\]){1,4000}+)\\\]
      | \\\((?P<parenthesised>(?:\\[^()]|[^\\]){1,1000}+)\\\)
      | (?<![0-9A-Za-z])\$(?!\s)(?P<dollars>(?:\\.|[^$\\`]){1,1000}+)
        (?<![\s(\[/])\$(?:(?![0-9A-Za-z])|(?=th\b|s\b))
    """,
    re.VERBOSE | re.DOTALL,
)
# "$5 or so, in ‘$’": an amount and then words, without any of LaTeX's own signs.
_AMOUNT = re.compile(r"[\d.,]+[^\\^_=]*?(?:\s[^\W\d]{2}|\*\*)[^\\^_=]*")
_OPENING = re.compile(r"\$\$|\\\[|\\begin\{(\w+\*?)\}")
# A negative or vast space would move a part of the formula over other text, or out of sight.
_ODD_SPACE = re.compile(r"\\[hm]space(?!\s*\{\s*(?:\d{1,2}(?:\.\d+)?|\.\d+)\s*[a-z]{2}\s*\})")


def is_safe(tex: str) -> bool:
    return not _ODD_SPACE.search(tex) and all(
        found[1] in _ALLOWED and (found[1] != "begin" or found[2] in _ALLOWED_ENVIRONMENTS)
        for found in _COMMAND.finditer(tex)
    )


def render(tex: str, display: bool) -> str:
    """HTML that MathJax will typeset, or the source as code if it must not."""
    # After a number, % is a percentage. LaTeX would drop it, and the rest of its line.
    shown = re.sub(r"(?<=\d)( ?)%", r"\1\\%", escape_code(tex.strip()))
    shown = _COMMAND.sub(lambda found: _SPELLED_OUT.get(found[1], found[0]), shown)
    shown = shown.replace("\\hspace*", "\\hspace")
    # Checked as it will stand in the page: dropping a control character can join two words.
    if not is_safe(shown):
        return f"<code>{shown}</code>"
    return f"<span>\\[{shown}\\]</span>" if display else f"<span>\\({shown}\\)</span>"


def inline_at(text: str, start: int, end: int | None = None) -> re.Match[str] | None:
    """The formula that starts just here. Its last group has the LaTeX."""
    found = _INLINE.match(text, start, len(text) if end is None else end)
    if found is None or found.lastgroup is None:
        return None
    kind, tex = found.lastgroup, found[found.lastgroup]
    if kind == "dollars" and _AMOUNT.fullmatch(tex):
        return None
    if kind == "bracketed" and not re.search(r"[\\^_=+]", tex):
        return None  # Markdown's own way to write [1]
    return found


def inline_rule(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\":
        return False
    if not (found := inline_at(state.src, state.pos, state.posMax)):
        return False
    kind = found.lastgroup or ""
    tex = found[kind]
    if not silent:
        token = state.push("maths", "", 0)
        token.content, token.meta = tex, {"display": kind in ("display", "bracketed")}
    state.pos = found.end()
    return True


def block_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, which may look like list items or a heading's underline."""
    start = state.bMarks[first] + state.tShift[first]
    opening = _OPENING.match(state.src, start, state.eMarks[first])
    if opening is None:
        return False
    closing = f"\\end{{{opening[1]}}}" if opening[1] else {"$$": "$$", "\\[": "\\]"}[opening[0]]
    for last in range(first, min(end, first + _LONGEST_BLOCK)):
        begin = opening.end() if last == first else state.bMarks[last]
        _, closed, rest = state.src[begin : state.eMarks[last]].partition(closing)
        if closed:
            break
    if not closed or rest.strip() or (last == first and opening[0] == "\\["):
        return False
    if not silent:
        tex = state.getLines(first, last + 1, state.blkIndent, False).strip()
        token = state.push("maths", "", 0)
        token.content, token.meta = tex if opening[1] else tex[2:-2], {"display": True}
        token.map = [first, last + 1]
        state.line = last + 1
    return True
