"""Which cells go to the agent, by example."""

from pathlib import Path

import pytest

from antigravity_kernel.routing.decision import is_prompt, might_be_prose

NAMESPACE = {"df", "sales", "weights", "x", "show_results", "销售数据汇总表"}


def sent(cell, names=NAMESPACE):
    return is_prompt(cell, names.__contains__)


def cells(block):
    """One cell a line, with ⏎ for a line break inside a cell."""
    return [line.strip().replace("⏎", "\n") for line in block.strip().splitlines()]


SENTENCES = r"""
    Which region grew fastest in @sales?
    Say hello
    plot revenue by month
    plot sales
    describe df
    explain this
    histogram of age
    average price per city
    top 10 customers by revenue
    now by month
    same for 2023
    make it red
    my code is slow
    train a model
    run the tests
    Run ls
    List files
    use a log scale
    sales by region
    what's wrong
    that's not what I meant
    df has missing values, fill them
    df.merge() gives me duplicates, why?
    why does df['a'].mean() return NaN?
    x = 5, so what is x squared?
    set alpha=0.5 and plot it again
    Call price("tea") and tell me the result
    read data/sales.csv and summarise it
    Keep {braces}, $x and C:\temp as they are
    1. load the file⏎2. drop the empty rows
    - compare the two models
    Hi,⏎could you check the units in this table?
    Fix it 🙏
    @sales looks odd, what happened in May?
    git says that my branch has diverged, what now?
    select the rows where price is missing
    create table of the best sellers
"""
TERSE = """
    @df what is this
    what's in @df
    @sales?
    try log scale
    still broken
    first 5 rows
    save as csv
    for Gentoo only
    pls fix
    outliers?
    explain df.groupby("a").mean()
    monthly revenue trend
    flipper length density
    sales trend
    summarize @"my file.csv"
    fix: KeyError
    df is empty
    print it
    missing values
    Q1 vs Q2
    option 2
    try k=5
    age > 30 only
    not working
    no, median
    reset index
    rm outliers from data
    bigger font⏎log scale
"""
KEYWORD_FIRST = """
    import the csv and plot it
    for each region, show the mean
    for each column, do the following:
    print the top rows
    is this significant?
    is it normal
    if there are duplicates, drop them
    try a random forest instead
    with the outliers removed, fit it again
    from the table above, pick the best model
    return the names as a list
    raise the threshold to 0.8
    and for last year?
    not that one, the other column
    sum the sales for each month
    help me clean this table
    class balance looks off, can you check it
    while you are at it, add a legend
"""
OTHER_LANGUAGES = """
    ¿Qué región creció más?
    muestra las ventas por mes
    Qu'est-ce qui cloche dans l'analyse ?
    Zeig mir die größten Kunden
    mostre a média por cidade
    Mikä alue kasvoi nopeimmin?
    en çok satan ürünü göster
    построй график продаж
    Ποια περιοχή αυξήθηκε;
    ما هو متوسط السعر؟
    מה המחיר הממוצע
    बिक्री का ग्राफ़ बनाओ
    월별 매출을 그려줘
    vẽ biểu đồ doanh thu
    哪个地区增长最快
    画出每个月的销售额
    df有多少行？
    先去掉空行,再帮我画一张每月的图
    按月份汇总销售额（不含退货）
    按地区分组，然后求平均值
    已知 y = 2x，求 x 的值。
    Ortalamayı 2020'ye göre hesapla
    売上を月別にプロットして
    ช่วยวาดกราฟยอดขาย
"""
PARSES_YET_IS_PROSE = """
    plot @sales
    grafica @sales
    tabulate @sales
    what is pandas
    What is this?
    why?
    yes
    Yes, please.
    go on
    continue
    да
    继续
    /help
    /model local
"""
WITH_PASTED_CODE = """
    Why does this fail?⏎df.groupby("a").mean(⏎
    fix this⏎for i in range(3)⏎    print(i)
    Make it faster:⏎total = 0⏎for v in x:⏎    total += v
    Vectorise the loop⏎⏎for v in x:⏎    total += v
    I get an error⏎Traceback (most recent call last):⏎  File "a.py", line 1⏎KeyError: 'a'
    explain⏎```python⏎x = 1⏎```
    这段代码为什么报错⏎df.sort("a")
    df.sort("a")⏎Why does this line fail?
"""
VALID_CODE = r'''
    x
    y
    undefined_name
    dff
    x is None
    result is not None
    a and b or not c
    a if b else c
    a -b+' What is the mean of this? '
    weights @x
    wieghts @x
    A @x
    # why is this so slow?
    x  # what is the value of this?
    "Is this a question?"
    """Plot the sales by month.⏎Why does it dip in the spring?⏎"""
    print("""a) this is the first of the options⏎""")
    f(  # 1) this is the first of the arguments⏎    x)
    "他说“你好”这是什么意思，请解释一下"
    f"{d["the key of it"]} and the rest"
    a; raise Problem from error
    match the_value:⏎    case 1: pass
    type Row = dict
    销售数据汇总表
    销售数据汇总
    销售数据.head()
    我的列表
    每月销售数据,每月成本数据,每月利润数据
    1 + 每个地区的销售数据
    数据  # 这是什么？
    数据 + "，"
    每个地区的销售数据 = 1
    средняя_цена
    @tool⏎def price(item): pass
    await fetch()
'''
IPYTHON = """
    df.head?
    df??
    ?df
    np.*load*?
    df.rolling?
    dff.rolling?
    sum?
    pandas?
    %time what is this
    %%bash⏎echo what is the time?
    !echo what is the time?
    files = !ls the big folder
    /usr/bin/python
"""
BROKEN_CODE = """
    improt numpy as np
    import numpy sa np
    import numpy np
    i mport os
    import sqrt from math
    list a
    Import pandas as pd
    form os import path
    from sklearn.metrics improt r2_score
    for i in range(10)⏎    print(i)
    For row in rows:⏎    print(row)
    fro i in range(10):⏎    print(i)
    for each row in rows:⏎    print(row)
    if x > 1⏎    pass
    else if x > 1:
    def mean of(x):
    print "Which region grew the fastest?"
    print x
    pritn x
    print("Which region grew the fastest?)
    print(Which region grew the fastest)
    title = Which region grew the fastest?"
    my list = [1, 2]
    list of names = []
    keep cols = ["a"]
    sales sum
    first name + last name
    model.fit on train
    print first name
    housing shape
    len df
    count 0
    from scipy im
    return total
    class Model
    @app.route("/")
    @tool def price(item):
    load data("a.csv")
    the words of this'.split()
    for word ni words:⏎    print(word)
    With open(path) as f:⏎    pass
    df head()
    sum values)
    país shape
    np empty?
    run helpers.ipynb
    show results
    pd.read_csv(the file.csv)
    >>> what = 1⏎>>> what⏎1
    In [1]: x = 1
    load the data⏎df = pd.read_csv("a.csv")
"""
OTHER_CODE = """
    pip install pandas
    pip install pandas numpy scipy matplotlib seaborn
    Pip install requests
    conda create -n work python
    ls
    ls -la
    cd my data
    rm old.csv
    store df
    reset -f
    git status
    git commit -m "fix the plot"
    git push origin main
    which python
    find . -name "*.csv"
    echo this is the end
    sometool run job
    matplotlib inline
    SELECT name FROM users WHERE age > 30
    select name, age from users order by age
    select * from users
    CREATE TABLE users (id int)
    with recent as (select 1) select * from recent
    library(ggplot2)
    fit <- lm(y ~ x, data = df)
    df %>% filter(x > 1)
    public static void main(String[] args) {
    using namespace std;
    const total = 0;
    a > b ? a : b
"""


