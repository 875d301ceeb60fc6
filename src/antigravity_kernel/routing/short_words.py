"""The words that settle a request of a few words. All are lower case, and nouns are singular."""

from ..system.words import singulars, word_set
from .vocabulary import FUNCTION_WORDS, OPENERS

# Words of conversation, which are seldom names. They count wherever they stand.
SPOKEN = {word for word in FUNCTION_WORDS - {"for", "with", "from"} if len(word) > 2} | word_set(
    """
    an it me my we be of to by on at so vs pls plz plis thx thanks ty ok okay yes yeah yep no nope
    nah hmm hm huh oops ugh wow wtf hey cool nice great good fine perfect awesome bad ugly weird odd
    strange wrong broken right correct still same different another other others else instead rather
    maybe perhaps actually really quite enough almost anyway already yet ever never always once
    twice both either neither none nothing something anything everything everyone overall together
    apart separately alone whats hows wheres whos thats theres lets dont doesnt didnt isnt arent
    wasnt cant wont im up down off out back away above below beside across along among within inside
    outside around since until except excluding including via like unlike upon onwards ago earlier
    later bigger smaller larger longer shorter taller wider narrower thicker thinner darker lighter
    brighter bolder higher faster slower quicker simpler clearer cleaner nicer prettier neater
    better worse fewer less closer deeper smoother tighter briefly biggest smallest largest highest
    lowest longest shortest oldest youngest newest latest earliest fastest slowest cheapest heaviest
    strongest weakest worst least commonest top bottom first last next previous two three four five
    six seven eight nine ten twelve twenty fifty hundred half few several works worked working fails
    failed failing crashed crashes hangs stuck looks seems happened died forever takes second third
    scratch got getting gives says means meant think know understand confused sure unreadable mas
    más menos otra otro vez solo sólo ahora mais agora encore moins seulement maintenant noch
    nochmal nur jetzt mehr weniger ohne ancora più meno adesso nog alleen
    """
)

# Verbs that ask for something when they come first. Later in a line they may be a subcommand.
VERBS = OPENERS | word_set(
    """
    adjust align annotate anonymise anonymize append arrange assess assume attach audit augment
    avoid balance benchmark bin bold bootstrap bucket bump cap capitalise capitalize cast categorise
    categorize center centre choose cite clarify clear clip collapse collect color colour comment
    complete compress concat concatenate confirm connect consider control copy critique crop cross
    cut decode decompose decrease dedup dedupe deduplicate demonstrate derive detrend diagnose
    disable discard discuss display divide double downsample draft dump edit embed enable encode
    enlarge ensure exclude expand explode export extend facet finish flag flatten flip focus forget
    format geocode groupby guess handle help hide highlight hist ignore illustrate impute include
    increase insert interpolate invert isolate join label leave limit link lower lowercase map mark
    mask match measure melt mention move multiply name normalise note omit open optimise order
    organise organize outline overlay oversample pad parallelise parallelize parse pick pivot place
    polish prepare preprocess present preview project propose prove prune pull put query rank
    rearrange rebuild recalculate recheck recode recommend recompute redo redraw reduce refit
    reformat regress reindex relabel reload render reorder repair rephrase replot report resample
    rescale reset reshape resize restore restrict retrain retry reverse revert revise rotate round
    sample scale scan scatter score scrape see segment select send separate set shade shift shorten
    shrink shuffle simulate sketch skip slice smooth solve speed spot stack standardise standardize
    stratify strip subset subtract swap switch tabulate tag take tally teach test tokenise tokenize
    track train transform transpose treat trim truncate tune turn tweak unpivot unstack update
    uppercase validate vectorise vectorize view wait walk weight widen winsorize wrap zoom
    """
)

# Verbs whose object may be any code, as in `explain df.melt()`.
ABOUT_CODE = word_set(
    """
    explain fix debug simplify vectorise vectorize optimise optimize rewrite refactor review
    interpret why what how
    """
)

# What analysts ask for. Any of these may be a variable, so the user's own names are looked at too.
TOPICS = word_set(
    """
    plot chart graph figure fig diagram map heatmap histogram hist boxplot barplot barchart scatter
    scatterplot lineplot pairplot violin pie bar dot marker curve kde density subplot panel axis
    axes legend title subtitle caption font tick gridline grid colour color palette colormap theme
    trendline bin scale log linear horizontal vertical red green blue black white grey gray mean
    median average avg mode std variance stdev percentile quantile quartile decile percent
    percentage proportion ratio rate share total sum count minimum maximum min max range spread
    summary overview breakdown stat statistic insight finding takeaway conclusion idea thought
    advice example detail step caveat pattern trend growth change gap peak spike dip anomaly outlier
    duplicate dupe null nan missing unique distinct blank empty typo error bug problem issue warning
    skew skewness kurtosis correlation covariance matrix crosstab pivot table row column col cell
    decimal unit category group cohort segment cluster interval regression anova ttest chi pca tsne
    umap kmeans arima lasso ridge forest residual baseline accuracy recall auc roc rmse mae r2
    coefficient importance significance significant forecast hyperparameter outcome effect impact
    cause driver eda sanity quick simple brief short plain best common rare normal slow fast big
    small large tiny huge messy random hour day week weekday weekend month quarter year season today
    yesterday annual january february march april june july august september october november
    december revenue profit price cost income salary age gender customer churn retention csv excel
    xlsx parquet json png svg pdf html latex markdown sql english pandas polars numpy seaborn plotly
    altair matplotlib sklearn statsmodels scipy duckdb xgboost docstring comment loop code version
    label series type score value output result dataset frequency width height length size shape
    dtype tree net network cloud pair box line area f1 join fill test overlap
    """
)

# Words that pick one of the choices that an answer has offered: `option 2`.
CHOICES = word_set("option number choice step part question plan approach idea")

# With these, `missing values` is a request, although `values` is an attribute.
QUALITIES = word_set("missing unique distinct duplicate duplicated null empty numeric extreme odd")

# What follows a name and `is` in a complaint: `data is wrong`.
COMPLAINTS = word_set("wrong bad broken empty blank off weird odd slow missing ugly unreadable")

# Endings of English words, which names of programs and short variables seldom have.
ENDINGS = (
    *("ly", "ing", "tion", "sion", "ison", "ysis", "ity", "ness", "ance", "ence", "ency", "ship"),
    *("ical", "ive", "ous", "ed", "ment", "able"),
)

# What code calls its modules and its data, and what it most often asks of them.
USUAL_NAMES = word_set("df np pd pl plt sns tf sm px nn os sys re ax self cv2 st arr lst")
USUAL_ATTRIBUTES = word_set(
    """
    head tail shape columns index values keys items dtype dtypes ndim size info describe mean sum
    count min max std median plot hist unique corr summary sample score df data list dict array arr
    str train test pred
    """
)

# What follows the name of a program, as in `sometool run job`.
SUBCOMMANDS = word_set(
    """
    install uninstall update upgrade init run exec start stop restart status list ls show get set
    add remove rm delete create new build clean test serve login logout config info search push pull
    clone enable disable activate download upload version help all
    """
)


def is_topic(word: str) -> bool:
    """Whether a word, or its singular, is listed in `TOPICS` or has one of the `ENDINGS`."""
    word = word.rpartition("-")[2]  # p-value
    forms = singulars(word)
    return any(form in TOPICS or (len(form) > 5 and form.endswith(ENDINGS)) for form in forms)
