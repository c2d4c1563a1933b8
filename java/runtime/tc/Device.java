package tc;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import uk.ac.manchester.tornado.api.TornadoDeviceContext;
import uk.ac.manchester.tornado.api.TornadoTargetDevice;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.TornadoDeviceType;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;
import uk.ac.manchester.tornado.api.memory.TornadoMemoryProvider;

/** One of tc's devices. It is opened when it is first needed, and stays open. */
final class Device implements TornadoDevice {
    /** As {@code tc devices} lists it. */
    final String name;
    /** How often a program has reset it. */
    final AtomicInteger resets = new AtomicInteger();
    private final Devices all;
    private long handle;

    Device(Devices all, String name) {
        this.all = all;
        this.name = name;
    }

    static Device best(Devices all) {
        long handle = Native.deviceOpen(null);
        String warning;
        for (int index = 0; (warning = Native.deviceWarning(handle, index)) != null; index++) {
            System.err.println(warning);
        }
        Device device = new Device(all, Native.deviceName(handle));
        device.handle = handle;
        return device;
    }

    static Device of(TornadoDevice device) {
        if (device instanceof Device own) {
            return own;
        }
        throw Failures.unsupported(device + " is no device of tc's", "take one from TornadoExecutionPlan.getDevice");
    }

    synchronized long handle() {
        if (handle == 0) {
            handle = Native.deviceOpen(name);
        }
        return handle;
    }

    String driver() {
        int colon = name.indexOf(':');
        return colon < 0 ? name : name.substring(0, colon);
    }

    /** Whether a kernel can work on the host's memory where it is. */
    boolean sharesMemory() {
        return name.equals("cpu");
    }

    int indexInBackend() {
        return all.getBackend(getBackendIndex()).getAllDevices().indexOf(this);
    }

    private Hardware hardware() {
        return new Hardware(this);
    }

    /** Each plan that has used the device drops its buffers, when it is next executed. */
    @Override
    public void clean() {
        resets.incrementAndGet();
    }

    @Override
    public String getDeviceName() {
        return name;
    }

    @Override
    public String getDescription() {
        return Native.deviceDescription(handle());
    }

    @Override
    public String getPlatformName() {
        return "tc " + driver();
    }

    @Override
    public TornadoDeviceContext getDeviceContext() {
        return hardware();
    }

    @Override
    public TornadoTargetDevice getPhysicalDevice() {
        return hardware();
    }

    @Override
    public TornadoMemoryProvider getMemoryProvider() {
        return hardware();
    }

    @Override
    public TornadoDeviceType getDeviceType() {
        return hardware().isGpu ? TornadoDeviceType.GPU : TornadoDeviceType.CPU;
    }

    @Override
    public long getMaxAllocMemory() {
        return hardware().getDeviceMaxAllocationSize();
    }

    @Override
    public long getMaxGlobalMemory() {
        return hardware().getDeviceGlobalMemorySize();
    }

    @Override
    public long getDeviceLocalMemorySize() {
        return hardware().getDeviceLocalMemorySize();
    }

    @Override
    public long[] getDeviceMaxWorkgroupDimensions() {
        return hardware().getDeviceMaxWorkItemSizes();
    }

    /** That of the OpenCL C that tc prints. */
    @Override
    public String getDeviceOpenCLCVersion() {
        return "OpenCL C 1.2";
    }

    @Override
    public Object getDeviceInfo() {
        return toString();
    }

    @Override
    public int getBackendIndex() {
        return all.backendIndexOf(this);
    }

    /** The API has no type for a CPU, and programs expect one of the others. */
    @Override
    public TornadoVMBackendType getTornadoVMBackend() {
        String claimed = System.getProperty("tc.backend");
        try {
            return claimed != null ? TornadoVMBackendType.valueOf(claimed)
                    : driver().equals("cuda") ? TornadoVMBackendType.CUDA
                    : driver().equals("metal") ? TornadoVMBackendType.METAL : TornadoVMBackendType.OPENCL;
        } catch (IllegalArgumentException unknown) {
            throw Failures.unsupported("tc.backend is \"" + claimed + "\"",
                    "give one of " + Arrays.toString(TornadoVMBackendType.values()));
        }
    }

    @Override
    public boolean isSPIRVSupported() {
        return false;
    }

    @Override
    public String toString() {
        return name + " (" + getDescription() + ")";
    }
}
