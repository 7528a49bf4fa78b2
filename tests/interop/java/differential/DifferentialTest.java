package differential;

import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;
import static org.junit.Assert.fail;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.Test;
import support.Server;

/** Dorsal against stock HBase. docs/testing.md describes the variables that steer it. */
public class DifferentialTest {
    private static final int QUICK_OPERATIONS = 60_000;
    private static final int DIFFERENCES_SHOWN = 5;

    @Test
    public void answersAreThoseOfStockHBase() throws Exception {
        Side oracle = Side.stock().withoutLog();
        Side subject = Side.dorsal();
        String replayed = System.getenv("DORSAL_REPLAY");
        if (replayed != null) {
            StringBuilder text = new StringBuilder();
            List<Term> steps = Term.parse(Files.readString(Path.of(replayed)));
            boolean differ = Duel.narrate(oracle, subject, steps, text);
            System.out.print(text);
            assertFalse("the answers differ", differ);
            return;
        }

        int wanted = number("DORSAL_OPERATIONS", QUICK_OPERATIONS);
        int cases = (wanted + Campaign.OPERATIONS_PER_CASE - 1) / Campaign.OPERATIONS_PER_CASE;
        Campaign campaign = new Campaign(
            new Recordings(Path.of(System.getProperty("interop.recordings")), oracle), subject);
        List<Campaign.Difference> differences = campaign.run(Server.SEED, cases);

        System.out.printf("seeds %d to %d: %d operations agree %s%n%s%n", Server.SEED,
            Server.SEED + cases - 1, campaign.operations.values().stream().reduce(0, Integer::sum),
            campaign.operations, campaign.outcomes);
        if (!differences.isEmpty()) {
            report(differences, oracle, subject);
        }
        assertTrue("few reads found cells",
            campaign.outcomes.get("read cells") > campaign.outcomes.get("read no cell") / 2);
    }

    private static void report(List<Campaign.Difference> differences, Side oracle, Side subject)
        throws Exception {
        Path all = Files.write(Server.ROOT.resolveSibling("differences"),
            differences.stream().map(Object::toString).toList());
        differences.stream().limit(DIFFERENCES_SHOWN).forEach(System.out::println);
        // A case's later differences often follow from its first.
        Campaign.inParallel(differences.stream()
            .filter(one -> one == differences.stream().filter(other -> other.seed() == one.seed())
                .findFirst().orElseThrow())
            .limit(number("DORSAL_SHRINK", 1))
            .<Callable<Path>>map(first -> () -> shrink(first, oracle, subject)).toList());
        fail(differences.size() + " answers differ; " + all + " lists them");
    }

    private static Path shrink(Campaign.Difference difference, Side oracle, Side subject)
        throws IOException {
        StringBuilder text = new StringBuilder();
        List<Term> shrunk = new Shrinker(oracle, subject).shrink(difference.steps());
        Duel.narrate(oracle, subject, shrunk, text);
        Path file = Server.ROOT.resolveSibling("seed-" + difference.seed() + ".case");
        Files.writeString(file, text);
        System.out.printf("%nDORSAL_REPLAY=%s%n%s", file, text);
        return file;
    }

    private static int number(String variable, int usual) {
        return Integer.parseInt(System.getenv().getOrDefault(variable, Integer.toString(usual)));
    }
}
