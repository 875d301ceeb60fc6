"""An analysis of the Palmer penguins in ten prompts, each with the call and answer that it gets."""

SETUP = "import pandas as pd\npenguins = pd.read_csv('penguins.csv')"
FIRST_LOOK = "penguins.info()\npenguins.head()"
A_COLUMN = "flipper_length_mm"
A_LATE_RESULT = "0.76209"  # the share of the variance that the line explains

STEPS = [
    (
        "How many penguins are there of each species on each island?",
        "pd.crosstab(penguins.species, penguins.island)",
        "Adelie live on all three islands (44, 56 and 52). Gentoo (124) are only on Biscoe, and "
        "Chinstrap (68) only on Dream.",
    ),
    (
        "Which values are missing?",
        "penguins.isna().sum()",
        "Two birds lack all four measurements, and 11 lack a sex.",
    ),
    (
        "Drop the incomplete rows, and keep the rest as clean",
        "clean = penguins.dropna()\nlen(penguins), len(clean)",
        "`clean` has 333 of the 344 rows. I left `penguins` as it was.",
    ),
    (
        "Compare the body mass of the species, by sex",
        "clean.groupby(['species', 'sex']).body_mass_g.agg(['count', 'mean', 'std'])",
        "Gentoo are heaviest, at 5,485 g for males and 4,680 g for females. Adelie and Chinstrap "
        "are much alike, and males are heavier in every species.",
    ),
    (
        "How do the measurements correlate?",
        "clean.drop(columns='year').corr(numeric_only=True)",
        "Flipper length and mass go together most (0.87). Bill depth falls as the others rise.",
    ),
    (
        "Does that hold for bill depth within each species?",
        "clean.groupby('species').apply(lambda d: d.bill_depth_mm.corr(d.body_mass_g))",
        "No, it reverses: within each species it is between 0.58 and 0.72. Gentoo, which are heavy "
        "and have shallow bills, make the overall figure negative.",
    ),
    (
        "Plot mass against flipper length",
        "import matplotlib.pyplot as plt\nfor name, d in clean.groupby('species'):\n"
        "    plt.scatter(d.flipper_length_mm, d.body_mass_g, label=name)\n"
        "plt.xlabel('flipper (mm)'); plt.ylabel('mass (g)'); plt.legend();",
        "Mass rises steadily with flipper length, and Gentoo stand apart at the upper right.",
    ),
    (
        "Fit a line through them. How good is it?",
        "import numpy as np\nline = np.polyfit(clean.flipper_length_mm, clean.body_mass_g, 1)\n"
        "error = clean.body_mass_g - np.polyval(line, clean.flipper_length_mm)\n"
        "print(line, error.std(), 1 - error.var() / clean.body_mass_g.var())",
        "Each millimetre adds 50 g. The line explains 76% of the variance, and is off by 393 g.",
    ),
    (
        "Which five birds does it fit worst?",
        "clean.assign(error=error).loc[error.abs().nlargest(5).index]",
        "The table has them. Most are males that are heavier than their flippers suggest.",
    ),
    (
        "Write the findings to findings.md",
        None,  # a tool that we load on demand
        "I wrote them to `findings.md`.",
    ),
]
FINDINGS = "# Findings\n\n" + "\n".join(f"- {answer}" for _, _, answer in STEPS[:-1])
