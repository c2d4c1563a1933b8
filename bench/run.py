#!/usr/bin/env python3
"""Time eight kernels on tc's CPU device, on OpenCL runtimes and on the JVM, and check each result.

docs/benchmarks.md describes the method.
"""

import argparse
import os
import shlex
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

from cases import KERNELS, Case
from runners import HERE, Failure, Round, Runner, run_round, stage


@dataclass
class Result:
    """One kernel on one runner."""

    rounds: list[Round] = field(default_factory=list)
    error: str = ""

    def best(self, figure: str) -> float | None:
        times: list[float | None] = [getattr(each, figure) for each in self.rounds]
        return None if self.error else min(filter(None, times), default=None)


Row = dict[Runner, Result]


def measure(kernel: str, case: Case, runners: list[Runner], rounds: int, repeat: int) -> Row:
    """Takes the runners in turn in each round, so that a slow spell of the machine hits them all."""
    row = {runner: Result() for runner in runners}
    with tempfile.TemporaryDirectory() as inputs:
        arguments = stage(case, Path(inputs))
        for _ in range(rounds):
            for runner, result in row.items():
                try:
                    if not result.error:
                        result.rounds.append(run_round(runner, kernel, case, arguments, repeat))
                except Failure as error:
                    result.error = str(error)
    return row


def tc_over(kind: str, row: Row, figure: str) -> float | None:
    """tc's time divided by that of the fastest runner of this kind."""

    def fastest(wanted: str) -> float | None:
        times = (result.best(figure) for runner, result in row.items() if runner.kind == wanted)
        return min(filter(None, times), default=None)

    ours, theirs = fastest("tc"), fastest(kind)
    return ours / theirs if ours and theirs else None


def print_line(cells: list[str]) -> None:
    print(f"| {cells[0]:13} | " + " | ".join(f"{cell:>12}" for cell in cells[1:]) + " |")


def print_table(table: dict[str, Row], figure: str, ratios: dict[str, dict[str, float]]) -> None:
    runners = [r for r in next(iter(table.values())) if figure == "launch_ms" or r.kind != "jvm"]
    ratios = {title: column for title, column in ratios.items() if column}
    print()
    print_line([figure.replace("_", ", "), *(runner.label for runner in runners), *ratios])
    print_line(["---", *["---:"] * (len(runners) + len(ratios))])
    for kernel, row in table.items():
        times = [row[runner].best(figure) for runner in runners]
        cells = [f"{time:.3f}" if time else "failed" for time in times]
        cells += [f"{c[kernel]:.2f}" if kernel in c else "-" for c in ratios.values()]
        print_line([kernel, *cells])
    print()


def report(table: dict[str, Row]) -> None:
    def column(kind: str, figure: str) -> dict[str, float]:
        return {k: ratio for k, row in table.items() if (ratio := tc_over(kind, row, figure))}

    launch = {"tc / OpenCL": column("opencl", "launch_ms"), "tc / JVM": column("jvm", "launch_ms")}
    print_table(table, "launch_ms", launch)
    for title, ratios in launch.items():
        if ratios:
            worst = max(ratios, key=ratios.__getitem__)
            mean = geometric_mean(ratios.values())
            print(f"{title}: geometric mean {mean:.2f}, worst {ratios[worst]:.2f} ({worst})")

    speedups = {kernel: 1 / ratio for kernel, ratio in column("opencl", "compile_ms").items()}
    print_table(table, "compile_ms", {"OpenCL / tc": speedups})
    if speedups:
        print(f"OpenCL / tc: median {median(speedups.values()):.0f}\n")

    for runner, result in next(iter(table.values())).items():
        if result.rounds and result.rounds[0].device:
            print(f"{runner.label}: {result.rounds[0].device}")


def opencl_runner(text: str) -> Runner:
    label, _, path = text.partition("=")
    if not os.path.exists(path):
        raise argparse.ArgumentTypeError(f"{text}: expected NAME=PATH, with a path that exists")
    return Runner(label, "opencl", os.path.abspath(path))


def parse_options() -> argparse.Namespace:
    java_home = os.environ.get("JAVA_HOME")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tc", default=str(HERE.parent / "target/release/tc"), help="default: the release build")
    add("--tc-options", type=shlex.split, default=[], help="such as --tc-options='--cpu avx2'")
    add("--java", default=f"{java_home}/bin/java" if java_home else "java")
    add(
        "--opencl",
        type=opencl_runner,
        action="append",
        default=[],
        metavar="NAME=PATH",
        help="an OpenCL runtime, by its .icd file or vendors folder; may be repeated",
    )
    add("--runners", nargs="+", metavar="NAME", help="among tc, jvm and the OpenCL names")
    add("--kernels", nargs="+", choices=KERNELS, default=list(KERNELS), metavar="NAME")
    add("--size", choices=("small", "full"), default="full", help="small only checks results")
    add("--rounds", type=int, default=3, help="processes for each kernel and runner")
    add("--repeat", type=int, default=10, help="launches in each process")
    options = parser.parse_args()
    if options.rounds < 1 or options.repeat < 2:
        parser.error("at least 1 round and 2 launches are needed")

    tc = Runner("tc", "tc", options.tc, tuple(options.tc_options))
    known = {r.label: r for r in (tc, *options.opencl, Runner("jvm", "jvm", options.java))}
    if not set(options.runners or []) <= set(known):
        parser.error(f"the runners are: {', '.join(known)}")
    options.runners = [known[label] for label in options.runners or known]
    return options


def main() -> int:
    options = parse_options()
    table = {}
    for kernel in options.kernels:
        print(f"measuring {kernel}", file=sys.stderr)
        case = KERNELS[kernel](options.size == "full", np.random.default_rng(list(kernel.encode())))
        table[kernel] = measure(kernel, case, options.runners, options.rounds, options.repeat)
    report(table)
    failures = [
        f"FAILED {kernel} on {runner.label}: {result.error}"
        for kernel, row in table.items()
        for runner, result in row.items()
        if result.error
    ]
    print("\n".join(failures) or "Every result is right.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
