#!/usr/bin/env python3
"""Check every kernel's results at small, ragged sizes: on both of tc's tiers, and as the OpenCL C
that tc prints on each OpenCL runtime. With --clang, the OpenCL C and CUDA sources must also give
the same bits through each of those compilers.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise

from cases import KERNELS, make_case
from measure import Result, Row, add_runner_options, measure, verdict
from runners import TIERS, Form, Runner, source_forms


def through(clang: str, form: Form, tc: str) -> Runner:
    """On one thread, so that atomics keep their order."""
    options = ("--tier=baseline", "--threads=1")
    return Runner(f"{form} through {clang}", "tc", tc, form, options, clang=clang)


def require_same_bits(results: list[Result]) -> None:
    for first, second in pairwise(result for result in results if result.rounds):
        if first.rounds[0].digest != second.rounds[0].digest:
            second.error = f"the results differ from those of {first.runner.label}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_runner_options(parser, KERNELS)
    parser.add_argument("--clang", nargs="+", default=[], metavar="PROGRAM")
    options = parser.parse_args()
    runners = [Runner(tier, "tc", options.tc, "bitcode", (f"--tier={tier}",)) for tier in TIERS]
    runners += [
        replace(peer, form="printed", options=("--cold",), printer=options.tc)
        for peer in options.opencl
    ]

    def check(kernel: str) -> Row:
        forms = source_forms(kernel)
        by_form = [[through(clang, form, options.tc) for clang in options.clang] for form in forms]
        all_runners = list(chain(runners, *by_form))
        row = measure(kernel, make_case(kernel, "small"), lambda _: all_runners, rounds=1, repeat=2)
        for alike in by_form:
            require_same_bits([row[runner.label] for runner in alike])
        return row

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return verdict(dict(zip(options.kernels, pool.map(check, options.kernels))))


if __name__ == "__main__":
    sys.exit(main())
