package support;

import org.junit.Rule;
import org.junit.rules.Timeout;

/** The base of every test of a server, so that one that hangs fails instead. */
public abstract class Bounded {
    @Rule
    public final Timeout timeout = Timeout.seconds(120);
}
