"""The parts of figures.py: which runners each needs, and the tables that it prints."""

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import ceil, inf

import chart
from case import Case
from cases import JAVA_KERNELS, SETS, make_case
from ceilings import Ceilings, measure_ceilings
from measure import Row, Table, fastest, measure, times
from runners import TIERS, Cache, Form, Runner, source_forms, warm_compile_ms
from tables import Column, Figures, divide, print_table

# Besides those whose case counts its operations.
COMPUTE_BOUND = ("convolve", "gauss_sum", "hash64", "matmul_int8", "monte_carlo")
CORES = len(os.sched_getaffinity(0))
THREADS = sorted({1, CORES} | {n for n in (2, 4, 8, 16, 32) if n < CORES})
SLOW_PEER = ("--enough-ms", "500")
CACHES: dict[str, Cache] = {"First": "other", "Second": "same", "Empty cache": "empty"}


def launches_to_warm(row: Row) -> int:
    """Enough for `auto` to find the kernel hot, and for LLVM to finish while all cores are busy."""
    compile_ms = fastest(row, ["optimized"], "compile_ms") or 0
    return min(ceil((100 + 3 * compile_ms) / (fastest(row, TIERS) or inf)), 10_000)


@dataclass
class Bench:
    options: Namespace
    table: Table = field(default_factory=dict)
    flops: Figures = field(default_factory=dict)
    traffic: Figures = field(default_factory=dict)
    warm: Figures = field(default_factory=dict)

    @cached_property
    def ceilings(self) -> Ceilings:
        return measure_ceilings(self.options.cc)

    @cached_property
    def peers(self) -> list[str]:
        return [peer.label for peer in self.options.opencl]

    def wants(self, *parts: str) -> bool:
        return any(part in self.options.parts for part in parts)

    def tc(self, tier: str, form: Form = "bitcode", variant: str = "", *options: str) -> Runner:
        """Without checks unless they are asked for, since the peers have none."""
        label, program = f"{tier} {variant}".strip(), self.options.tc
        checks = () if "--checked" in options else ("--unchecked",)
        return Runner(label, "tc", program, form, (f"--tier={tier}", *checks, *options))

    def runners(self, kernel: str, case: Case, row: Row) -> Iterator[Runner]:
        if self.wants("run", "warm", "roofline", "inputs"):
            yield from map(self.tc, TIERS)
        elif self.wants("compile"):
            yield self.tc("baseline")
        if self.wants("compile"):
            for form, cache in product(source_forms(kernel), CACHES.values()):
                yield replace(self.tc("baseline", form, f"{form} {cache}"), cache=cache)
        if self.wants("run"):
            yield replace(self.tc("auto"), warm_up=launches_to_warm(row))
        for tier in TIERS:
            if self.wants("roofline") and case.flops and self.ceilings.vector_bits == 512:
                yield self.tc(tier, "bitcode", "avx2", "--cpu=avx2")
            if self.wants("inputs", "checks"):
                yield self.tc(tier, "source", "source")
            if self.wants("checks"):
                yield self.tc(tier, "source", "checked", "--checked")
            if self.wants("inputs") and kernel in JAVA_KERNELS:
                yield self.tc(tier, "java", "java", "--checked")
            if self.wants("threads") and (case.flops or kernel in COMPUTE_BOUND):
                yield from (self.tc(tier, "bitcode", str(n), f"--threads={n}") for n in THREADS)
        if self.wants("run", "compile", "warm", "printed"):
            yield from (replace(peer, options=SLOW_PEER) for peer in self.options.opencl)
        if self.wants("printed") and self.peers:
            peer = min(self.peers, key=lambda label: fastest(row, [label]) or inf)
            printed = replace(row[peer].runner, form="printed", printer=self.options.tc)
            yield replace(printed, label=f"{peer} printed")

    def add(self, kernel: str) -> None:
        case, rounds, repeat = (
            make_case(kernel, self.options.size),
            self.options.rounds,
            self.options.repeat,
        )
        self.table[kernel] = measure(
            kernel, case, lambda row: self.runners(kernel, case, row), rounds, repeat
        )
        if self.wants("warm"):
            self.warm[kernel] = warm_compile_ms(self.options.tc, kernel, case)
        self.flops |= {kernel: case.flops} if case.flops else {}
        self.traffic |= {kernel: case.traffic} if case.traffic else {}

    def launches(self, *labels: str) -> Figures:
        return times(self.table, labels)

    def compiles(self, *labels: str) -> Figures:
        return times(self.table, labels, "compile_ms")

    def ratio(self, title: str, above: str, below: Iterable[str]) -> Column:
        return Column(title, divide(self.launches(above), self.launches(*below)), worst="largest")


def print_by_set(columns: list[Column]) -> None:
    for name, kernels in SETS.items():
        print_table(f"The {name} set", kernels, columns)


