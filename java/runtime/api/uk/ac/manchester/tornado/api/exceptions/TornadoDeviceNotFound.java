package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: there is no such device. */
public class TornadoDeviceNotFound extends TornadoRuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoDeviceNotFound(String message) {
        super(message);
    }
}
