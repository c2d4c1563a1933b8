#!/usr/bin/env python3
"""Time the CUDA that tc prints from OpenCL C against the same kernels written in CUDA.

`print` needs tc and clang, and `time` an NVIDIA GPU and CuPy, so they can run on different
machines. dev/docs/benchmarks.md describes the method.
"""

# This file must not be named cuda.py, which would hide the package `cuda` that CuPy imports.

import argparse
import multiprocessing
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from buffers import Failure, initial, verify_buffers
from case import Case
from cases import make_case
from runners import HERE, print_kernel, printed_name
from tables import Column, Figures, divide, print_table

TWINS = HERE / "cuda"
BLOCK = 256  # threads, where a case leaves the group size open
TURNS, LAUNCHES = 10, 30
TIMEOUT_S = 60


def load_cupy() -> Any:
    import cupy  # type: ignore[import-not-found, unused-ignore]

    return cupy


def upload(case: Case) -> tuple[Any, ...]:
    """CuPy passes Python's own numbers in 64 bits, and these kernels take 32."""
    narrow: dict[type, Any] = {int: np.int32, float: np.float32}
    cupy = load_cupy()
    return tuple(
        narrow[type(arg)](arg) if isinstance(arg, (int, float)) else cupy.asarray(initial(arg))
        for arg in case.args
    )


def launch(function: Any, case: Case, arguments: tuple[Any, ...]) -> None:
    block = case.local or (BLOCK,)
    function(tuple(-(-n // size) for n, size in zip(case.extent, block)), block, arguments)


def build_and_check(path: Path, case: Case) -> Any:
    """With CuPy's own options for NVRTC, which flush subnormal floats to zero."""
    try:
        source, arguments = path.read_text(), upload(case)
        function = load_cupy().RawKernel(source, printed_name(source))
        launch(function, case, arguments)
        verify_buffers(case, lambda index: arguments[index].get())
    except Exception as error:
        raise Failure(f"{path}: {error}") from error
    return function


def fastest_ms(function: Any, case: Case, arguments: tuple[Any, ...]) -> float:
    """Queues all launches before it waits, so that the time to submit one is not counted."""
    cuda = load_cupy().cuda
    events = [cuda.Event() for _ in range(LAUNCHES)]
    for event in events:
        launch(function, case, arguments)
        event.record()
    events[-1].synchronize()
    return float(min(cuda.get_elapsed_time(*pair) for pair in pairwise(events)))


def compare(kernel: str, folder: Path, size: str) -> list[float]:
    """The fastest launch in µs of the printed kernel and of its twin, on the same buffers."""
    case = make_case(kernel, size)
    functions = [build_and_check(place / f"{kernel}.cu", case) for place in (folder, TWINS)]
    arguments = upload(case)
    turns = [[fastest_ms(each, case, arguments) for each in functions] for _ in range(TURNS)]
    return [1e3 * min(times) for times in zip(*turns)]


def device_name() -> str:
    return str(load_cupy().cuda.runtime.getDeviceProperties(0)["name"].decode())


def time_all(options: argparse.Namespace) -> int:
    """A fault spoils a CUDA context for good, so it lives in a worker that is replaced."""
    printed: Figures = {}
    written: Figures = {}
    context = multiprocessing.get_context("spawn")
    worker = context.Pool(1)
    print(f"{worker.apply(device_name)}\n", flush=True)
    for kernel in options.kernels:
        try:
            job = worker.apply_async(compare, (kernel, options.folder, options.size))
            printed[kernel], written[kernel] = job.get(TIMEOUT_S)
            print(f"{kernel}: {printed[kernel]:.1f} and {written[kernel]:.1f} µs", file=sys.stderr)
        except Exception as error:  # noqa: BLE001
            print(f"FAILED {kernel}: {error!r}", flush=True)
            worker.terminate()
            worker = context.Pool(1)
    worker.terminate()
    columns = [Column("Printed, µs", printed, ".1f"), Column("Written, µs", written, ".1f")]
    ratio = Column("Printed / written", divide(printed, written), worst="largest")
    print_table("Kernel", options.kernels, [*columns, ratio])
    return int(printed.keys() != set(options.kernels))


def print_all(options: argparse.Namespace) -> int:
    options.folder.mkdir(parents=True, exist_ok=True)
    status = 0
    for kernel in options.kernels:
        path = str(options.folder / f"{kernel}.cu")
        try:
            print_kernel(options.tc, "cuda", kernel, path)
        except Failure as error:
            print(f"FAILED {kernel}: {error}")
            status = 1
    return status


def main() -> int:
    kernels = sorted(path.stem for path in TWINS.glob("*.cu"))
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("step", choices=("print", "time"))
    add("folder", type=Path, help="holds the printed source")
    add(
        "--tc",
        default=str(HERE.parents[1] / "target/release/tc"),
        help="default: the release build",
    )
    add("--kernels", nargs="+", choices=kernels, default=kernels, metavar="NAME")
    add("--size", choices=("small", "full"), default="full", help="small only checks results")
    options = parser.parse_args()
    return (print_all if options.step == "print" else time_all)(options)


if __name__ == "__main__":
    sys.exit(main())
