"""Turn each guard and each safety check off in turn, on a copy of the source, and fail unless some test then fails."""

import argparse
import sys
import time
from functools import cache, partial

from tests.harness.shell import REPOSITORY
from tests.mutation import trial
from tests.mutation.mutation import Outdated
from tests.mutation.table import mutations


def survivors(root, chosen):
    found = []
    with trial.copy_of(root) as copy:
        for mutation in chosen:
            mutation.source(copy)
        rehearsal = cache(partial(trial.rehearse, copy))
        for mutation in chosen:
            failure = trial.noticed_by(copy, mutation, rehearsal(mutation.tests))
            print(f"noticed   {mutation}\n          by {failure}" if failure else f"SURVIVED  {mutation}", flush=True)
            if not failure:
                found.append(mutation)
    return found


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="try only the mutations whose line has such a word")
    parser.add_argument("--list", action="store_true", help="print the mutations, and run nothing")
    args = parser.parse_args()
    chosen = [each for each in mutations() if any(word in str(each) for word in args.words or [""])]
    if not chosen:
        parser.error("no mutation has such a word; --list prints them all")
    if args.list:
        print(*chosen, sep="\n")
        return 0
    start = time.monotonic()
    unnoticed = survivors(REPOSITORY, chosen)
    seconds = time.monotonic() - start
    print(f"\n{len(chosen) - len(unnoticed)} of {len(chosen)} mutations were noticed, in {seconds:.0f} s.")
    for mutation in unnoticed:
        print(f"No test fails under {mutation}")
    return int(bool(unnoticed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Outdated, trial.NoVerdict) as error:
        sys.exit(f"error: {error}")
