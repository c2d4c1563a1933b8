"""Runs Java kernels on NumPy arrays, with no copy on the CPU.

Usage: python saxpy.py LIBRARY CLASS_PATH
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_uint32, c_void_p

import numpy as np
import numpy.typing as npt

# The header numbers both its types and its kinds of argument from 1.
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]
INT, UINT, FLOAT, INPUT, OUTPUT = range(1, 6)

Array = npt.NDArray[np.generic]


class Value(ctypes.Union):
    _fields_ = (("i", ctypes.c_int64), ("f", ctypes.c_double), ("address", c_void_p))


class Arg(ctypes.Structure):
    _fields_ = (
        ("kind", c_uint32),
        ("type", c_uint32),
        ("value", Value),
        ("offset", c_size_t),
        ("size", c_size_t),
    )


def to_arg(value: float | Array) -> Arg:
    if isinstance(value, int):
        return Arg(INT, value=Value(i=value))
    if isinstance(value, float):
        return Arg(FLOAT, value=Value(f=value))
    if not (value.flags.c_contiguous and value.dtype.isnative):
        raise ValueError("an array must be contiguous, and in this machine's byte order")
    kind = OUTPUT if value.flags.writeable else INPUT
    element = TYPES.index(value.dtype.name) + 1
    return Arg(kind, element, Value(address=value.ctypes.data), 0, value.nbytes)


class Tc:
    """The library, with failures as exceptions."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.tc_error_text.restype = c_char_p

    def call(self, name: str, *args: object) -> None:
        function = self.library[name]
        function.restype = c_void_p
        if error := c_void_p(function(*args)):
            text = self.library.tc_error_text(error).decode()
            self.library.tc_error_free(error)
            raise RuntimeError(text)

    def create(self, name: str, *args: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *args, byref(handle))
        return handle

    def launch(self, kernel: c_void_p, *values: float | Array) -> None:
        args = (Arg * len(values))(*map(to_arg, values))
        self.call("tc_kernel_launch", kernel, None, args, c_size_t(len(values)))


def main(library: str, class_path: str) -> None:
    tc = Tc(library)
    device = tc.create("tc_device_open", None)
    module = tc.create("tc_module_from_class", class_path.encode(), b"com.example.Kernels")
    saxpy = tc.create("tc_kernel_compile", device, module, b"saxpy", 0)

    x = np.arange(1_000_000, dtype=np.float32)
    y = np.ones_like(x)
    tc.launch(saxpy, 2.0, x, y)
    print("equal to NumPy's:", np.array_equal(y, 2 * x + 1))

    try:
        tc.launch(saxpy, 2.0, x[:10], y[:11])
    except RuntimeError as error:
        print(str(error).splitlines()[0])

    tc.library.tc_kernel_free(saxpy)
    tc.library.tc_module_free(module)
    tc.library.tc_device_free(device)


if __name__ == "__main__":
    main(*sys.argv[1:])
