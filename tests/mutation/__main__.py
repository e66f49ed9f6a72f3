"""Turn each guard and each safety check off in turn, on a copy of the source, and fail unless some test then fails."""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.harness.shell import REPOSITORY
from tests.mutation import trial
from tests.mutation.mutation import Outdated
from tests.mutation.table import mutations


def survivors(root, chosen, workers):
    found = []
    with trial.copy_of(root) as original, ThreadPoolExecutor(workers) as pool:
        for mutation in chosen:
            mutation.source(original)
        list(pool.map(partial(trial.check_unchanged, original), dict.fromkeys(each.tests for each in chosen)))
        for mutation, failure in zip(chosen, pool.map(partial(trial.noticed_by, original), chosen)):
            print(f"noticed   {mutation}\n          by {failure}" if failure else f"SURVIVED  {mutation}", flush=True)
            if not failure:
                found.append(mutation)
    return found


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="try only the mutations whose line has such a word")
    parser.add_argument("--list", action="store_true", help="print the mutations, and run nothing")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    args = parser.parse_args()
    if args.workers < 1:
        parser.error("--workers must be at least 1")
    chosen = [each for each in mutations() if any(word in str(each) for word in args.words or [""])]
    if not chosen:
        parser.error("no mutation has such a word; --list prints them all")
    if args.list:
        print(*chosen, sep="\n")
        return 0
    start = time.monotonic()
    unnoticed = survivors(REPOSITORY, chosen, args.workers)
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
