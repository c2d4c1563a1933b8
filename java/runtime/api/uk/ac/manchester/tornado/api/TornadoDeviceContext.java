package uk.ac.manchester.tornado.api;

import uk.ac.manchester.tornado.api.memory.TornadoMemoryProvider;

/** Stand-in: the methods that a program can reach. */
public interface TornadoDeviceContext {
    TornadoTargetDevice getDevice();

    TornadoMemoryProvider getMemoryManager();

    boolean isPlatformFPGA();

    boolean isPlatformXilinxFPGA();

    boolean isFP64Supported();

    int getDeviceIndex();

    int getDevicePlatform();

    int getDriverIndex();
}
