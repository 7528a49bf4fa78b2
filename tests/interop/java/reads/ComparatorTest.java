package reads;

import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.junit.Assert.assertEquals;
import static support.Cells.bytes;
import static support.Cells.text;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.BigDecimalComparator;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.BinaryComponentComparator;
import org.apache.hadoop.hbase.filter.BinaryPrefixComparator;
import org.apache.hadoop.hbase.filter.BitComparator.BitwiseOp;
import org.apache.hadoop.hbase.filter.BitComparator;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.LongComparator;
import org.apache.hadoop.hbase.filter.NullComparator;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.SubstringComparator;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.Test;
import support.Api;
import support.Bounded;
import support.Cells;
import support.Rows;
import support.Tables;

/** The server must pass the values that the comparator's own Java class passes here. */
public class ComparatorTest extends Bounded {
    private static final int RANDOM_PATTERNS = 1000;
    private static final List<String> TEXTS = List.of("", "a", "A", "ab", "abab", "aB c", "b-a_1",
        "a\n", "a\r\n", "a\rb", "\nb\n\n", "a\u000bb", "a\u0085", "b\u2028a", "\u00e9", "\u00c9a",
        "a\u00e9 b", "\u0391\u03a3", "\u0130", "\u0663", "\ud83d\ude00", "a\0b", "[a]", "a&^]",
        "#\t");
    private static final List<String> MALFORMED = List.of("\\xFF", "a\\xC3", "\\xE0\\x80\\x80",
        "\\xED\\xA0\\x80", "\\xF0\\x9F\\x98a", "\\xF4\\x90\\x80\\x80", "\\xFE\\xFF\\x00a",
        "\\xFF\\xFEa\\x00", "\\xD8\\x3D\\xDE\\x00", "\\xD8\\x3D\\x00a\\x00");
    private static final List<String> PATTERNS = List.of("\\Qa\0b\\E", "\\Q[a]", "[\\Qa-c\\E]$",
        "\\0141\\x62", "\\u00e9", "\\ud83d\\ude00", "\\x{1f600}", "a\\cJ", "[]a]", "[^]a]",
        "[[:alpha:]]", "^[a-c&&[^b]]+$", "^[^a[b]]", "^[^a-z&&[^b]]", "[a-]", "[\\w-a]",
        "^\\p{Alpha}+$", "\\p{IsAlphabetic}$", "\\P{L}", "\\pL\\p{Lu}", "\\p{IsGreek}",
        "\\p{sc=Latin}", "\\p{Punct}", "\\p{javaLowerCase}", "\\p{javaWhitespace}", "(ab)\\1",
        "(?<n>a)b\\k<n>", "(?i)ab", "(?iu)\u00e9", "a(?i:b)", "(?x) a b # c", "(?U)^\\w+$", "a\\R",
        "(?<=a|bc)b", "(?<!a)b", "a++b", "(?>a|ab)$", "^.{2,3}?$", "\\h", "a\\vb", "\\ufffd{3}");
    private static final List<String> PIECES = List.of("a", "b", "A", "\u00e9", " ", ".", ".", "^",
        "$", "\\b", "\\B", "\\Z", "\\z", "\\w", "\\W", "\\s", "\\d", "\\n", "\\r", "*", "+", "?",
        "{2}", "|", "(a|b)", "(?=b)", "(?!a)", "[a-c]", "[^a]", "[^\\w\\n]", "[\\S&&[^A]]",
        "\\p{Lower}", "\\p{Lu}", "(?i)", "(?m)", "(?-s)", "\\Q.\\E");
    private static final int[] FLAGS = {Pattern.UNIX_LINES, Pattern.CASE_INSENSITIVE,
        Pattern.COMMENTS, Pattern.MULTILINE, Pattern.DOTALL, Pattern.UNICODE_CASE,
        Pattern.UNICODE_CHARACTER_CLASS};

    private final Random random = new Random(1);
    private final byte[] row = new Rows().inRegion(1, "");
    private List<byte[]> values;

    @Test
    public void bytesAndBits() throws IOException {
        store(Stream.of("", "a", "ab", "abc", "b\\x00", "\\x80\\x01", "\\x00\\x00")
            .map(Cells::bytes));
        List<ByteArrayComparable> comparators = new ArrayList<>(List.of(new NullComparator()));
        for (byte[] value : values) {
            comparators.add(new BinaryComparator(value));
            comparators.add(new BinaryPrefixComparator(value));
            Stream.of(BitwiseOp.values())
                .forEach(operation -> comparators.add(new BitComparator(value, operation)));
        }
        checkEveryOperator(comparators.stream());
    }

