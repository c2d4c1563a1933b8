package uk.ac.manchester.tornado.api;

import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;

/** Stand-in: the list of back ends. */
public interface TornadoRuntime {
    TornadoBackend getBackend(int index);

    void setDefaultBackend(int index);

    TornadoVMBackendType getBackendType(int index);

    <D extends TornadoBackend> D getBackend(Class<D> type);

    <D extends TornadoBackend> int getBackendIndex(Class<D> type);

    int getNumBackends();

    TornadoDevice getDefaultDevice();

    boolean isProfilerEnabled();

    boolean isPowerMonitoringEnabled();

    long getPowerMetric();
}
