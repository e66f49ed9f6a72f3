"""docs/reference.md names all that a user can type, and all that a script can read."""

import json
import re

from release_gc.cli.flags import SPELLINGS
from release_gc.model import kinds
from release_gc.model.explanation import Ancestor, Explanation
from release_gc.model.objects import Manager, Obj, ReleaseId
from release_gc.model.outcome import BackupEntry, Change, Outcome
from release_gc.model.plan import Item, Missing, Plan, Problem, Reason, ReleaseSummary, Stuck, Wave
from release_gc.model.saved_plan import Cluster, Origin
from release_gc.model.settings import Settings
from release_gc.report.document import as_text
from tests.harness.shell import REPOSITORY

QUOTED = re.findall(r"`([^`\n]+)`", (REPOSITORY / "docs" / "reference.md").read_text())
WORDS = {word for text in QUOTED for word in re.findall(r"[-\w]+", text)}


def test_every_flag_is_in_the_reference():
    assert not SPELLINGS.keys() - WORDS


def test_every_key_of_the_document_is_in_the_reference():
    shop = ReleaseId("apps", "shop")
    obj = Obj.of(kinds.SECRET, {"name": "a", "uid": "1"})._replace(managers=(Manager("helm", 0, True, False, False),))
    item = Item(obj, "v1", (shop,), (Reason("hook", ""),), (), Wave.REST, stuck=Stuck(""))
    plan = Plan((ReleaseSummary(shop, ""),), (item,), (Missing(obj.ref, "v1", shop),), (Problem("", ""),))
    answer = Explanation(obj, "v1", (Ancestor(obj.ref, "", obj.ref, "gone"),), (), item, (), shop, "", 0)
    outcome = Outcome(plan=plan, changes=[Change("", None, "")], origin=Origin(Cluster("", ""), Settings()),
                      explanation=answer, backups=[BackupEntry("a", 0)], restored_from="a")
    keys = set()
    json.loads(as_text(outcome, "json", ""), object_hook=keys.update)
    assert len(keys) > 70 and keys - WORDS == set()
