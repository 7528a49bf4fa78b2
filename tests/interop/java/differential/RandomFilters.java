package differential;

import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.util.Bytes;

/** Random filters, with every one of HBase's filters and comparators among them. */
final class RandomFilters {
    private static final int DEPTH_MAX = 3;
    private static final List<String> REGEXES = List.of("", "a", "^a", "b$", "^a.?$", "a.b",
        "[ab]+", "^[^a]", "v\\d{2}$", "(a|q)\\x00", "\\Qa\\E|r", "^$", "\\u00e9", "^.$",
        "\\w\\W", "(?i)B");

    private final Dice dice;

    RandomFilters(Dice dice) {
        this.dice = dice;
    }

    Term any() {
        return nested(DEPTH_MAX);
    }

    CompareOperator operator() {
        return dice.oneIn(60) ? CompareOperator.NO_OP
            : dice.pick(CompareOperator.LESS, CompareOperator.LESS_OR_EQUAL, CompareOperator.EQUAL,
                CompareOperator.NOT_EQUAL, CompareOperator.GREATER_OR_EQUAL,
                CompareOperator.GREATER);
    }

    private Term nested(int depth) {
        if (depth == 0 || dice.below(10) >= depth + 2) {
            return dice.oneIn(3) ? ofRows() : dice.oneIn(2) ? ofColumns() : ofValues();
        }
        if (dice.oneIn(4)) {
            return Term.of(dice.pick("SkipFilter", "WhileMatchFilter"), nested(depth - 1));
        }
        return Term.of(dice.pick("AllFilter", "AnyFilter"),
            dice.several(dice.oneIn(10) ? 0 : 2, 3, () -> nested(depth - 1)));
    }

    private Term ofRows() {
        return switch (dice.below(10)) {
            case 0, 1 -> Term.of("RowFilter", comparison(Term.word(dice.bound()), 1));
            case 2, 3 -> Term.of("PrefixFilter", dice.key(0));
            case 4 -> Term.of("InclusiveStopFilter", dice.bound());
            case 5, 6 -> Term.of("MultiRowRangeFilter", dice.several(1, 3, this::rowRange));
            case 7 -> Term.of("FuzzyRowFilter", dice.several(1, 2, this::fuzzyKey));
            case 8 -> Term.of("PageFilter", dice.below(5));
            // Any chance between these two has no answer to compare.
            default -> dice.oneIn(2) ? Term.of("RandomRowFilter", dice.pick(-1, 2, 2))
                : Term.of("PageFilter", 1 + dice.below(3));
        };
    }

    private Term rowRange() {
        byte[] one = dice.bound();
        byte[] other = dice.bound();
        boolean inOrder = other.length == 0 || Bytes.compareTo(one, other) <= 0;
        return Term.of("range", inOrder ? one : other, dice.oneIn(2), inOrder ? other : one,
            dice.oneIn(2) || Bytes.equals(one, other));
    }

    private Term fuzzyKey() {
        byte[] key = dice.row();
        return Term.of("key", key,
            String.join("", dice.several(key.length, key.length, () -> dice.pick("0", "1"))));
    }

    private Term ofColumns() {
        return switch (dice.below(12)) {
            case 0 -> Term.of("FamilyFilter", comparison(dice.family(), 1));
            case 1 -> Term.of("QualifierFilter", comparison(dice.qualifier(), 0));
            case 2 -> Term.of("ColumnPrefixFilter", dice.qualifier());
            case 3 -> Term.of("MultipleColumnPrefixFilter",
                dice.several(1, 3, dice::qualifier).stream().distinct().toList());
            case 4 -> Term.of("ColumnRangeFilter", dice.qualifier(), dice.oneIn(2),
                dice.qualifier(), dice.oneIn(2));
            case 5 -> Term.of("ColumnCountGetFilter", dice.below(5));
            case 6 -> dice.oneIn(2)
                ? Term.of("ColumnPaginationFilter", dice.below(4), dice.below(3))
                : Term.of("ColumnPaginationFromFilter", dice.below(4), dice.qualifier());
            case 7 -> Term.of("FirstKeyOnlyFilter");
            case 8 -> Term.of("FirstKeyValueMatchingQualifiersFilter",
                dice.several(1, 2, dice::qualifier));
            case 9 -> Term.of("KeyOnlyFilter", dice.oneIn(2));
            default -> Term.of("TimestampsFilter", dice.oneIn(2),
                dice.several(dice.oneIn(20) ? 0 : 1, 4, dice::timestamp));
        };
    }

    private Term ofValues() {
        String qualifier = dice.qualifier();
        List<Object> column = List.of(dice.family(), qualifier);
        List<Object> comparison =
            comparison(dice.value(qualifier), qualifier.equals(Dice.COUNTER) ? Long.BYTES : 0);
        return switch (dice.below(8)) {
            case 0, 1 -> Term.of("ValueFilter", comparison(dice.value(qualifier), 0));
            case 2 -> Term.of("ColumnValueFilter", column, comparison);
            case 3 -> Term.of("DependentColumnFilter", column, dice.oneIn(2),
                dice.oneIn(2) ? comparison : CompareOperator.NO_OP);
            default -> Term.of(
                dice.oneIn(3) ? "SingleColumnValueExcludeFilter" : "SingleColumnValueFilter",
                column, comparison, dice.maybeFlag(2, "ifMissing"),
                dice.maybeFlag(3, "anyVersion"));
        };
    }

    /**
     * An operator and a comparator, for fields of at least so many bytes. Given a shorter field
     * than they need, three of HBase's comparators read whatever follows it in memory.
     */
    private List<Object> comparison(String operand, int leastBytes) {
        if (leastBytes == Long.BYTES && !dice.oneIn(3)) {
            return List.of(operator(), dice.oneIn(4) ? Term.of("BigDecimal", dice.below(7) - 2)
                : Term.of("Long", dice.number()));
        }
        CompareOperator equality = dice.pick(CompareOperator.EQUAL, CompareOperator.NOT_EQUAL);
        return switch (dice.below(12)) {
            case 0, 1 -> List.of(operator(), Term.of("BinaryPrefix", operand));
            case 2 -> List.of(equality, Term.of("Bit", operand, dice.pick("AND", "OR", "XOR")));
            case 3 -> List.of(operator(), Term.of("Null"));
            case 4 -> List.of(equality,
                Term.of("Substring", dice.pick("''", "a", "B", "q", "v1", "\\xC3\\x89")));
            case 5, 6 -> List.of(equality, regex());
            case 7 -> List.of(operator(), leastBytes == 0 ? Term.of("Binary", operand)
                : Term.of("BinaryComponent", Bytes.head(dice.key(1), 1), dice.below(leastBytes)));
            default -> List.of(operator(), Term.of("Binary", operand));
        };
    }

    private Term regex() {
        return Term.of("RegexString", Bytes.toBytes(dice.pickFrom(REGEXES)),
            dice.pick(Pattern.DOTALL, Pattern.DOTALL, 0, Pattern.CASE_INSENSITIVE,
                Pattern.MULTILINE), dice.pick("UTF-8", "ISO-8859-1"));
    }
}
