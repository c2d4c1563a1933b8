package uk.ac.manchester.tornado.api;

/** Stand-in: a store of properties. */
public interface TornadoSetting {
    void setTornadoProperty(String key, String value);

    String getTornadoProperty(String key);

    String getTornadoProperty(String key, String otherwise);

    void loadTornadoProperty(String file);
}
