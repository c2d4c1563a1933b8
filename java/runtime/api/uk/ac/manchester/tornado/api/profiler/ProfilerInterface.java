package uk.ac.manchester.tornado.api.profiler;

/** Stand-in: the figures of an execution. */
public interface ProfilerInterface {
    String getProfileLog();

    long getTotalTime();

    long getCompileTime();

    long getTornadoCompilerTime();

    long getDriverInstallTime();

    long getDataTransfersTime();

    long getDeviceWriteTime();

    long getDeviceReadTime();

    long getDataTransferDispatchTime();

    long getKernelDispatchTime();

    long getDeviceKernelTime();

    long getTotalBytesCopyIn();

    long getTotalBytesCopyOut();

    long getTotalBytesTransferred();

    long getTotalDeviceMemoryUsage();
}
