"""All that a small model is told. Each word costs time, and the wording was found by measuring."""

INSTRUCTIONS = "You are a data analyst in the user's Python notebook. Be brief."
CODE_RULES = """\
You cannot see the data. To answer a question about it, reply with only one short ```python block \
that prints the result. You will be shown the output, and then you answer.
The variables already exist: never load a file or make up data. Use exact column names.
Answer greetings and general questions in words, with no code."""
FUNCTION_RULES = "To call one of these functions, reply with only a ```python block that calls it:"

OUTPUT = "Output:\n{}"
PLOT_SHOWN = "[The plot is shown to the user.]"
ANSWER = "Now answer the question from this output, in one sentence, with no code."
ANSWER_IN_FORM = (
    "{}\nReply with only that, filled in from the output. Use the words that it allows, "
    "and put no quotes around a value."
)
KEEP_THE_FORM = "Write it again exactly in the format, with {}"
ANSWER_AS_VALUE = 'Reply with only JSON: {{"value": ...}}, where the value is {}.'
NOTHING_PRINTED = "It printed nothing. If there is a result, print it. If not, say what you did."
NOTHING_MATCHED = (
    "No row matched. Reply with only a corrected ```python block, or say that nothing matched."
)
FAILED = "The code failed:\n{}\nReply with only a corrected ```python block."
NO_SUCH_FILE = "Do not load a file. The data is already in {}."
NO_SUCH_NAME = "The data is in {}."
NO_SUCH_COLUMN = "The closest name is {!r}."
NOT_RUN = "The call did not succeed: {}"

CODE_FIRST = "First reply with only a simple ```python block that prints what is needed from {}."
IS_IT_ABOUT_DATA = "Is my question about the data in {}? Reply with only yes or no."
COMPUTE_IT = "Do not guess. Reply with only a ```python block that computes it from {}."
SAME_FAILURE = "That same code has already failed. Write it in a different way."
ALREADY_RAN = "That has already run. Use its output, and do not run it again."
NOT_IN_OUTPUT = "The output does not have {}. Answer with only the figures that it has."
NOT_ABOUT = "The result is not about {}. Answer again in one sentence."
GIVE_THE_FIGURE = "Answer again in one sentence, with the figure."
PLAIN_ARGUMENTS = "Write only the call, with plain values as its arguments."

# These join the question when the first code for it lacks something.
NEEDS_ROWS = "Use only the rows where {}."
NEEDS_NUMBER = "Use the {} in a condition."
NEEDS_COLUMN = "It needs the column {!r}."
NEEDS_METHOD = "It needs .{}()."
NEEDS_MISSING = "Count missing values like this: {}[column].isna().sum()"
NEEDS_DISTINCT = "Count the different values of {!r} with .nunique()."
NEEDS_COUNT = "Count rows like this: len({}[condition])"
NEEDS_CONDITIONS = "Choose rows like this: {}[(first condition) & (second condition)]"
NEEDS_CHOICE = "Choose the rows like this: {}"
FOLLOW = "Follow this: {}"
FOLLOW_EITHER_WAY = "Follow this, with idxmax or idxmin: {}"

# These are said to the user, in place of the model's answer or after it.
NO_CODE_SUCCEEDED = (
    "No code succeeded, so I have no answer. Reword the question or name the columns to use, "
    "or try a larger model."
)
CALL_REFUSED = "No code succeeded, so I have no answer: the call was denied or could not be made."
LAST_CODE_FAILED = "My last code failed, so I have no answer. What ran before it is shown above."
PLOT_ONLY = "Here is the plot."
NO_CODE_RAN = "No code ran, so this was not computed from your data."
OUTPUT_ONLY = "The code printed:\n\n{}"
NOTHING_TO_REPORT = "The code ran, but it printed no result, so I have no figure to give."