def run(bench: Bench) -> None:
    """The fastest launch from bitcode in ms, and its ratio to the faster peer's."""
    tiers = (*TIERS, "auto")
    columns = [Column(label, bench.launches(label)) for label in (*tiers, *bench.peers)]
    ratios = [bench.ratio(f"{tier} / peer", tier, bench.peers) for tier in tiers]
    print_by_set([*columns, *ratios, bench.ratio("auto / better tier", "auto", TIERS)])
    if bench.options.chart and any(ratio.figures for ratio in ratios):
        title = f"tc's run time over that of the faster peer ({', '.join(bench.peers)})"
        marks = [replace(ratio, title=tier) for tier, ratio in zip(tiers, ratios)]
        bench.options.chart.write_text(chart.draw(title, SETS, marks))


def compile_time(bench: Bench) -> None:
    """Time in ms from opening the input to runnable code, with tc in a new process each time.

    A peer builds from source with its disk cache off, in a process that has built another kernel.
    `First` is like that: tc's disk cache has seen another file, and not this one. `Second` finds
    this file's bitcode there, which a peer is not allowed. `Empty cache` is tc's first use ever.
    """
    peer, bitcode = bench.compiles(*bench.peers), bench.compiles("baseline")
    opencl, cuda = (
        {title: bench.compiles(f"baseline {form} {cache}") for title, cache in CACHES.items()}
        for form in ("source", "cuda")
    )
    columns = [Column(title, figures) for title, figures in {"Bitcode": bitcode, **opencl}.items()]
    columns += [
        Column("Faster peer", peer, ".0f"),
        Column("Peer / Bitcode", divide(peer, bitcode), ".1f", "smallest"),
        Column("First / peer", divide(opencl["First"], peer), worst="largest"),
        Column("Peer / Second", divide(peer, opencl["Second"]), ".1f", "smallest"),
        Column("Empty cache / peer", divide(opencl["Empty cache"], peer), worst="largest"),
    ]
    print_by_set(columns)
    columns = [Column(title, figures) for title, figures in cuda.items()]
    for title, figures in cuda.items():
        columns.append(
            Column(f"{title}, .cu / .cl", divide(figures, opencl[title]), worst="largest")
        )
    print_table("CUDA", bench.table, columns)


def warm(bench: Bench) -> None:
    """Compile time in ms from IR text in a warm process, and from bitcode through LLVM."""
    ratio = divide(bench.compiles(*bench.peers), bench.warm)
    columns = [Column("Warm IR", bench.warm), Column("Optimized", bench.compiles("optimized"))]
    print_by_set([*columns, Column("Peer / Warm IR", ratio, ".1f", "smallest")])


def roofline(bench: Bench) -> None:
    """The share of the machine's bandwidth, and of its single-precision peak."""

    def shares(work: Figures, ceiling: float, variant: str = "") -> list[Column]:
        least_ms = {kernel: amount / ceiling / 1e6 for kernel, amount in work.items()}
        labels = (f"{tier} {variant}".strip() for tier in TIERS)
        return [Column(label, divide(least_ms, bench.launches(label)), ".0%") for label in labels]

    # A slow spell while they are measured would flatter tc.
    both = bench.ceilings, measure_ceilings(bench.options.cc)
    gbs, gflops = max(each.gbs for each in both), max(each.gflops for each in both)
    print_table(f"Of {gbs:.1f} GB/s", bench.table, shares(bench.traffic, gbs))
    print_table(f"Of {gflops:.0f} GFLOP/s", bench.table, shares(bench.flops, gflops))
    if bench.launches("baseline avx2", "optimized avx2"):
        gflops = measure_ceilings(bench.options.cc, "-mno-avx512f").gflops
        columns = shares(bench.flops, gflops, "avx2")
        print_table(f"Of {gflops:.0f} GFLOP/s with AVX2", bench.table, columns)


def inputs(bench: Bench) -> None:
    """The run time from OpenCL C source, and from Java with checks, over that from bitcode."""
    print_by_set(
        [
            bench.ratio(f"{title}, {tier}", f"{tier} {variant}", [tier])
            for title, variant in (("OpenCL C", "source"), ("Java", "java"))
            for tier in TIERS
        ]
    )


def threads(bench: Bench) -> None:
    """How many times as fast several threads are as one."""
    columns = [
        Column(
            f"{t} {n}",
            divide(bench.launches(f"{t} 1"), bench.launches(f"{t} {n}")),
            worst="smallest",
        )
        for t in TIERS
        for n in THREADS[1:]
    ]
    print_table("Kernel", bench.table, columns)


def checks(bench: Bench) -> None:
    """The run time from source with every pointer checked, over that with --unchecked."""
    columns = [bench.ratio(tier, f"{tier} checked", [f"{tier} source"]) for tier in TIERS]
    print_table("Kernel", bench.table, columns)


def printed(bench: Bench) -> None:
    """The OpenCL C that tc prints and the original source, in ms on the faster peer."""
    original: Figures = {}
    ours: Figures = {}
    for peer in bench.peers:
        on_peer = bench.launches(f"{peer} printed")
        ours |= on_peer
        original |= {k: ms for k, ms in bench.launches(peer).items() if k in on_peer}
    ratio = Column("Printed / original", divide(ours, original), worst="largest")
    print_by_set([Column("Printed", ours), Column("Original", original), ratio])


PARTS = {
    "run": run,
    "compile": compile_time,
    "warm": warm,
    "roofline": roofline,
    "inputs": inputs,
    "checks": checks,
    "threads": threads,
    "printed": printed,
}
