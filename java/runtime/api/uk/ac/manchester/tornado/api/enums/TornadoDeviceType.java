package uk.ac.manchester.tornado.api.enums;

/** Stand-in: the types that tc's devices report. */
public enum TornadoDeviceType { CPU, GPU }
