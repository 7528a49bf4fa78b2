package support;

import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.util.regex.Pattern;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.junit.function.ThrowingRunnable;

/** Assertions on what the server threw, however the client wrapped it. */
public final class Failures {
    private Failures() {
    }

    public static <T extends Throwable> T assertFails(Class<T> expected, ThrowingRunnable call) {
        return assertCause(expected, assertThrows(Exception.class, call));
    }

    /** The innermost cause of the expected class. The outcome is a failure, or else is wrong. */
    public static <T extends Throwable> T assertCause(Class<T> expected, Object outcome) {
        assertTrue("expected " + expected.getName() + ", got " + outcome,
            outcome instanceof Throwable);
        T found = null;
        for (Throwable cause = (Throwable) outcome; cause != null; cause = causeOf(cause)) {
            if (expected.isInstance(cause)) {
                found = expected.cast(cause);
            }
        }
        if (found == null) {
            throw new AssertionError("expected " + expected.getName(), (Throwable) outcome);
        }
        return found;
    }

    /** The call must get a DoNotRetryIOException in whose text the regular expression occurs. */
    public static void assertRefused(String name, ThrowingRunnable call) {
        String message = assertFails(DoNotRetryIOException.class, call).getMessage();
        assertTrue("the refusal does not name " + name + ": " + message,
            Pattern.compile(name, Pattern.CASE_INSENSITIVE).matcher(message).find());
    }

    private static Throwable causeOf(Throwable failure) {
        if (failure instanceof RetriesExhaustedWithDetailsException) {
            return ((RetriesExhaustedWithDetailsException) failure).getCause(0);
        }
        return failure.getCause();
    }
}
