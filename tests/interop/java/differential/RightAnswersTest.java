package differential;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.Test;
import support.Bounded;

/** Replays the cases of docs/compatibility.md, in which both servers must answer as it says. */
public class RightAnswersTest extends Bounded {
    private static final Pattern CASE = Pattern.compile("(?s)```\n(table\\(.*?)```");
    private static final String HANGS = "# HBase:  hangs\n# Dorsal: ";

    @Test
    public void dorsalIsRightWhereStockHBaseIsNot() throws IOException {
        Side stock = Side.stock();
        Side dorsal = Side.dorsal();
        List<String> cases =
            CASE.matcher(Files.readString(Path.of(System.getProperty("interop.page")))).results()
                .map(match -> match.group(1)).toList();

        assertTrue(cases.size() > 1);
        List<String> wrong = new ArrayList<>();
        for (String written : cases) {
            StringBuilder played = new StringBuilder();
            Duel.narrate(written.contains(HANGS) ? dorsal : stock, dorsal, Term.parse(written),
                played);
            if (!written.replace(HANGS, "# both:   ").contentEquals(played)) {
                System.out.println(played);
                wrong.add(written);
            }
        }
        assertEquals("the answers were as just printed", List.of(), wrong);
    }
}
