package tc;

import uk.ac.manchester.tornado.api.profiler.ProfilerInterface;

/** The profiler's side of a graph, which reports on its last execution. */
abstract class Profiled implements ProfilerInterface {
    final String name;
    volatile Profile profile = Profile.OFF;

    Profiled(String name) {
        this.name = name;
    }

    @Override
    public String getProfileLog() {
        Profile last = profile;
        return last.isOn ? last.toJson(name) : "";
    }

    @Override
    public long getTotalTime() {
        return profile.total;
    }

    @Override
    public long getCompileTime() {
        return profile.compiling + profile.building;
    }

    @Override
    public long getTornadoCompilerTime() {
        return profile.compiling;
    }

    @Override
    public long getDriverInstallTime() {
        return profile.building;
    }

    @Override
    public long getDataTransfersTime() {
        return profile.sending + profile.fetching;
    }

    @Override
    public long getDeviceWriteTime() {
        return profile.sending;
    }

    @Override
    public long getDeviceReadTime() {
        return profile.fetching;
    }

    @Override
    public long getDataTransferDispatchTime() {
        return profile.arranging;
    }

    @Override
    public long getKernelDispatchTime() {
        return profile.launching;
    }

    @Override
    public long getDeviceKernelTime() {
        return profile.running;
    }

    @Override
    public long getTotalBytesCopyIn() {
        return profile.bytesSent;
    }

    @Override
    public long getTotalBytesCopyOut() {
        return profile.bytesFetched;
    }

    @Override
    public long getTotalBytesTransferred() {
        return profile.bytesSent + profile.bytesFetched;
    }

    @Override
    public long getTotalDeviceMemoryUsage() {
        return profile.bytesOnDevice;
    }
}
