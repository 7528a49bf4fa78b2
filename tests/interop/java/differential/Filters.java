package differential;

import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.filter.BigDecimalComparator;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.BinaryComponentComparator;
import org.apache.hadoop.hbase.filter.BinaryPrefixComparator;
import org.apache.hadoop.hbase.filter.BitComparator;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.ColumnCountGetFilter;
import org.apache.hadoop.hbase.filter.ColumnPaginationFilter;
import org.apache.hadoop.hbase.filter.ColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.ColumnRangeFilter;
import org.apache.hadoop.hbase.filter.ColumnValueFilter;
import org.apache.hadoop.hbase.filter.DependentColumnFilter;
import org.apache.hadoop.hbase.filter.FamilyFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.FuzzyRowFilter;
import org.apache.hadoop.hbase.filter.InclusiveStopFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.LongComparator;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter;
import org.apache.hadoop.hbase.filter.MultipleColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.NullComparator;
import org.apache.hadoop.hbase.filter.PageFilter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.RandomRowFilter;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueExcludeFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.filter.SkipFilter;
import org.apache.hadoop.hbase.filter.SubstringComparator;
import org.apache.hadoop.hbase.filter.TimestampsFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.filter.WhileMatchFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/** Turns terms into HBase's filters. Words come in the order of the constructor's arguments. */
final class Filters {
    private Filters() {
    }

    static boolean isFilter(Term term) {
        return term.name().endsWith("Filter");
    }

    static Filter of(Term term) {
        return switch (term.name()) {
            case "AllFilter" -> list(FilterList.Operator.MUST_PASS_ALL, term);
            case "AnyFilter" -> list(FilterList.Operator.MUST_PASS_ONE, term);
            case "SkipFilter" -> new SkipFilter(of(term.parts().get(0)));
            case "WhileMatchFilter" -> new WhileMatchFilter(of(term.parts().get(0)));
            case "RowFilter" -> new RowFilter(operator(term, 0), comparator(term));
            case "PrefixFilter" -> new PrefixFilter(term.bytes(0));
            case "InclusiveStopFilter" -> new InclusiveStopFilter(term.bytes(0));
            case "MultiRowRangeFilter" -> new MultiRowRangeFilter(
                new ArrayList<>(term.parts().stream().map(Filters::rowRange).toList()));
            case "FuzzyRowFilter" ->
                new FuzzyRowFilter(term.parts().stream().map(Filters::fuzzyKey).toList());
            case "PageFilter" -> new PageFilter(term.integer(0));
            case "RandomRowFilter" -> new RandomRowFilter(term.integer(0));
            case "FamilyFilter" -> new FamilyFilter(operator(term, 0), comparator(term));
            case "QualifierFilter" -> new QualifierFilter(operator(term, 0), comparator(term));
            case "ColumnPrefixFilter" -> new ColumnPrefixFilter(term.bytes(0));
            case "MultipleColumnPrefixFilter" -> new MultipleColumnPrefixFilter(allBytes(term));
            case "ColumnRangeFilter" ->
                new ColumnRangeFilter(term.bytes(0), term.flag(1), term.bytes(2), term.flag(3));
            case "ColumnCountGetFilter" -> new ColumnCountGetFilter(term.integer(0));
            case "ColumnPaginationFilter" ->
                new ColumnPaginationFilter(term.integer(0), term.integer(1));
            case "ColumnPaginationFromFilter" ->
                new ColumnPaginationFilter(term.integer(0), term.bytes(1));
            case "FirstKeyOnlyFilter" -> new FirstKeyOnlyFilter();
            case "FirstKeyValueMatchingQualifiersFilter" -> firstMatching(term);
            case "KeyOnlyFilter" -> new KeyOnlyFilter(term.flag(0));
            case "TimestampsFilter" -> new TimestampsFilter(
                term.words().stream().skip(1).map(Stamps::parse).toList(), term.flag(0));
            case "ValueFilter" -> new ValueFilter(operator(term, 0), comparator(term));
            case "ColumnValueFilter" -> new ColumnValueFilter(term.bytes(0), term.bytes(1),
                operator(term, 2), comparator(term));
            case "DependentColumnFilter" -> new DependentColumnFilter(term.bytes(0), term.bytes(1),
                term.flag(2), operator(term, 3), term.parts().isEmpty() ? null : comparator(term));
            case "SingleColumnValueFilter" -> withOptions(term, new SingleColumnValueFilter(
                term.bytes(0), term.bytes(1), operator(term, 2), comparator(term)));
            case "SingleColumnValueExcludeFilter" -> withOptions(term,
                new SingleColumnValueExcludeFilter(term.bytes(0), term.bytes(1), operator(term, 2),
                    comparator(term)));
            default -> throw term.unknown();
        };
    }

    static CompareOperator operator(Term term, int place) {
        return CompareOperator.valueOf(term.text(place));
    }

    private static ByteArrayComparable comparator(Term filter) {
        Term term = filter.parts().get(0);
        return switch (term.name()) {
            case "Binary" -> new BinaryComparator(term.bytes(0));
            case "BinaryPrefix" -> new BinaryPrefixComparator(term.bytes(0));
            case "BinaryComponent" -> new BinaryComponentComparator(term.bytes(0), term.integer(1));
            case "Bit" ->
                new BitComparator(term.bytes(0), BitComparator.BitwiseOp.valueOf(term.text(1)));
            case "Long" -> new LongComparator(Long.parseLong(term.text(0)));
            case "BigDecimal" -> new BigDecimalComparator(new BigDecimal(term.text(0)));
            case "Null" -> new NullComparator();
            case "Substring" -> new SubstringComparator(term.text(0));
            case "RegexString" -> {
                var regex = new RegexStringComparator(term.text(0), term.integer(1));
                regex.setCharset(Charset.forName(term.text(2)));
                yield regex;
            }
            default -> throw term.unknown();
        };
    }

    private static Filter list(FilterList.Operator operator, Term term) {
        return new FilterList(operator, term.parts().stream().map(Filters::of).toList());
    }

    private static MultiRowRangeFilter.RowRange rowRange(Term range) {
        return new MultiRowRangeFilter.RowRange(range.bytes(0), range.flag(1), range.bytes(2),
            range.flag(3));
    }

    /** The mask is written in digits, with 1 where any byte will do. */
    private static Pair<byte[], byte[]> fuzzyKey(Term key) {
        byte[] mask = key.bytes(1);
        for (int i = 0; i < mask.length; i++) {
            mask[i] -= '0';
        }
        return new Pair<>(key.bytes(0), mask);
    }

    @SuppressWarnings("deprecation") // Servers still run it.
    private static Filter firstMatching(Term term) {
        Set<byte[]> qualifiers = new TreeSet<>(Bytes.BYTES_COMPARATOR);
        qualifiers.addAll(Arrays.asList(allBytes(term)));
        return new org.apache.hadoop.hbase.filter.FirstKeyValueMatchingQualifiersFilter(qualifiers);
    }

    private static Filter withOptions(Term term, SingleColumnValueFilter filter) {
        filter.setFilterIfMissing(term.has("ifMissing"));
        filter.setLatestVersionOnly(!term.has("anyVersion"));
        return filter;
    }

    private static byte[][] allBytes(Term term) {
        return IntStream.range(0, term.words().size()).mapToObj(term::bytes).toArray(byte[][]::new);
    }
}
