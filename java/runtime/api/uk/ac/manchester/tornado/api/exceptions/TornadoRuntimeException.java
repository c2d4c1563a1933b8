package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: a task or a transfer fails. */
public class TornadoRuntimeException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoRuntimeException(String message) {
        super(message);
    }
}
