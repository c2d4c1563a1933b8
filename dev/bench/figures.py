#!/usr/bin/env python3
"""Measure tc's CPU device against OpenCL runtimes and the machine's limits, and check each result.

Prints Markdown tables, and can draw a chart. dev/docs/benchmarks.md describes the method.
"""

import argparse
import sys
from inspect import getdoc
from pathlib import Path

from buffers import Failure
from cases import KERNELS
from measure import add_runner_options, add_timing_options, print_devices, verdict
from parts import PARTS, Bench


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_runner_options(parser, KERNELS)
    add_timing_options(parser, rounds=2)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    add("--chart", type=Path, metavar="FILE.svg", help="draw the ratios of the part `run`")
    add("--cc", default="cc", help="the C compiler, for the part `roofline`")
    options = parser.parse_args()
    if options.parts == ["printed"] and not options.opencl:
        parser.error("the part `printed` needs --opencl")
    if options.chart and not (options.opencl and "run" in options.parts):
        parser.error("--chart needs --opencl and the part `run`")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"{options.chart.parent} is no folder")

    bench = Bench(options)
    try:
        for kernel in options.kernels:
            bench.add(kernel)
        for part in options.parts:
            print(f"## {part}\n\n{getdoc(PARTS[part])}\n")
            PARTS[part](bench)
    except Failure as error:
        sys.exit(str(error))
    print_devices(bench.table)
    return verdict(bench.table)


if __name__ == "__main__":
    sys.exit(main())
