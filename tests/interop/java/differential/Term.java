package differential;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The notation of cases: {@code name(word word part(...) part(...))}. Words are told apart by their
 * place, and parts by their name, so a shrinker can leave out any part without knowing what it
 * means. In a word, {@code \xNN} is any byte, and {@code ''} is none.
 */
record Term(String name, List<String> words, List<Term> parts) {
    private static final String EMPTY = "''";
    private static final Pattern TOKEN = Pattern.compile("[^\\s()]+\\(?|\\)");
    private static final char[] HEX = "0123456789ABCDEF".toCharArray();

    /** Terms become parts, collections are spread, null is left out, and the rest become words. */
    static Term of(String name, Object... contents) {
        Term term = new Term(name, new ArrayList<>(), new ArrayList<>());
        term.fill(Arrays.asList(contents));
        return term;
    }

    /** Lines that start with # are comments. */
    static List<Term> parse(String lines) {
        String text = lines.replaceAll("(?m)^#.*", "");
        List<Term> open = new ArrayList<>(List.of(of("")));
        for (String token : TOKEN.matcher(text).results().map(MatchResult::group).toList()) {
            Term innermost = open.get(open.size() - 1);
            if (token.endsWith("(")) {
                open.add(of(token.substring(0, token.length() - 1)));
                innermost.parts.add(open.get(open.size() - 1));
            } else if (open.size() == 1) {
                throw new IllegalArgumentException(token + " stands outside any step");
            } else if (token.equals(")")) {
                open.remove(open.size() - 1);
            } else {
                innermost.words.add(token);
            }
        }
        if (open.size() > 1) {
            throw new IllegalArgumentException(open.get(1) + " is not closed");
        }
        return open.get(0).parts;
    }

    static String word(byte[] bytes) {
        return bytes.length == 0 ? EMPTY
            : escape(new StringBuilder(), bytes, 0, bytes.length).toString();
    }

    static StringBuilder escape(StringBuilder text, byte[] bytes, int offset, int length) {
        for (int i = offset; i < offset + length; i++) {
            int value = bytes[i] & 0xFF;
            if (value > ' ' && value <= '~' && "()'\\".indexOf(value) < 0) {
                text.append((char) value);
            } else {
                text.append("\\x").append(HEX[value >> 4]).append(HEX[value & 0xF]);
            }
        }
        return text;
    }

    byte[] bytes(int place) {
        return words.get(place).equals(EMPTY) ? new byte[0] : Bytes.toBytesBinary(words.get(place));
    }

    String text(int place) {
        return Bytes.toString(bytes(place));
    }

    int integer(int place) {
        return Integer.parseInt(words.get(place));
    }

    boolean flag(int place) {
        return Boolean.parseBoolean(words.get(place));
    }

    boolean is(String... names) {
        return Arrays.asList(names).contains(name);
    }

    /** This term and all within it. */
    Stream<Term> all() {
        return Stream.concat(Stream.of(this), parts.stream().flatMap(Term::all));
    }

    /** Whether this term, or one within it, has one of the names. */
    boolean has(String... names) {
        return is(names) || parts.stream().anyMatch(part -> part.has(names));
    }

    Term withParts(List<Term> others) {
        return new Term(name, words, others);
    }

    IllegalArgumentException unknown() {
        return new IllegalArgumentException(name + " means nothing here");
    }

    @Override
    public String toString() {
        List<String> contents = new ArrayList<>(words);
        parts.forEach(part -> contents.add(part.toString()));
        return name + "(" + String.join(" ", contents) + ")";
    }

    private void fill(Collection<?> contents) {
        for (Object content : contents) {
            if (content instanceof Term part) {
                parts.add(part);
            } else if (content instanceof Collection<?> several) {
                fill(several);
            } else if (content instanceof byte[] bytes) {
                words.add(word(bytes));
            } else if (content != null) {
                words.add(content.toString());
            }
        }
    }
}
