package storefiles;

import java.io.IOException;
import org.junit.Test;
import support.Bounded;
import support.RandomWorkload;

public class DifferentialTest extends Bounded {
    @Test
    public void flushesAndCompactionsLeaveTheAnswersOfStockHBase() throws IOException {
        RandomWorkload.assertAnswersOfStockHBase(RandomWorkload.Variant.THROUGH_FILES);
    }
}
