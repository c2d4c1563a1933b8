"""Running one kernel in a fresh process of tc, an OpenCL runtime or the JVM, and checking it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, Literal

import numpy as np

from cases import Array, Case, Out

HERE = Path(__file__).resolve().parent
CLASSES = str(HERE.parent / "java" / "classes")
GUARD = 64  # poisoned elements after each output, to catch stores past a ragged tail
TIMEOUT_S = 600


class Failure(Exception):
    """A runner gave no result, or a wrong one."""


@dataclass(frozen=True)
class Runner:
    label: str
    kind: Literal["tc", "opencl", "jvm"]
    path: str  # the program, or for OpenCL the value of OCL_ICD_VENDORS
    options: tuple[str, ...] = ()


@dataclass
class Round:
    """The times from one process."""

    launch_ms: float  # the fastest launch
    compile_ms: float | None  # the JVM has none
    device: str


def poison(dtype: np.dtype[Any], count: int) -> Array:
    return np.full(count * dtype.itemsize, 0xDB, np.uint8).view(dtype)


def stage(case: Case, folder: Path) -> list[str]:
    """Writes the case's buffers to `folder`, and returns its arguments as command-line words."""
    words = []
    for index, arg in enumerate(case.args):
        if isinstance(arg, Out):
            data = poison(arg.want.dtype, arg.want.size + GUARD)
            if arg.start is not None:
                data[:-GUARD] = arg.start.ravel()
            arg = data
        if isinstance(arg, np.ndarray):
            words.append(str(folder / f"in{index}.npy"))
            np.save(words[-1], arg.ravel())
        else:
            words.append(str(arg))
    return words


def verify(case: Case, folder: Path) -> None:
    for index, arg in enumerate(case.args):
        if isinstance(arg, Out):
            want = np.append(arg.want, poison(arg.want.dtype, GUARD))
        elif isinstance(arg, np.ndarray):
            want = arg.ravel()
        else:
            continue
        got = np.load(folder / f"arg{index}.npy")
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            raise Failure(f"arg{index} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
        good = got.view(f"u{got.itemsize}") == want.view(f"u{got.itemsize}")
        if isinstance(arg, Out) and want.dtype.kind == "f":
            good[:-GUARD] = np.isclose(got[:-GUARD], want[:-GUARD], case.rtol, case.atol)
        if not good.all():
            at = good.argmin()
            raise Failure(
                f"arg{index} has {good.size - good.sum()} of {good.size} elements wrong, "
                f"first [{at}] = {got[at]!s}, want {want[at]!s}"
            )


def launch_options(case: Case) -> list[str]:
    options = ["--global", ",".join(map(str, case.global_size))]
    return options + (["--local", ",".join(map(str, case.local))] if case.local else [])


def command(runner: Runner, kernel: str, case: Case, out: str, repeat: int) -> list[str]:
    """All that precedes the kernel's arguments."""
    first, *rest = kernel.split("_")
    method = first + "".join(word.title() for word in rest)
    if runner.kind == "jvm":
        return [runner.path, "-cp", CLASSES, "bench.Runner", method, out, str(repeat)]
    if runner.kind == "opencl":
        words = [sys.executable, str(HERE / "clrun.py"), str(HERE / "opencl" / f"{kernel}.cl")]
        words += [kernel, *launch_options(case)]
    else:
        words = [runner.path, "run", "--cp", CLASSES, "com.example.Suite", method]
        words += ["--device", "cpu", "--json", *runner.options]
        words += launch_options(case) if case.uses_context else []
        words += ["--strict-fp"] if case.strict_fp else []
    return [*words, "--out", out, "--repeat", str(repeat), "--"]


def run_round(runner: Runner, kernel: str, case: Case, arguments: list[str], repeat: int) -> Round:
    with tempfile.TemporaryDirectory() as out:
        env = dict(os.environ)
        if runner.kind == "opencl":
            env |= {"OCL_ICD_VENDORS": runner.path, "OCL_ICD_FILENAMES": ""}
            env |= {"POCL_KERNEL_CACHE": "0", "POCL_CACHE_DIR": f"{out}/cache"}
        words = command(runner, kernel, case, out, repeat) + arguments
        try:
            done = subprocess.run(
                words, stdout=subprocess.PIPE, env=env, timeout=TIMEOUT_S, check=False
            )
            if done.returncode:
                raise Failure(f"status {done.returncode} from {shlex.join(words)}")
            report = json.loads(done.stdout)
            verify(case, Path(out))
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise Failure(str(error)) from error
    launches, compile_ms = report["launch_ms"], report.get("compile_ms")
    if len(launches) != repeat or min(launches) <= 0:
        raise Failure(f"expected {repeat} positive launch times: {report}")
    if runner.kind == "opencl":
        # PoCL generates machine code only at the first launch, when it knows the group size.
        compile_ms += max(0.0, launches[0] - median(launches[1:]))
    return Round(min(launches), compile_ms, report.get("device", ""))
