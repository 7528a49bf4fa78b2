package differential;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A family's markers lie among the cells of the empty qualifier. In files, stock HBase overlooks
 * one that lies behind such a cell, and loops for ever on two entries there that have the same
 * timestamp and neighbouring types. Its compactions do too, so a case with files has neither.
 */
final class EmptyQualifiers {
    /** In the order of HBase's type codes. */
    private static final List<String> TYPES =
        List.of("cell", "version", "familyVersion", "column", "family");

    /** Where the server chooses the timestamp, it may be any. */
    private record Entry(String type, long least, long most) {
        boolean troubles(Entry other) {
            return type.equals("cell") && other.type.startsWith("family") && most > other.least
                || TYPES.indexOf(type) + 1 == TYPES.indexOf(other.type) && least <= other.most
                    && other.least <= most;
        }
    }

    private final List<String> families;
    private final Map<List<String>, List<Entry>> byRowAndFamily = new HashMap<>();

    EmptyQualifiers(List<String> families) {
        this.families = families;
    }

    /** Whether the step is free of that trouble. If so, it counts as played. */
    boolean admit(Term step) {
        List<List<Entry>> grown = new ArrayList<>();
        for (Term write : step.all().filter(Requests::isMutation).toList()) {
            for (Term part : write.parts().stream().filter(EmptyQualifiers::liesThere).toList()) {
                Entry entry = entry(write, part);
                for (String family : part.is("row") ? families : List.of(part.text(0))) {
                    List<Entry> known = byRowAndFamily.computeIfAbsent(
                        List.of(write.words().get(0), family), key -> new ArrayList<>());
                    if (known.stream().anyMatch(it -> it.troubles(entry) || entry.troubles(it))) {
                        grown.forEach(entries -> entries.remove(entries.size() - 1));
                        return false;
                    }
                    known.add(entry);
                    grown.add(known);
                }
            }
        }
        return true;
    }

    private static boolean liesThere(Term part) {
        return part.is("row", "family", "familyVersion")
            || TYPES.contains(part.name()) && part.bytes(1).length == 0;
    }

    private static Entry entry(Term write, Term part) {
        String type = part.is("row") ? "family" : part.name();
        String word = part.words().get(Math.min(2, part.words().size() - 1));
        long timestamp = Stamps.parse(word);
        return word.equals(Stamps.NOW) || write.is("increment", "append")
            ? new Entry(type, 0, Long.MAX_VALUE) : new Entry(type, timestamp, timestamp);
    }
}
