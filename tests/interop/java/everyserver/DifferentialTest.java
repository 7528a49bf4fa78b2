package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;
import support.Bounded;
import support.RandomWorkload;
import support.Server;

/** On stock HBase itself, this shows that the workload has only one right transcript. */
public class DifferentialTest extends Bounded {
    @Test
    public void randomWorkloadGetsTheAnswersOfStockHBase() throws IOException {
        Path stock = Path.of(System.getProperty("interop.transcript"));
        List<String> expected = Files.readAllLines(stock);
        List<String> actual = RandomWorkload.run("random");

        assertTrue("most reads should find cells",
            expected.stream().filter(line -> line.matches(".* -> .*=v.*")).count() > 1000);
        assertEquals(expected.size(), actual.size());
        Path ours = Files.write(Server.ROOT.resolveSibling("differential"), actual);
        for (int i = 0; i < expected.size(); i++) {
            String where = String.format("DORSAL_SEED=%d, line %d of %s and %s",
                RandomWorkload.SEED, i + 1, stock, ours);
            assertEquals(where, expected.get(i), actual.get(i));
        }
    }
}
