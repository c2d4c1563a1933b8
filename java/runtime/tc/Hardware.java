package tc;

import java.lang.management.ManagementFactory;
import uk.ac.manchester.tornado.api.TornadoDeviceContext;
import uk.ac.manchester.tornado.api.TornadoTargetDevice;
import uk.ac.manchester.tornado.api.memory.TornadoMemoryProvider;

/** A device's limits, which the API spreads over three interfaces. What tc does not know is 0. */
final class Hardware implements TornadoTargetDevice, TornadoDeviceContext, TornadoMemoryProvider {
    /** What is reported for a device without a limit of its own. No GPU has more. */
    private static final int GROUP_ITEMS = 1024;
    private static final long LOCAL_BYTES = 1 << 20;

    final boolean isGpu;
    private final Device device;
    private final boolean hasDoubles;
    private final long groupItems;
    private final long localBytes;
    private final long bufferBytes;

    Hardware(Device device) {
        this.device = device;
        long[] facts = Native.deviceFacts(device.handle());
        isGpu = facts[0] != 0;
        hasDoubles = facts[1] != 0;
        groupItems = facts[2] != 0 ? facts[2] : GROUP_ITEMS;
        localBytes = facts[3] != 0 ? facts[3] : LOCAL_BYTES;
        bufferBytes = facts[4];
    }

    @Override
    public String getDeviceName() {
        return device.getDescription();
    }

    /** For a GPU this is the largest buffer, which is all that tc asks its driver. */
    @Override
    public long getDeviceGlobalMemorySize() {
        if (bufferBytes == 0 && ManagementFactory.getOperatingSystemMXBean()
                instanceof com.sun.management.OperatingSystemMXBean system) {
            return system.getTotalMemorySize();
        }
        return bufferBytes;
    }

    @Override
    public long getDeviceMaxAllocationSize() {
        return getDeviceGlobalMemorySize();
    }

    @Override
    public long getHeapSize() {
        return getDeviceGlobalMemorySize();
    }

    @Override
    public long getDeviceLocalMemorySize() {
        return localBytes;
    }

    @Override
    public int getDeviceMaxComputeUnits() {
        return isGpu ? 0 : Runtime.getRuntime().availableProcessors();
    }

    @Override
    public long[] getDeviceMaxWorkItemSizes() {
        return new long[] {groupItems, groupItems, isGpu ? Math.min(groupItems, 64) : groupItems};
    }

    @Override
    public long[] getDeviceMaxWorkGroupSize() {
        return new long[] {groupItems};
    }

    @Override
    public int getMaxThreadsPerBlock() {
        return (int) groupItems;
    }

    @Override
    public int getDeviceMaxClockFrequency() {
        return 0;
    }

    @Override
    public long getDeviceMaxConstantBufferSize() {
        return 0;
    }

    @Override
    public String getDeviceInfo() {
        return device.toString();
    }

    @Override
    public TornadoTargetDevice getDevice() {
        return this;
    }

    @Override
    public TornadoMemoryProvider getMemoryManager() {
        return this;
    }

    @Override
    public boolean isPlatformFPGA() {
        return false;
    }

    @Override
    public boolean isPlatformXilinxFPGA() {
        return false;
    }

    @Override
    public boolean isFP64Supported() {
        return hasDoubles;
    }

    @Override
    public int getDeviceIndex() {
        return device.indexInBackend();
    }

    @Override
    public int getDevicePlatform() {
        return 0;
    }

    @Override
    public int getDriverIndex() {
        return device.getBackendIndex();
    }
}
