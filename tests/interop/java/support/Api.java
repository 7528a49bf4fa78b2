package support;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;

/** HBase's two Java clients. They share little code, and differ in the calls that they send. */
public enum Api {
    BLOCKING, ASYNC;

    private Client shared;

    /** A new connection, which the caller closes. */
    public Client connect(Configuration settings) throws IOException {
        return this == BLOCKING ? new BlockingClient(settings) : new AsyncClient(settings);
    }

    /** A connection with the usual settings, which stays open from test to test. */
    public synchronized Client shared() throws IOException {
        if (shared == null) {
            shared = connect(Registry.ZOOKEEPER.configuration());
        }
        return shared;
    }

    /** After a restart, spares later tests the retries that a stale connection needs. */
    public static void closeShared() throws IOException {
        for (Api api : values()) {
            if (api.shared != null) {
                api.shared.close();
            }
            api.shared = null;
        }
    }
}
