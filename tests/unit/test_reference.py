"""docs/reference.md names all that a user can type, and all that a script can read."""

import re

from release_gc.cli.flags import SPELLINGS
from tests.harness.shell import REPOSITORY
from tests.unit.interface import evidence_names, hold_names, json_keys

PAGE = (REPOSITORY / "docs" / "reference.md").read_text()
WORDS = {word for text in re.findall(r"`([^`\n]+)`", PAGE) for word in re.findall(r"[-\w]+", text)}


def first_column(header):
    rows = PAGE.partition(f"\n| {header} |")[2].partition("\n\n")[0].splitlines()[2:]
    return {name for row in rows for name in re.findall(r"`(.+?)`", row.split("|")[1])}


def test_every_flag_is_in_the_reference():
    assert not SPELLINGS.keys() - WORDS


def test_every_key_of_the_document_is_in_the_reference():
    keys = {path.rpartition(".")[2] for path in json_keys()}
    assert len(keys) > 70 and keys - WORDS == set()


def test_the_reference_lists_the_rules_that_exist():
    assert first_column("evidence") == evidence_names() and first_column("hold") == hold_names()
