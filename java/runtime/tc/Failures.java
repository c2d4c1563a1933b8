package tc;

import uk.ac.manchester.tornado.api.exceptions.TornadoBailoutRuntimeException;
import uk.ac.manchester.tornado.api.exceptions.TornadoDeviceFP64NotSupported;
import uk.ac.manchester.tornado.api.exceptions.TornadoDeviceNotFound;
import uk.ac.manchester.tornado.api.exceptions.TornadoOutOfMemoryException;
import uk.ac.manchester.tornado.api.exceptions.TornadoRuntimeException;

/** Turns tc's errors into the API's exceptions. A message has the code, the place and a hint. */
final class Failures {
    private static final String HINT = "\n  hint: ";

    private Failures() {}

    static String text(String code, String message, String hint) {
        return "error[" + code + "]: " + message + HINT + hint;
    }

    /** For a graph that asks for what cannot be done. */
    static TornadoRuntimeException unsupported(String message, String hint) {
        return new TornadoRuntimeException(text("TC-E5502", message, hint));
    }

    static RuntimeException of(String code, String given) {
        String text = inOwnWords(code, given);
        return switch (code) {
            case "TC-E4002" -> new TornadoDeviceFP64NotSupported(text);
            case "TC-E5005" -> new TornadoOutOfMemoryException(text);
            case "TC-E5101" -> new TornadoDeviceNotFound(text);
            case "TC-E1007" -> new TornadoRuntimeException(text);
            default -> code.startsWith("TC-E5") ? new TornadoRuntimeException(text)
                    : new TornadoBailoutRuntimeException(text);
        };
    }

    /** Some hints speak of the options of the {@code tc} command. */
    private static String inOwnWords(String code, String text) {
        int end = text.lastIndexOf(HINT);
        if (code.equals("TC-E1004") && end >= 0) {
            return text.substring(0, end) + HINT + "its class loader must offer the class file as a resource;"
                    + " a lambda can be a task, but no argument of one";
        }
        return text.replace("--strict-fp", "-Dtc.strictFp=true").replace("--unchecked", "-Dtc.unchecked=true");
    }
}
