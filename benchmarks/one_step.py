"""Questions that one line of pandas answers, on six public tables from `vega_datasets`.

They were written before any tuning, and nothing was tuned to them. Each answer is computed here.
"""

from pathlib import Path

from scoring import Question


def questions(folder: Path) -> list[Question]:
    """The tables take turns, so that a server never has a question's table in its cache."""
    from vega_datasets import local_data

    tables = {
        "cars": (local_data.cars(), _cars),
        "weather": (local_data.seattle_weather(), _weather),
        "airports": (local_data.airports(), _airports),
        "stocks": (local_data.stocks(), _stocks),
        "barley": (local_data.barley(), _barley),
        "df": (local_data.iowa_electricity(), _electricity),
    }
    by_table = []
    for name, (table, ask) in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
        by_table.append([(name, prompt, str(answer)) for prompt, answer in ask(table).items()])
    mixed = [each for one_of_each in zip(*by_table, strict=True) for each in one_of_each]
    return [
        Question(number, prompt, folder / f"{name}.csv", {"answer": answer}, name)
        for number, (name, prompt, answer) in enumerate(mixed)
    ]


def _cars(cars):
    japanese = cars[cars.Origin == "Japan"]
    return {
        "What's the average mpg of the Japanese cars?": f"{japanese.Miles_per_Gallon.mean():.1f}",
        "how many cars have no horsepower recorded": cars.Horsepower.isna().sum(),
        "Name the heaviest car.": cars.Name[cars.Weight_in_lbs.idxmax()],
        "How strongly are weight and displacement correlated?": (
            f"{cars.Weight_in_lbs.corr(cars.Displacement):.2f}"
        ),
        "Count the European four-cylinder models in @cars": (
            ((cars.Origin == "Europe") & (cars.Cylinders == 4)).sum()
        ),
    }


def _weather(weather):
    return {
        "On how many days did it snow?": (weather.weather == "snow").sum(),
        "What was the lowest temperature ever recorded?": weather.temp_min.min(),
        "Total precipitation in 2014, please": (
            f"{weather[weather.date.dt.year == 2014].precipitation.sum():.0f}"
        ),
        "Which kind of weather has the highest average wind?": (
            weather.groupby("weather").wind.mean().idxmax()
        ),
        "What percentage of days had any precipitation at all?": (
            f"{100 * (weather.precipitation > 0).mean():.0f}"
        ),
    }


def _airports(airports):
    return {
        "How many airports are there in Texas?": (airports.state == "TX").sum(),
        "In which city is the airport with the code ORD?": (
            airports[airports.iata == "ORD"].city.item()
        ),
        "I need the median latitude.": f"{airports.latitude.median():.1f}",
        "number of different countries in airports?": airports.country.nunique(),
        "How many airports lie north of 60 degrees?": (airports.latitude > 60).sum(),
    }


def _stocks(stocks):
    prices = stocks.groupby("symbol").price
    return {
        "What was Apple's highest price?": f"{prices.max()['AAPL']:.0f}",
        "Which symbol has the fewest rows?": prices.size().idxmin(),
        "Give me the standard deviation of the IBM price.": f"{prices.std()['IBM']:.1f}",
        "What did MSFT cost on 2005-03-01?": (
            stocks[(stocks.symbol == "MSFT") & (stocks.date == "2005-03-01")].price.item()
        ),
        "Quel est le prix moyen de AMZN ?": f"{prices.mean()['AMZN']:.0f}",
    }


def _barley(barley):
    crop = barley["yield"]
    return {
        "Which site has the best mean yield?": crop.groupby(barley.site).mean().idxmax(),
        "Mean yield in 1932?": f"{crop[barley.year == 1932].mean():.1f}",
        "How many varieties were grown?": barley.variety.nunique(),
        "What is the 90th percentile of the yield?": f"{crop.quantile(0.9):.1f}",
        "Tell me the gap between the largest and the smallest yield.": (
            f"{crop.max() - crop.min():.1f}"
        ),
    }


def _electricity(df):
    renewable = df[df.source == "Renewables"]
    return {
        "Sum the net generation from renewables.": renewable.net_generation.sum(),
        "In what year did nuclear generation peak?": (
            df.year[df[df.source == "Nuclear Energy"].net_generation.idxmax()].year
        ),
        "What is the smallest value of net_generation in @df?": df.net_generation.min(),
        "how many rows have a net generation over 10000": (df.net_generation > 10000).sum(),
        "On average, how much came from fossil fuels per year?": (
            f"{df[df.source == 'Fossil Fuels'].net_generation.mean():.0f}"
        ),
    }
