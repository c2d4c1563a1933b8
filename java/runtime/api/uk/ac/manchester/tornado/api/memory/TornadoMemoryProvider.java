package uk.ac.manchester.tornado.api.memory;

/** Stand-in: the size of a device's memory. */
public interface TornadoMemoryProvider {
    long getHeapSize();
}
