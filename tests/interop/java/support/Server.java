package support;

import static org.junit.Assert.assertEquals;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/**
 * The server under test, as the driver describes it in system properties. To stop or start it, we
 * print a request and wait for a line on standard input.
 */
public final class Server {
    public static final String HOST = System.getProperty("interop.host");
    public static final int PORT = Integer.getInteger("interop.port");
    public static final int MASTER_PORT = Integer.getInteger("interop.masterPort");
    public static final int LOOKUP_PORT = Integer.getInteger("interop.lookupPort");
    public static final Path ROOT = Path.of(System.getProperty("interop.root"));
    /** Only for the cases of "Where HBase is wrong" in docs/compatibility.md. */
    public static final boolean IS_STOCK = Boolean.getBoolean("interop.isStock");
    /** For every test that makes random choices. */
    public static final long SEED = Long.decode(System.getenv().getOrDefault("DORSAL_SEED", "1"));

    private static final BufferedReader DRIVER =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));

    private Server() {
    }

    /** Sends SIGTERM. */
    public static void stop() throws IOException {
        request("stop");
    }

    /** Sends SIGKILL. */
    public static void kill() throws IOException {
        request("kill");
    }

    /** Starts it again, on the same ports and files. */
    public static void start() throws IOException {
        request("start");
    }

    /** Has the driver do the action that the first word names, with the others as arguments. */
    public static void request(String... words) throws IOException {
        System.out.println("REQUEST " + String.join(" ", words));
        assertEquals("done", DRIVER.readLine());
    }
}
