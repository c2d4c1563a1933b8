package tc;

import java.util.Collections;
import java.util.List;
import uk.ac.manchester.tornado.api.TornadoBackend;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.TornadoDeviceType;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;
import uk.ac.manchester.tornado.api.exceptions.TornadoDeviceNotFound;

/** The devices of one driver. The first is its default. */
final class Backend implements TornadoBackend {
    private final List<Device> devices;

    Backend(List<Device> devices) {
        this.devices = devices;
    }

    @Override
    public Device getDefaultDevice() {
        return getDevice(0);
    }

    @Override
    public synchronized void setDefaultDevice(int index) {
        getDevice(index);
        Collections.swap(devices, 0, index);
    }

    @Override
    public int getNumDevices() {
        return devices.size();
    }

    @Override
    public synchronized Device getDevice(int index) {
        if (index < 0 || index >= devices.size()) {
            throw new TornadoDeviceNotFound(Failures.text("TC-E5101", getName() + " has no device " + index,
                    "it has " + devices.size() + ", numbered from 0"));
        }
        return devices.get(index);
    }

    @Override
    public synchronized List<TornadoDevice> getAllDevices() {
        return List.copyOf(devices);
    }

    @Override
    public TornadoDeviceType getTypeDefaultDevice() {
        return getDefaultDevice().getDeviceType();
    }

    @Override
    public String getName() {
        return getDefaultDevice().driver();
    }

    @Override
    public int getNumPlatforms() {
        return 1;
    }

    @Override
    public TornadoVMBackendType getBackendType() {
        return getDefaultDevice().getTornadoVMBackend();
    }
}
