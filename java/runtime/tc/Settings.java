package tc;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import uk.ac.manchester.tornado.api.TornadoSetting;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;

/** The API's settings, which are the system properties. The API makes this; programs do not. */
public final class Settings implements TornadoSetting {
    public Settings() {}

    /** The C library's flags for a kernel that is compiled now. */
    static int kernelFlags() {
        return Native.PARTIAL_GROUPS
                | (Boolean.getBoolean("tc.strictFp") ? Native.STRICT_FP : 0)
                | (Boolean.getBoolean("tc.unchecked") ? Native.UNCHECKED : 0);
    }

    /** Reads a size such as {@code 512MB}. As in TornadoVM, the units are powers of ten. */
    static long bytes(String size) {
        String[] units = {"KB", "MB", "GB"};
        long scale = 1;
        try {
            for (String unit : units) {
                scale *= 1000;
                if (size.endsWith(unit)) {
                    long bytes = Math.multiplyExact(Long.parseLong(size.substring(0, size.length() - 2).trim()), scale);
                    if (bytes > 0) {
                        return bytes;
                    }
                }
            }
        } catch (NumberFormatException | ArithmeticException malformed) {
            // It is refused below, like an unknown unit.
        }
        throw Failures.unsupported("\"" + size + "\" is no size", "write a whole number and KB, MB or GB, as in 512MB");
    }

    @Override
    public void setTornadoProperty(String key, String value) {
        System.setProperty(key, value);
    }

    @Override
    public String getTornadoProperty(String key) {
        return System.getProperty(key);
    }

    @Override
    public String getTornadoProperty(String key, String otherwise) {
        return System.getProperty(key, otherwise);
    }

    @Override
    public void loadTornadoProperty(String file) {
        try (InputStream text = new FileInputStream(file)) {
            System.getProperties().load(text);
        } catch (IOException error) {
            throw new TornadoRuntimeException(Failures.text("TC-E1001", "cannot read " + error.getMessage(),
                    "check the path and its permissions"));
        }
    }
}
