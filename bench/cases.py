"""The benchmark's inputs, launch sizes and numpy references: one function for each kernel."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Out:
    """A buffer the kernel writes: `want` after one launch, `start` (default: poison) before."""

    want: Array
    start: Array | None = None


@dataclass
class Case:
    """One launch. Bare arrays in `args` are inputs and must come back unchanged."""

    args: list[int | float | Array | Out]
    extent: tuple[int, ...]  # work-items needed; rounded up to whole groups when launched
    local: tuple[int, ...] | None = None  # None leaves the group size to the runner
    rtol: float = 0.0  # floats pass if |got - want| <= atol + rtol * |want|; integers are exact
    atol: float = 0.0
    uses_context: bool = False  # whether the Java version needs the launch size too
    strict_fp: bool = False  # whether the OpenCL version forbids fusing

    @property
    def global_size(self) -> tuple[int, ...]:
        local = self.local or (1,) * len(self.extent)
        return tuple(-(-n // group) * group for n, group in zip(self.extent, local))


def uniform(rng: Generator, low: float, high: float, *shape: int) -> Array:
    return rng.random(shape, dtype=np.float32) * np.float32(high - low) + np.float32(low)


def f32(a: Array) -> Array:
    return a.astype(np.float32)


def f64(a: Array) -> Array:
    return a.astype(np.float64)


def saxpy(full: bool, rng: Generator) -> Case:
    n = 1 << 25 if full else 1003
    x, y = uniform(rng, 1, 2, n), uniform(rng, 1, 2, n)
    return Case([2.5, x, Out(f32(2.5 * f64(x) + y), start=y), n], (n,), rtol=1e-6)


def matmul(rng: Generator, m: int, n: int, k: int) -> Case:
    a, b = uniform(rng, -1, 1, m, k), uniform(rng, -1, 1, k, n)
    return Case([a, b, Out(f32(f64(a) @ f64(b))), m, n, k], (n, m), (16, 16), rtol=1e-5, atol=1e-4)


def matmul_naive(full: bool, rng: Generator) -> Case:
    return matmul(rng, 512, 528, 496) if full else matmul(rng, 37, 45, 29)


def matmul_tiled(full: bool, rng: Generator) -> Case:
    case = matmul(rng, 768, 784, 752) if full else matmul(rng, 37, 45, 29)
    return replace(case, uses_context=True)


def groups_of(values: Array, size: int) -> Array:
    return np.pad(values, (0, -values.size % size)).reshape(-1, size)


def reduce(full: bool, rng: Generator) -> Case:
    n = 1 << 24 if full else 1500
    values = uniform(rng, 1, 2, n)
    partial = f32(groups_of(values, 256).sum(axis=1, dtype=np.float64))
    return Case([values, Out(partial), n], (n,), (256,), rtol=1e-6, uses_context=True)


def stencil(full: bool, rng: Generator) -> Case:
    width, height = (6000, 5000) if full else (75, 43)
    grid = uniform(rng, 1, 2, height, width)
    want, g = grid.copy(), f64(grid)
    want[1:-1, 1:-1] = 0.5 * g[1:-1, 1:-1] + 0.125 * (
        g[1:-1, :-2] + g[1:-1, 2:] + g[:-2, 1:-1] + g[2:, 1:-1]
    )
    return Case([grid, Out(want), width, height, 0.5, 0.125], (width, height), (32, 8), rtol=1e-6)


def mandelbrot(full: bool, rng: Generator) -> Case:
    width, height, limit = (1536, 1280, 256) if full else (53, 41, 64)
    left, top, pitch = -2.125, -1.25, float(np.float32(3 / width))
    y, x = f32(np.indices((height, width))).reshape(2, -1)
    cr, ci = left + x * pitch, top + y * pitch
    zr, zi = np.zeros_like(cr), np.zeros_like(ci)
    counts = np.zeros(cr.size, np.int32)
    live: Array = np.arange(cr.size)
    for count in range(1, limit + 1):
        zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
        counts[live] = count
        inside = zr * zr + zi * zi <= 4
        zr, zi, cr, ci, live = zr[inside], zi[inside], cr[inside], ci[inside], live[inside]
    return Case(
        [Out(counts), width, height, left, top, pitch, limit],
        (width, height),
        (16, 16),
        strict_fp=True,
    )


def nbody(full: bool, rng: Generator) -> Case:
    n, softening = 8192 if full else 150, 0.015625
    bodies = np.column_stack([uniform(rng, -1, 1, n, 3), uniform(rng, 0.5 / n, 1.5 / n, n)])
    position, mass = f64(bodies[:, :3].T.copy()), f64(bodies[:, 3])
    accel = np.empty((n, 3), np.float32)
    for i in range(n):
        delta = position - position[:, i, None]
        square = (delta * delta).sum(axis=0) + softening
        accel[i] = delta @ (mass / (square * np.sqrt(square)))
    return Case([bodies, Out(accel), n, softening], (n,), (64,), rtol=2e-5, atol=1e-5)


def black_scholes(full: bool, rng: Generator) -> Case:
    def normal_cdf(d: Array) -> Array:
        series = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530, 0]
        density = np.exp(-d * d / 2) / np.sqrt(2 * np.pi)
        tail = density * np.polyval(series, 1 / (1 + 0.2316419 * abs(d)))
        return f64(np.where(d > 0, 1 - tail, tail))

    n, rate, volatility = 1 << 22 if full else 777, 0.03125, 0.375
    spot, strike, years = uniform(rng, 20, 60, n), uniform(rng, 20, 60, n), uniform(rng, 0.25, 5, n)
    s, k, t = f64(spot), f64(strike), f64(years)
    spread, discounted = volatility * np.sqrt(t), k * np.exp(-rate * t)
    d1 = (np.log(s / k) + (rate + volatility**2 / 2) * t) / spread
    call = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    put = call - s + discounted
    return Case(
        [spot, strike, years, Out(f32(call)), Out(f32(put)), rate, volatility, n],
        (n,),
        rtol=1e-5,
        atol=1e-4,
    )


KERNELS: dict[str, Callable[[bool, Generator], Case]] = {
    make.__name__: make
    for make in (
        saxpy,
        matmul_naive,
        matmul_tiled,
        reduce,
        stencil,
        mandelbrot,
        nbody,
        black_scholes,
    )
}
