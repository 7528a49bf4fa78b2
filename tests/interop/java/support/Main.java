package support;

import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.hbase.thirdparty.com.google.common.base.Throwables;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs test classes, and prints each failure without the frames of JUnit and the client. */
public final class Main {
    private static final Pattern TEST_CLASS = Pattern.compile("\\w+\\.\\w+Test");
    private static final int MESSAGE_LINES_MAX = 4;
    private static final int LINE_CHARS_MAX = 2000;

    private Main() {
    }

    /** The arguments are a regular expression that selects tests, then the classes. */
    public static void main(String[] arguments) throws ClassNotFoundException {
        JUnitCore junit = new JUnitCore();
        junit.addListener(new RunListener() {
            @Override
            public void testFailure(Failure failure) {
                print(failure);
            }
        });
        Class<?>[] classes = new Class<?>[arguments.length - 1];
        for (int i = 0; i < classes.length; i++) {
            classes[i] = Class.forName(arguments[i + 1]);
        }
        var result = junit.run(Request.classes(classes).filterWith(matching(arguments[0])));
        System.out.printf("%d tests, %d failed, in %d ms%n", result.getRunCount(),
            result.getFailureCount(), result.getRunTime());
        System.exit(result.wasSuccessful() ? 0 : 1);
    }

    private static Filter matching(String regex) {
        Pattern pattern = Pattern.compile(regex);
        return new Filter() {
            @Override
            public boolean shouldRun(Description test) {
                return test.isTest() ? pattern.matcher(name(test)).find()
                    : test.getChildren().stream().anyMatch(this::shouldRun);
            }

            @Override
            public String describe() {
                return regex;
            }
        };
    }

    private static String name(Description test) {
        return test.getClassName() + "." + test.getMethodName();
    }

    private static void print(Failure failure) {
        System.out.println("FAILED " + name(failure.getDescription()));
        Throwable thrown = failure.getException();
        System.out.println("  " + summary(thrown));
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (TEST_CLASS.matcher(frame.getClassName()).matches()) {
                System.out.println("    at " + frame);
            }
        }
        if (thrown.getCause() != null) {
            System.out.println("  root cause: " + summary(Throwables.getRootCause(thrown)));
        }
    }

    private static String summary(Throwable thrown) {
        return thrown.toString().lines().filter(line -> !line.matches("\\s*(at .*)?"))
            .limit(MESSAGE_LINES_MAX).map(line -> StringUtils.abbreviate(line, LINE_CHARS_MAX))
            .collect(Collectors.joining("\n    "));
    }
}
