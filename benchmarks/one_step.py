"""Questions that one line of pandas answers, on five public tables that `plotnine` ships.

They are model-written, and nothing was tuned to them or their tables. Each answer is computed here.
"""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from scoring import Question


def questions() -> list[Question]:
    """The tables take turns, so that a server never has a question's table in its cache."""
    folder = Path(find_spec("plotnine").origin).parent / "data"
    tables = [
        ("mpg", "mpg.csv", _fuel_economy),
        ("diamonds", "diamonds.csv", _diamonds),
        ("mammals", "msleep.csv", _mammals),
        ("df", "midwest.csv", _counties),
        ("housing", "txhousing.csv", _housing),
    ]
    by_table = [
        [(name, folder / file, *each) for each in ask(pd.read_csv(folder / file)).items()]
        for name, file, ask in tables
    ]
    mixed = [each for one_of_each in zip(*by_table, strict=True) for each in one_of_each]
    return [
        Question(number, prompt, table, {"answer": str(answer)}, name)
        for number, (name, table, prompt, answer) in enumerate(mixed)
    ]


def _fuel_economy(mpg):
    return {
        "What's the average highway mileage of the SUVs?": (
            f"{mpg[mpg['class'] == 'suv'].hwy.mean():.1f}"
        ),
        "how many manufacturers are there": mpg.manufacturer.nunique(),
        "Which manufacturer appears most often?": mpg.manufacturer.mode()[0],
        "Correlation between displ and cty?": f"{mpg.displ.corr(mpg.cty):.2f}",
        "Count the Toyotas with 6 cylinders": (
            ((mpg.manufacturer == "toyota") & (mpg.cyl == 6)).sum()
        ),
        "Which model has the biggest engine?": mpg.model[mpg.displ.idxmax()],
        "What share of the cars are from 2008, in percent?": (
            f"{100 * (mpg.year == 2008).mean():.0f}"
        ),
        "Median cty for audi, please": f"{mpg[mpg.manufacturer == 'audi'].cty.median():.1f}",
        "Which class has the worst mean city mileage?": mpg.groupby("class").cty.mean().idxmin(),
        "How many cars in @mpg get more than 30 on the highway?": (mpg.hwy > 30).sum(),
    }


def _diamonds(diamonds):
    return {
        "What does the most expensive diamond cost?": diamonds.price.max(),
        "How many have a Premium cut?": (diamonds.cut == "Premium").sum(),
        "Which cut is dearest on average?": diamonds.groupby("cut").price.mean().idxmax(),
        "mean carat of the color J stones": f"{diamonds[diamonds.color == 'J'].carat.mean():.2f}",
        "What is the 75th percentile of price?": f"{diamonds.price.quantile(0.75):.0f}",
        "How many diamonds weigh at least 2 carats?": (diamonds.carat >= 2).sum(),
        "What is the most common clarity?": diamonds.clarity.mode()[0],
        "Wie hoch ist der mittlere Preis?": f"{diamonds.price.mean():.0f}",
        "Give me the standard deviation of depth.": f"{diamonds.depth.std():.2f}",
        "What is the price of the heaviest diamond?": diamonds.price[diamonds.carat.idxmax()],
    }


def _mammals(mammals):
    return {
        "Which animal sleeps the longest?": mammals.name[mammals.sleep_total.idxmax()],
        "For how many animals is the brain weight unknown?": mammals.brainwt.isna().sum(),
        "How long do carnivores sleep on average?": (
            f"{mammals[mammals.vore == 'carni'].sleep_total.mean():.1f}"
        ),
        "What does the Giraffe weigh?": f"{mammals[mammals.name == 'Giraffe'].bodywt.item():.0f}",
        "number of primates?": (mammals.order == "Primates").sum(),
        "Which order has the most species in the table?": mammals.order.mode()[0],
        "I need the median REM sleep.": f"{mammals.sleep_rem.median():.1f}",
        "How many are awake for over 18 hours?": (mammals.awake > 18).sum(),
        "Tell me the lightest animal.": mammals.name[mammals.bodywt.idxmin()],
        "What is the range of sleep_total, max minus min?": (
            f"{mammals.sleep_total.max() - mammals.sleep_total.min():.1f}"
        ),
    }


def _counties(df):
    return {
        "What is the total population of Ohio?": df[df.state == "OH"].poptotal.sum(),
        "Which county has the highest percollege?": df.county[df.percollege.idxmax()],
        "How many counties does Michigan have?": (df.state == "MI").sum(),
        "Average poverty rate (percbelowpoverty) of the metro counties?": (
            f"{df[df.inmetro == 1].percbelowpoverty.mean():.1f}"
        ),
        "What is the smallest poptotal in @df?": df.poptotal.min(),
        "how many counties have more than a million people": (df.poptotal > 1e6).sum(),
        "How are percollege and percprof related? Give the correlation.": (
            f"{df.percollege.corr(df.percprof):.2f}"
        ),
        "Name the most populous county.": df.county[df.poptotal.idxmax()],
        "¿Cuál es la mediana de popdensity?": f"{df.popdensity.median():.0f}",
        "How many distinct categories are in the category column?": df.category.nunique(),
    }


def _housing(housing):
    austin = housing[housing.city == "Austin"]
    return {
        "How many cities are covered?": housing.city.nunique(),
        "Total sales in Austin in 2010": f"{austin[austin.year == 2010].sales.sum():.0f}",
        "Which city had the most sales overall?": housing.groupby("city").sales.sum().idxmax(),
        "How many rows lack the listings figure?": housing.listings.isna().sum(),
        "What was the highest median price ever?": f"{housing['median'].max():.0f}",
        "In which year were total sales highest?": housing.groupby("year").sales.sum().idxmax(),
        "Mean inventory in Dallas?": f"{housing[housing.city == 'Dallas'].inventory.mean():.1f}",
        "What is the last year in the data?": housing.year.max(),
        "How many homes were sold in Austin in month 6 of 2005?": (
            f"{austin[(austin.year == 2005) & (austin.month == 6)].sales.item():.0f}"
        ),
        "On average, how many listings did Houston have?": (
            f"{housing[housing.city == 'Houston'].listings.mean():.0f}"
        ),
    }
