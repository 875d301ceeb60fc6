"""The functions, methods and libraries that `statement_effects` knows."""

import re

from ...system.words import word_set

BUILT_INS = word_set("""
abs all any bool dict dir divmod enumerate exit filter float format frozenset int isinstance len
list map max min open quit range repr reversed round set sorted str sum tuple type zip
""")
READERS = word_set("""
Categorical Counter DataFrame Index Series Timedelta Timestamp agg aggregate alias all any apply
arange argmax argmin argsort array assign astype average between bincount cast clip col concat
concatenate contains copy corr corrcoef count cov crosstab cumsum cut date_range describe diff
dot drop drop_duplicates drop_nulls dropna duplicated endswith eq exit explode extract ffill
fill_null fillna filter first flatten format ge get get_dummies group_by groupby gt head histogram
idxmax idxmin index info interpolate isin isna isnull items iterrows itertuples join keys last le
len linspace lower lt map mask max mean median melt merge min mode ne nlargest notna notnull
nsmallest nunique ones pct_change percentile pivot pivot_table polyfit prod qcut quantile query rank
read read_csv read_excel read_json read_parquet reindex rename replace resample reset_index reshape
rolling round select select_dtypes set_index shift size skew sleep sort_index sort_values split
stack startswith std strftime strip sum tail to_datetime to_dict to_frame to_list to_numeric
to_numpy to_period tolist transform transpose unique unstack upper value_counts values var where
ravel with_columns zeros
""")
# A second argument is where NumPy puts the result, or pandas the text.
READERS_OF_ONE = word_set("abs ceil exp floor isnan log log10 log1p log2 sqrt")
READERS_OF_NONE = word_set("to_markdown to_string")
# Handed to `apply` or `map`, these would be called.
CHANGING = word_set("""
add append clear discard extend fill insert pop popitem put random remove resize reverse sample
setdefault shuffle sort update
""")
RISKY_KEYWORDS = word_set("buf copy copy_X file in_place inplace mode out overwrite_input")
LIBRARIES = word_set("collections math numpy pandas polars statistics sys time")
PLOTTING = word_set("matplotlib.pyplot seaborn")
PLOTS = word_set("plot hist boxplot")  # methods of a table
# These write files, change settings that last, or take random numbers.
BEYOND_DRAWING = re.compile(
    r"savefig|imsave|rc\w*|style|use|ion|ioff|switch_backend|xkcd|set_cmap|close|connect|canvas"
    r"|to\w+|write\w*|dump|set_(theme|style|context|palette|color_codes)|reset\w+|(strip|cat|reg|lm|resid)plot"
)
LAZY = word_set(
    "enumerate filter iterrows items itertuples map open read_csv read_json reversed zip"
)
NEW_TABLES = word_set(
    "DataFrame assign copy drop dropna merge read_csv read_excel read_parquet reset_index"
)
# Of scikit-learn's estimators. Its functions count too, but for these.
FITTING = word_set("fit fit_predict fit_transform predict predict_proba score")
BEYOND_FITTING = re.compile(r"fetch_|set_config|dump_|clear_|export_|plot_|\w+Display")