@pytest.mark.parametrize(
    "block",
    [SENTENCES, TERSE, KEYWORD_FIRST, OTHER_LANGUAGES, PARSES_YET_IS_PROSE, WITH_PASTED_CODE],
)
def test_prose_is_sent(block):
    assert [cell for cell in cells(block) if not sent(cell)] == []


@pytest.mark.parametrize("block", [VALID_CODE, IPYTHON, BROKEN_CODE, OTHER_CODE])
def test_code_is_never_sent(block):
    assert [cell for cell in cells(block) if sent(cell)] == []


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("ok", "ok"),
        ("why?", "why"),
        ("outliers?", "outliers"),
        ("top 10", "top_10"),
        ("feature importance", "feature_importance"),
        ("plot @sales", "plot"),
        ("what is x", "what"),
        ("继续", "继续"),
    ],
)
def test_a_variable_wins_over_a_word(cell, name):
    assert sent(cell)
    assert not sent(cell, NAMESPACE | {name})


@pytest.mark.parametrize("cell", ["", " \n\t\r\n", "\ufeff", "\x00"])
def test_an_empty_cell_is_not_a_prompt(cell):
    assert not sent(cell)
    assert not might_be_prose(cell)


@pytest.mark.parametrize(
    "unit", ["(", "[{", "'", '"', "`", "\\", "a.", "1,", " ", "\n", "x\n", "-"]
)
def test_a_huge_cell_is_routed_by_how_it_starts(unit):
    filler = unit * 1_000_000
    assert not sent("x = " + filler)
    assert not sent(filler + "?")
    assert sent("What is wrong with this?\n" + filler)


def test_a_first_line_keeps_any_cell_at_home():
    for cell in cells(SENTENCES.rstrip() + WITH_PASTED_CODE):
        assert not sent(f"# python\n{cell}") and not might_be_prose(f"# python\n{cell}")


def test_the_measured_sets_keep_their_scores():
    folder = Path(__file__).parents[2] / "benchmarks/routing_sets"
    terse, broken = (
        cells((folder / f"{name}_held_out.txt").read_text("utf-8")) for name in ("terse", "broken")
    )
    assert sum(map(sent, terse)) >= 0.95 * len(terse)
    assert sum(sent(cell, set()) for cell in broken) <= 2


def test_an_indented_continue_is_part_of_a_loop():
    assert not sent("        continue")


def test_the_hint_is_for_cells_that_could_be_prose():
    doubtful = cells("""
        df summary
        @df
        forecast
        季度报告
        load the data⏎df = pd.read_csv("a.csv")
        # Task⏎Find the best month
        Traceback (most recent call last):⏎KeyError: 'a'
    """)
    assert [cell for cell in doubtful if sent(cell) or not might_be_prose(cell)] == []


def test_the_hint_stays_off_plain_mistakes():
    mistakes = cells("""
        dff
        dff.head()
        x = (1,
        for i in range(3)
        print "hello"
        pip install pandas
        import numpy as np⏎np.array(
        %time x +
    """)
    assert [cell for cell in mistakes if might_be_prose(cell)] == []
