package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: a plan cannot go on. */
public class TornadoFailureException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoFailureException(String message) {
        super(message);
    }
}
