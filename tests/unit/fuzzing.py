"""Seeded damage for any reader, and the loop that holds it to two outcomes: a result, or a clear refusal.

    def test_a_damaged_plan_is_read_or_refused(tmp_path):
        fuzz(lambda random: damaged_json(random, PLAN), from_file(read_plan, tmp_path), Refusal)

For a long run, set FUZZ_SEED and FUZZ_ROUNDS.
"""

import json
import os
from collections import Counter
from random import Random

SEED = int(os.environ.get("FUZZ_SEED", "1"))
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "200"))
MISFITS = [None, True, 0, -1.5, 10**30, "", "\ud800", "\x1b[2J", "9999-99-99T99:99:99Z", [], [None], [[]], {},
           {"name": {}}]
SPLINTERS = [*"\n\t\r :-#&*!|>'\"\\{}[],?%@`\0\x85\u2028\ufeff", "\n  ", ": ", "---", "\n---\n", "\n...\n", "<<: ",
             "&a ", "*a", "!!int ", "!!float ", "!!binary ", "\\U", "\\x", "name: ", "\nitems:", "\nkind: List\n"]


def misshapen(random, value, chance=0.04):
    """A copy in which each value, by this chance, is of another type or is missing."""
    if random.random() < chance:
        return random.choice(MISFITS)
    if isinstance(value, dict):
        kept = (key for key in value if random.random() > chance / 4)
        return {key: misshapen(random, value[key], chance) for key in kept}
    return [misshapen(random, inner, chance) for inner in value] if isinstance(value, list) else value


def damaged(random, text):
    """With a few pieces of syntax put in, or characters taken out."""
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(text) + 1)
        text = text[:start] + random.choice(["", *SPLINTERS]) + text[start + random.choice([0, 0, 1, 5]):]
    return text


def damaged_bytes(random, raw):
    """With one byte changed, or cut off."""
    start = random.randrange(len(raw))
    return raw[:start] + random.randbytes(1) + (raw[start + 1:] if random.random() < 0.7 else b"")


def damaged_json(random, *values):
    """The bytes of a file of these documents, damaged in their shape, their syntax or their encoding."""
    text = "\n---\n".join(json.dumps(misshapen(random, value, 0.02)) for value in values)
    raw = (damaged(random, text) if random.random() < 0.2 else text).encode(random.choice(["utf-8", "utf-16"]))
    return damaged_bytes(random, raw) if random.random() < 0.2 else raw


def from_file(read, folder):
    """For a reader that takes a path."""
    def read_bytes(raw):
        (folder / "fuzzed").write_bytes(raw)
        return read(str(folder / "fuzzed"))
    return read_bytes


def fuzz(make, read, refusal, is_clear=lambda error, sample: bool(str(error))):
    """Any exception but `refusal` fails the test, and so does a run in which either outcome is rare."""
    random, endings = Random(SEED), Counter()
    for _ in range(ROUNDS):
        sample = make(random)
        try:
            read(sample)
            endings["read"] += 1
        except refusal as error:
            assert is_clear(error, sample), f"{error} for {sample!r}"
            endings["refused"] += 1
        except Exception as error:
            raise AssertionError(f"neither read nor refused: {sample!r}") from error
    assert min(endings["read"], endings["refused"]) > ROUNDS / 20, endings
