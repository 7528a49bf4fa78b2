package support;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.function.ThrowingRunnable;

/** Waits for what a server does in the background. */
public final class Patience {
    private static final int LIMIT_S = 30;
    private static final int PAUSE_MS = 10;

    private Patience() {
    }

    /** Repeats the attempt until it throws nothing. */
    public static void eventually(ThrowingRunnable attempt) {
        within(LIMIT_S, PAUSE_MS, attempt);
    }

    public static void within(int limitSeconds, int pauseMs, ThrowingRunnable attempt) {
        long start = System.nanoTime();
        while (true) {
            try {
                attempt.run();
                return;
            } catch (Throwable failure) {
                if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(limitSeconds)) {
                    throw new AssertionError("still failing: " + failure, failure);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMs));
            }
        }
    }
}
