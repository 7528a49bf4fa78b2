package differential;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Plays the cases of successive seeds on a server, and holds its answers against stock's. */
final class Campaign {
    static final int OPERATIONS_PER_CASE = 10_000;

    /** Cases spend much of their time waiting, for upkeep and for the clock. */
    private static final int CASES_AT_ONCE = 8;

    /** The case up to a step, one of that step's operations, and the two brief answers to it. */
    record Difference(long seed, List<Term> steps, Term operation, String expected, String actual) {
        @Override
        public String toString() {
            return String.format("seed %d, step %d: %s%n# HBase:  %s%n# Dorsal: %s", seed,
                steps.size() - 1, operation, expected, actual);
        }
    }

    /** How many operations of each kind got the same answer, and what the answers were. */
    final Map<String, Integer> operations = new ConcurrentSkipListMap<>();
    final Map<String, Integer> outcomes = new ConcurrentSkipListMap<>();

    private final Recordings recordings;
    private final Side subject;

    Campaign(Recordings recordings, Side subject) {
        this.recordings = recordings;
        this.subject = subject;
    }

    /** In the order of seeds and steps. */
    List<Difference> run(long firstSeed, int cases)
        throws InterruptedException, ExecutionException {
        List<Callable<List<Difference>>> plays = new ArrayList<>();
        for (int i = 0; i < cases; i++) {
            long seed = firstSeed + i;
            plays.add(() -> play(seed));
        }
        return inParallel(plays).stream().flatMap(List::stream).toList();
    }

    static <T> List<T> inParallel(List<Callable<T>> jobs)
        throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newFixedThreadPool(CASES_AT_ONCE);
        try {
            List<T> results = new ArrayList<>();
            for (Future<T> job : threads.invokeAll(jobs)) {
                results.add(job.get());
            }
            return results;
        } finally {
            threads.shutdownNow();
        }
    }

    /** Once a write differs the tables may too, so the case ends there. */
    private List<Difference> play(long seed) throws IOException {
        List<Term> steps = RandomCase.of(seed, OPERATIONS_PER_CASE);
        Iterator<String> recorded = recordings.of(steps).iterator();
        Player player = subject.newPlayer(steps.get(0));
        StockFaults faults = new StockFaults();
        List<Difference> differences = new ArrayList<>();
        for (int place = 1; place < steps.size(); place++) {
            faults.note(steps.get(place));
            Iterator<String> answers = player.play(steps.get(place)).iterator();
            for (Term operation : RandomCase.operations(steps.get(place))) {
                String expected = recorded.next();
                String actual = Recordings.brief(answers.next());
                if (expected.equals(actual)) {
                    count(operation, expected);
                    continue;
                }
                if (faults.excuses(operation, expected, actual)) {
                    outcomes.merge("misread by stock", 1, Integer::sum);
                    continue;
                }
                differences.add(
                    new Difference(seed, steps.subList(0, place + 1), operation, expected, actual));
                if (!Player.isRead(operation)) {
                    return differences;
                }
            }
        }
        return differences;
    }

    private void count(Term operation, String answer) {
        operations.merge(operation.name(), 1, Integer::sum);
        if (answer.startsWith("throws")) {
            outcomes.merge(answer.substring(answer.lastIndexOf('.') + 1), 1, Integer::sum);
        } else if (Player.isRead(operation)) {
            outcomes.merge(answer.contains("[") ? "read cells" : "read no cell", 1, Integer::sum);
        } else if (operation.is("check")) {
            outcomes.merge(answer.startsWith("true") ? "condition met" : "condition not met", 1,
                Integer::sum);
        }
    }
}
