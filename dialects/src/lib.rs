//! Prints IR as CUDA C++, OpenCL C or Metal.
