package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: the runtime cannot be loaded. */
public class TornadoAPIException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoAPIException(String message) {
        super(message);
    }
}
