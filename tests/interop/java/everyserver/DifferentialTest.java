package everyserver;

import java.io.IOException;
import org.junit.Test;
import support.Bounded;
import support.RandomWorkload;

public class DifferentialTest extends Bounded {
    @Test
    public void randomWorkloadGetsTheAnswersOfStockHBase() throws IOException {
        RandomWorkload.assertAnswersOfStockHBase(RandomWorkload.Variant.IN_MEMORY);
    }
}
