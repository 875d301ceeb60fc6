"""InfiAgent-DABench's questions, and the fixed ways to take a part of them."""

import json
import random
import sys
from pathlib import Path

from scoring import Question

PARTS = ("all", "tuning", "held-out")


def add_arguments(parser):
    parser.add_argument(
        "--part",
        choices=PARTS,
        default="all",
        help="of the easy questions in order of id, the 1st, 3rd, 5th and so on are for tuning, "
        "and the others are held out",
    )
    parser.add_argument("--sample", type=int, help="ask only this many, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--log", type=Path, help="write each answer and its code here, as JSONL")


def sample(questions, count, seed):
    if count is None:
        return questions
    if not 0 < count <= len(questions):
        sys.exit(f"--sample must be from 1 to {len(questions)}")
    return random.Random(seed).sample(questions, count)


def questions(folder, part):
    def read(name):
        lines = (folder / name).read_text("utf-8-sig").split("\n")
        return [json.loads(line) for line in lines if line.strip()]

    try:
        labels = {each["id"]: dict(each["common_answers"]) for each in read("da-dev-labels.jsonl")}
        found = [
            Question(
                each["id"],
                f"The table is in df. {each['question']}\n{each['constraints']}\n"
                f"Give the answer in this format: {each['format']}",
                folder / "da-dev-tables" / each["file_name"],
                labels[each["id"]],
            )
            for each in _part(read("da-dev-questions.jsonl"), part)
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(
            f"{folder} does not hold InfiAgent-DABench ({type(error).__name__}: {error}). Name the "
            "folder with da-dev-questions.jsonl, da-dev-labels.jsonl and da-dev-tables."
        )
    if not found:
        sys.exit(f"{folder} has no questions.")
    if missing := [each.table for each in found if not each.table.is_file()]:
        sys.exit(f"{missing[0]} is missing. Fetch the whole of da-dev-tables.")
    return found


def _part(entries, part):
    if part == "all":
        return entries
    easy = sorted((each for each in entries if each["level"] == "easy"), key=lambda e: e["id"])
    return easy[0::2] if part == "tuning" else easy[1::2]