    @Test
    public void longsAndComponents() throws IOException {
        List<Long> longs = List.of(Long.MIN_VALUE, -256L, -1L, 0L, 1L, 256L, Long.MAX_VALUE);
        store(longs.stream().map(Bytes::toBytes));
        checkEveryOperator(longs.stream().map(LongComparator::new));
        checkEveryOperator(IntStream.range(0, 7)
            .mapToObj(offset -> new BinaryComponentComparator(new byte[] {0, 1}, offset)));
    }

    @Test
    public void decimals() throws IOException {
        List<BigDecimal> numbers = Stream.of("0", "0.00", "1", "1.000", "-1", "-128", "-1.28E2",
            "255", "256.0", "-256", "0.1", "1E+999999999", "1E-999999999", "-3E+40",
            "30000000000000000000000000000000000000001", "3E+40").map(BigDecimal::new).toList();
        store(numbers.stream().map(Bytes::toBytes));
        checkEveryOperator(numbers.stream().map(BigDecimalComparator::new));
    }

    @Test
    public void substrings() throws IOException {
        storeTexts();
        check(EQUAL, Stream.concat(TEXTS.stream(), Stream.of("\u03c2", "\u03c3", "i", "\ufffda"))
            .map(SubstringComparator::new).toList());
    }

    @Test
    public void javaSyntax() throws IOException {
        storeTexts();
        for (int flags : new int[] {0, Pattern.CASE_INSENSITIVE, Pattern.LITERAL}) {
            check(EQUAL, PATTERNS.stream().map(text -> new RegexStringComparator(text, flags))
                .toList());
        }
    }

    @Test
    public void randomPatternsAndFlags() throws IOException {
        storeTexts();
        check(EQUAL, Stream.generate(this::randomRegex).filter(regex -> regex != null)
            .limit(RANDOM_PATTERNS).toList());
    }

    @Test
    public void charsets() throws IOException {
        storeTexts();
        List<RegexStringComparator> comparators = new ArrayList<>();
        for (String name : List.of("UTF-8", "ISO-8859-1", "US-ASCII", "UTF-16", "UTF-16BE",
            "UTF-16LE")) {
            for (String pattern : List.of("^.$", "^..$", "^...$", "a", "\u00c3", "\ufffd")) {
                RegexStringComparator comparator = new RegexStringComparator(pattern);
                comparator.setCharset(Charset.forName(name));
                comparators.add(comparator);
            }
        }
        check(EQUAL, comparators);
    }

    /** Null if Java refuses the pattern. */
    private RegexStringComparator randomRegex() {
        String pattern = random.ints(1 + random.nextInt(4), 0, PIECES.size()).mapToObj(PIECES::get)
            .collect(Collectors.joining());
        int flags = IntStream.of(FLAGS).filter(flag -> random.nextInt(3) == 0).sum();
        try {
            // What is sent as the flags includes those that the pattern itself has set by its end.
            return new RegexStringComparator(pattern, Pattern.compile(pattern, flags).flags());
        } catch (PatternSyntaxException refusal) {
            return null;
        }
    }

    private void storeTexts() throws IOException {
        store(Stream.concat(TEXTS.stream().map(Bytes::toBytes),
            MALFORMED.stream().map(Cells::bytes)));
    }

    private void store(Stream<byte[]> newValues) throws IOException {
        values = newValues.toList();
        Put put = new Put(row);
        for (int i = 0; i < values.size(); i++) {
            put.addColumn(bytes("a"), Bytes.toBytes(i), values.get(i));
        }
        table().put(put);
    }

    private void checkEveryOperator(Stream<ByteArrayComparable> comparators) throws IOException {
        List<ByteArrayComparable> all = comparators.toList();
        for (CompareOperator operator : CompareOperator.values()) {
            check(operator, all);
        }
    }

    private void check(CompareOperator operator, List<? extends ByteArrayComparable> comparators)
        throws IOException {
        List<ValueFilter> filters =
            comparators.stream().map(each -> new ValueFilter(operator, each)).toList();
        Result[] results =
            table().get(filters.stream().map(each -> new Get(row).setFilter(each)).toList());
        List<String> differences = new ArrayList<>();
        for (int i = 0; i < results.length; i++) {
            for (int j = 0; j < values.size(); j++) {
                Cell cell = new KeyValue(row, bytes("a"), bytes(""), values.get(j));
                boolean passes = filters.get(i).filterCell(cell) == Filter.ReturnCode.INCLUDE;
                if (passes != results[i].containsColumn(bytes("a"), Bytes.toBytes(j))) {
                    differences.add(text(comparators.get(i).toByteArray()) + " should "
                        + (passes ? "pass " : "stop ") + text(values.get(j)));
                    break;
                }
            }
        }
        assertEquals(operator.name(), "", String.join("\n", differences));
    }

    private static Table table() throws IOException {
        return Api.BLOCKING.shared().table(Tables.scratch());
    }
}
