package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: a plan's limit on memory is passed. */
public class TornadoMemoryException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoMemoryException(String message) {
        super(message);
    }
}
