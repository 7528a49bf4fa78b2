package filterlanguage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.filter.ParseFilter;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.FilterProtos;
import org.junit.AfterClass;
import org.junit.BeforeClass;
import org.junit.Test;
import support.Bounded;

/** What a server makes of libdorsal's message must be the filter that ParseFilter makes. */
public class FilterLanguageTest extends Bounded {
    private static final List<String> FILTERS = List.of(
        "ColumnCountGetFilter(2147483647)",
        "ColumnPaginationFilter(3, 0)",
        "ColumnPrefixFilter('it''s (a) AND b, c')",
        "ColumnRangeFilter('a', true, 'b', FALSE)",
        "ColumnRangeFilter('', false, '', True)",
        "ColumnValueFilter('f', 'q', <=, 'binaryprefix:a:b')",
        "DependentColumnFilter('f', 'q')",
        "DependentColumnFilter('f', 'q', true)",
        "DependentColumnFilter('f', '', false, >=, 'binary:')",
        "FamilyFilter(<, 'binary:f')",
        "FirstKeyOnlyFilter()",
        "InclusiveStopFilter ( 'caf\u00e9' )",
        "KeyOnlyFilter()",
        "KeyOnlyFilter(true)",
        "MultipleColumnPrefixFilter()",
        "MultipleColumnPrefixFilter('b', 'a' '''')",
        "PageFilter(9223372036854775807)",
        "PrefixFilter('')",
        "PrefixFilter('a\\b')",
        "QualifierFilter(!=,'substring:MiXed')",
        "RowFilter(=, 'regexstring:^a\\d+\\x2E(b|c)$')",
        "RowFilter(!=, 'regexstringnocase:binary:A')",
        "SingleColumnValueExcludeFilter('f', 'q', >, 'binary:1')",
        "SingleColumnValueExcludeFilter('f', 'q', =, 'substring:1', true, false)",
        "SingleColumnValueFilter('f', 'q', =, 'binary:substring:1')",
        "SingleColumnValueFilter('f', 'q', !=, 'binary:1', true, false)",
        "SingleColumnValueFilter('f', 'q', !=, 'binary:1', false, true)",
        "TimestampsFilter()",
        "TimestampsFilter(1700000000000, 0, 007)",
        "ValueFilter(>, 'binaryprefix:')");

    private static Process peer;
    private static Writer questions;
    private static BufferedReader answers;

    @BeforeClass
    public static void startPeer() throws IOException {
        peer = new ProcessBuilder(System.getProperty("interop.peer")).start();
        questions = peer.outputWriter(UTF_8);
        answers = peer.inputReader(UTF_8);
    }

    @AfterClass
    public static void stopPeer() throws Exception {
        questions.close();
        assertEquals(0, peer.waitFor());
    }

    @Test
    public void everyFilterAndComparator() throws IOException {
        assertEquals(new ParseFilter().getSupportedFilters(),
            FILTERS.stream().map(text -> text.split("[ (]")[0]).collect(Collectors.toSet()));
        for (String text : FILTERS) {
            assertSameFilter(text);
        }
    }

    @Test
    public void operatorsAndParentheses() throws IOException {
        Random random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            assertSameFilter(expression(random, 0));
        }
    }

    @Test
    public void bothRefuseWhatIsMalformed() throws IOException {
        for (String text : List.of("", "()", "NoFilter()", "PageFilter", "PageFilter()",
            "PageFilter(1, 2)", "PageFilter(-1)", "PageFilter('1')", "PageFilter(1x)",
            "ColumnCountGetFilter(2147483648)", "TimestampsFilter(-1)", "PrefixFilter(a)",
            "PrefixFilter('a)", "KeyOnlyFilter(yes)", "RowFilter(==, 'binary:a')",
            "RowFilter(=, 'a')", "RowFilter(=, 'Binary:a')", "ValueFilter(<, 'substring:a')",
            "SingleColumnValueFilter('f', 'q', =, 'binary:1', true)",
            "DependentColumnFilter('f', 'q', true, =)", "PageFilter(1) PageFilter(2)",
            "PageFilter(1) AND", "PageFilter(1) and PageFilter(2)", "PageFilter(1))", "SKIP")) {
            assertThrows(text, IllegalArgumentException.class,
                () -> new ParseFilter().parseFilterString(text));
            assertTrue(text, ask(text).startsWith("! bad filter at position"));
        }
    }

    /** ParseFilter loses its place at a ) that closes two kinds of operator, so none here does. */
    private static String expression(Random random, int depth) {
        List<String> operators = List.of(" AND ", " OR ");
        String operator = operators.get(random.nextInt(2));
        int count = 1 + random.nextInt(4);
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < count; i++) {
            if (i > 0) {
                text.append(depth == 0 ? operators.get(random.nextInt(2)) : operator);
            }
            if ((depth == 0 || count == 1 || i < count - 1) && random.nextInt(4) == 0) {
                text.append(random.nextBoolean() ? "SKIP " : "WHILE ");
            }
            text.append(depth < 3 && random.nextInt(4) == 0
                ? "(" + expression(random, depth + 1) + ")"
                : FILTERS.get(random.nextInt(FILTERS.size())));
        }
        return text.toString();
    }

    private static void assertSameFilter(String text) throws IOException {
        String answer = ask(text);
        assertFalse(text + ": " + answer, answer.startsWith("!"));
        FilterProtos.Filter sent = FilterProtos.Filter.parseFrom(HexFormat.of().parseHex(answer));
        assertEquals(text, ProtobufUtil.toFilter(new ParseFilter().parseFilterString(text)),
            ProtobufUtil.toFilter(ProtobufUtil.toFilter(sent)));
    }

    private static String ask(String text) throws IOException {
        questions.write(text + "\n");
        questions.flush();
        return answers.readLine();
    }
}
