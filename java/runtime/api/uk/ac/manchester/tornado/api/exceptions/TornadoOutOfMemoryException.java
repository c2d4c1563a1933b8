package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: a device has no room. */
public class TornadoOutOfMemoryException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoOutOfMemoryException(String message) {
        super(message);
    }
}
