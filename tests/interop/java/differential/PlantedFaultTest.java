package differential;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.nio.file.Files;
import java.util.List;
import org.junit.Test;
import support.Bounded;
import support.Server;

/** The tester itself. One server plays both sides, and one side mistakes a kind of marker. */
public class PlantedFaultTest extends Bounded {
    private static final long SEED = 1;

    private static Term deleteColumnForVersion(Term term) {
        return new Term(term.is("version") ? "column" : term.name(), term.words(),
            term.parts().stream().map(PlantedFaultTest::deleteColumnForVersion).toList());
    }

    @Test
    public void faultIsFoundAndShrunkToACaseThatReplays() throws Exception {
        Side right = Side.dorsal();
        Side wrong = new Side(right.connection(), PlantedFaultTest::deleteColumnForVersion);
        Recordings recordings =
            new Recordings(Files.createTempDirectory(Server.ROOT.getParent(), "planted"), right);

        List<Campaign.Difference> differences = new Campaign(recordings, wrong).run(SEED, 1);
        assertFalse(differences.isEmpty());
        List<Term> found = differences.get(0).steps();
        List<Term> shrunk = new Shrinker(right, wrong).shrink(found);
        StringBuilder text = new StringBuilder();

        assertTrue(Duel.narrate(right, wrong, shrunk, text));
        assertTrue(text.toString(), shrunk.size() <= 4);
        assertTrue(found.toString(), found.toString().length() > 5 * shrunk.toString().length());
        assertTrue(text.toString(), shrunk.stream().anyMatch(step -> step.has("version")));
        assertEquals(shrunk, Term.parse(text.toString()));
        assertFalse(Duel.narrate(right, right, shrunk, new StringBuilder()));
    }
}
