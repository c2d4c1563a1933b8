package uk.ac.manchester.tornado.api.exceptions;

/** Stand-in: there is no such back end. */
public class TornadoBackendNotFound extends TornadoRuntimeException {
    private static final long serialVersionUID = 1;

    public TornadoBackendNotFound(String message) {
        super(message);
    }
}
