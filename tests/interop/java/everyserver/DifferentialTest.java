package everyserver;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;
import static org.junit.Assert.fail;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.Test;
import support.Bounded;
import support.RandomWorkload;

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
        int[] different = IntStream.range(0, expected.size())
            .filter(i -> !expected.get(i).equals(actual.get(i))).toArray();
        if (different.length > 0) {
            int first = different[0];
            fail(String.format("with seed %#x, %d lines differ from %s; the first is %d:%n"
                + "stock: %s%nhere:  %s", RandomWorkload.SEED, different.length, stock, first + 1,
                expected.get(first), actual.get(first)));
        }
    }
}
