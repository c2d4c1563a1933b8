package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: a device has no doubles. */
public class TornadoDeviceFP64NotSupported extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoDeviceFP64NotSupported(String message) {
        super(message);
    }
}
