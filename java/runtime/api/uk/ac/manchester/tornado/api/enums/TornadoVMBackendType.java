package uk.ac.manchester.tornado.api.enums;

/** Stand-in: the back ends that tc's devices report. */
public enum TornadoVMBackendType { OPENCL, METAL, CUDA }
