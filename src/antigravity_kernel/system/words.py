"""Lists of words, and the plurals of English nouns."""

import re


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def singulars(word: str) -> list[str]:
    """The word itself, and each that it could be the plural of."""
    return [word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)]
