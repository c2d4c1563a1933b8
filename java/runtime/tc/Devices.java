package tc;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import uk.ac.manchester.tornado.api.TornadoBackend;
import uk.ac.manchester.tornado.api.TornadoRuntime;
import uk.ac.manchester.tornado.api.common.TornadoDevice;
import uk.ac.manchester.tornado.api.enums.TornadoVMBackendType;
import uk.ac.manchester.tornado.api.exceptions.TornadoBackendNotFound;

/**
 * The machine's devices, with a back end for each driver. The first device of the first back end is
 * the default one. The API makes this; programs do not.
 */
public final class Devices implements TornadoRuntime {
    private static Devices instance;

    /** The one that tc chooses. */
    private final Device best;
    /** Null until a program asks for more than the default, since listing loads every driver. */
    private List<Backend> backends;

    private Devices() {
        Native.load();
        String listed = System.getProperty("tc.devices");
        if (listed == null) {
            best = Device.best(this);
            return;
        }
        backends = new ArrayList<>();
        for (String names : listed.split(";", -1)) {
            List<Device> devices = new ArrayList<>();
            for (String name : names.split(",", -1)) {
                devices.add(new Device(this, name.trim()));
            }
            backends.add(new Backend(devices));
        }
        best = backends.get(0).getDefaultDevice();
    }

    public static synchronized Devices getTornadoRuntime() {
        if (instance == null) {
            instance = new Devices();
        }
        return instance;
    }

    private synchronized List<Backend> backends() {
        if (backends == null) {
            Map<String, List<Device>> byDriver = new LinkedHashMap<>();
            byDriver.put(best.driver(), new ArrayList<>(List.of(best)));
            String name;
            for (int index = 0; (name = Native.deviceNameAt(index)) != null; index++) {
                // The interpreter is far too slow for a program that tries every device.
                if (!name.equals(best.name) && !name.equals("interp")) {
                    Device device = new Device(this, name);
                    byDriver.putIfAbsent(device.driver(), new ArrayList<>());
                    byDriver.get(device.driver()).add(device);
                }
            }
            backends = new ArrayList<>();
            for (List<Device> devices : byDriver.values()) {
                backends.add(new Backend(devices));
            }
        }
        return backends;
    }

    /** The device that a property such as {@code graph.task.device=0:1} names, or null. */
    Device namedBy(String property) {
        String value = System.getProperty(property);
        if (value == null) {
            return null;
        } else if (!value.matches("\\d{1,9}:\\d{1,9}")) {
            throw Failures.unsupported(property + " is \"" + value + "\"",
                    "give the numbers of a back end and of its device, as in 0:1");
        }
        String[] numbers = value.split(":");
        return getBackend(Integer.parseInt(numbers[0])).getDevice(Integer.parseInt(numbers[1]));
    }

    synchronized int backendIndexOf(Device device) {
        int index = 0;
        while (backends != null && !backends.get(index).getAllDevices().contains(device)) {
            index++;
        }
        return index;
    }

    @Override
    public synchronized Backend getBackend(int index) {
        if (index < 0 || index >= getNumBackends()) {
            throw new TornadoBackendNotFound(Failures.text("TC-E5101", "there is no back end " + index,
                    "this machine has " + getNumBackends() + ", numbered from 0"));
        }
        return backends().get(index);
    }

    @Override
    public synchronized void setDefaultBackend(int index) {
        getBackend(index);
        Collections.swap(backends, 0, index);
    }

    @Override
    public TornadoVMBackendType getBackendType(int index) {
        return getBackend(index).getBackendType();
    }

    @Override
    public <D extends TornadoBackend> D getBackend(Class<D> type) {
        return type.cast(getBackend(getBackendIndex(type)));
    }

    @Override
    public <D extends TornadoBackend> int getBackendIndex(Class<D> type) {
        if (!type.isAssignableFrom(Backend.class)) {
            throw new TornadoBackendNotFound(Failures.text("TC-E5101", "no back end is a " + type.getName(),
                    "ask for a back end by its number"));
        }
        return 0;
    }

    @Override
    public int getNumBackends() {
        return backends().size();
    }

    @Override
    public synchronized TornadoDevice getDefaultDevice() {
        return backends == null ? best : backends.get(0).getDefaultDevice();
    }

    @Override
    public boolean isProfilerEnabled() {
        return Boolean.getBoolean("tornado.profiler");
    }

    @Override
    public boolean isPowerMonitoringEnabled() {
        return false;
    }

    @Override
    public long getPowerMetric() {
        throw Failures.unsupported("tc does not measure power", "ask isPowerMonitoringEnabled() first");
    }
}
