"""Running one kernel in a fresh process of tc, an OpenCL runtime or the JVM, and checking it."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Literal

from buffers import Failure, verify
from case import Case
from cases import source_of

HERE = Path(__file__).resolve().parent
CLASSES = str(HERE.parents[1] / "java" / "classes")
CLANG = [os.environ.get("CLANG", "clang-22"), "-cl-std=CL1.2", "--target=spir64", "-O2"]
TIERS = ("baseline", "optimized")
TIMEOUT_S = 600

# What a runner starts from. Bitcode is clang's, and printed OpenCL C is tc's.
Form = Literal["java", "source", "cuda", "bitcode", "printed"]
# What tc's disk cache holds at the start: nothing, another file of the language, or this file.
Cache = Literal["off", "empty", "other", "same"]


@dataclass(frozen=True)
class Runner:
    label: str
    kind: Literal["tc", "opencl", "jvm"]
    path: str  # the program, or for OpenCL the value of OCL_ICD_VENDORS
    form: Form
    options: tuple[str, ...] = ()
    warm_up: int = 0  # untimed launches that come first
    printer: str = ""  # the tc that makes the form `printed`
    cache: Cache = "off"
    clang: str = ""  # the one that tc runs, if not its own choice


@dataclass
class Round:
    """The times from one process."""

    launch_ms: float  # the fastest launch
    compile_ms: float | None  # the JVM has none
    device: str
    digest: str  # of the buffers after the first launch, where clangs are compared


def execute(words: list[str], env: dict[str, str] | None = None) -> str:
    """The standard output of a program that must succeed."""
    try:
        env = {**os.environ, **(env or {})}
        done = subprocess.run(
            words, stdout=subprocess.PIPE, text=True, env=env, timeout=TIMEOUT_S, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode:
        raise Failure(f"status {done.returncode} from {shlex.join(words)}")
    return done.stdout


def print_kernel(tc: str, target: str, kernel: str, path: str) -> None:
    execute([tc, "emit", f"--target={target}", str(source_of(kernel)), "-o", path])


def printed_name(source: str) -> str:
    """That of the one kernel in what tc printed. A name that the language reserves is changed."""
    return str(
        re.findall(r"(?:kernel|__global__) (?:__launch_bounds__\(.*\) )?void (\w+)\(", source)[0]
    )


def bitcode_of(kernel: str, folder: str) -> str:
    path = f"{folder}/{kernel}.bc"
    execute([*CLANG, "-emit-llvm", "-c", str(source_of(kernel)), "-o", path])
    return path


def cuda_twin(kernel: str) -> Path:
    return HERE / "cuda" / f"{kernel}.cu"


def source_forms(kernel: str) -> list[Form]:
    """Only the kernels of the first set are written in CUDA too."""
    return ["source", "cuda"] if cuda_twin(kernel).exists() else ["source"]


def entry(runner: Runner, kernel: str, folder: str) -> list[str]:
    """The words that name the kernel, after making the file that the runner's form needs."""
    source, stem = str(source_of(kernel)), f"{folder}/{kernel}"
    if runner.form == "java":
        first, *rest = kernel.split("_")
        method = first + "".join(word.title() for word in rest)
        return [method] if runner.kind == "jvm" else ["--cp", CLASSES, "com.example.Suite", method]
    if runner.form == "source":
        return [source, kernel]
    if runner.form == "cuda":
        return [str(cuda_twin(kernel)), kernel]
    if runner.form == "printed":
        print_kernel(runner.printer, "opencl", kernel, f"{stem}.cl")
        return [f"{stem}.cl", printed_name(Path(f"{stem}.cl").read_text())]
    return [bitcode_of(kernel, folder), kernel]


def launch_options(case: Case) -> list[str]:
    options = ["--global", ",".join(map(str, case.global_size))]
    return options + (["--local", ",".join(map(str, case.local))] if case.local else [])


def command(runner: Runner, kernel: str, case: Case, out: str, repeat: int) -> list[str]:
    """All that precedes the kernel's arguments."""
    words = entry(runner, kernel, out)
    if runner.kind == "jvm":
        return [runner.path, "-cp", CLASSES, "bench.Runner", *words, out, str(repeat)]
    if runner.kind == "opencl":
        words = [sys.executable, str(HERE / "clrun.py"), *words]
    else:
        words = [runner.path, "run", *words, "--device", "cpu", "--json"]
    words += launch_options(case) if runner.form != "java" or case.uses_context else []
    words += ["--strict-fp"] if runner.form == "java" and case.strict_fp else []
    return [*words, *runner.options, "--out", out, "--repeat", str(repeat), "--"]


def warm_compile_ms(tc: str, kernel: str, case: Case) -> float:
    """From IR text to runnable code, in a process that has done so before."""
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/{kernel}.tcir"
        execute([tc, "emit", "--target=ir", bitcode_of(kernel, folder), "-o", file])
        bench = ["cargo", "bench", "-q", f"--manifest-path={HERE.parents[1] / 'Cargo.toml'}"]
        sizes = launch_options(case)[1::2]
        return float(execute([*bench, "--bench=compiler", "--", "file", file, *sizes]))


def prepare_tc(runner: Runner, kernel: str, folder: str) -> dict[str, str]:
    """Fills a new disk cache as the runner asks, and gives tc's environment."""
    env = {"TC_CACHE_DIR": "" if runner.cache == "off" else f"{folder}/cache"}
    env |= {"CLANG": runner.clang} if runner.clang else {}
    if runner.cache in ("other", "same"):
        other = "stencil" if kernel == "saxpy" else "saxpy"
        file = entry(runner, kernel if runner.cache == "same" else other, folder)[0]
        execute([runner.path, "list", file], env)
    return env


def digest_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(folder.glob("arg*.npy")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def run_round(runner: Runner, kernel: str, case: Case, arguments: list[str], repeat: int) -> Round:
    with tempfile.TemporaryDirectory() as out:
        env = prepare_tc(runner, kernel, out) if runner.kind == "tc" else {}
        if runner.kind == "opencl":
            env |= {"OCL_ICD_VENDORS": runner.path, "OCL_ICD_FILENAMES": ""}
            env |= {"POCL_KERNEL_CACHE": "0", "POCL_CACHE_DIR": f"{out}/cache"}
        words = command(runner, kernel, case, out, runner.warm_up + repeat) + arguments
        try:
            report = json.loads(execute(words, env))
            verify(case, Path(out))
            digest = digest_of(Path(out)) if runner.clang else ""
        except (OSError, ValueError) as error:
            raise Failure(str(error)) from error
    launches, compile_ms = report["launch_ms"][runner.warm_up :], report.get("compile_ms")
    if len(launches) < 2 or min(launches) <= 0:
        raise Failure(f"expected several positive launch times: {report}")
    if runner.kind == "opencl":
        # PoCL generates machine code only at the first launch, when it knows the group size.
        compile_ms += max(0.0, launches[0] - median(launches[1:]))
    return Round(min(launches), compile_ms, report.get("device", ""), digest)
