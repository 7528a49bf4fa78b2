package differential;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Where stock HBase hangs, loses rows, or answers differently for the same cells in memory and in
 * files. docs/compatibility.md gives the cases, and RightAnswersTest holds Dorsal to them. An
 * instance follows one case.
 */
final class StockFaults {
    private final Term schema;
    /** Both by row and family. */
    private final Map<List<String>, Long> newestUnqualifiedCell = new HashMap<>();
    private final Map<List<String>, Long> oldestFamilyMarker = new HashMap<>();
    private boolean hasFiles;

    StockFaults(Term schema) {
        this.schema = schema;
    }

    void note(Term step) {
        hasFiles |= Player.isUpkeep(step);
    }

    /** Such a step is not sent at all. */
    static boolean hangs(Term step) {
        return step.has("reversed") && step.has("FuzzyRowFilter");
    }

    /**
     * Whether a step would put a cell with the empty qualifier ahead of a family's marker, which
     * stock then overlooks in files, in compactions too. If not, the step counts as played.
     */
    boolean buriesMarker(Term step) {
        Map<List<String>, Long> cells = new HashMap<>(newestUnqualifiedCell);
        Map<List<String>, Long> markers = new HashMap<>(oldestFamilyMarker);
        step.all().filter(write -> write.is("put", "increment", "append", "delete"))
            .forEach(write -> write.parts().forEach(part -> add(write, part, cells, markers)));
        if (cells.keySet().stream()
            .anyMatch(key -> cells.get(key) > markers.getOrDefault(key, Long.MAX_VALUE))) {
            return true;
        }
        newestUnqualifiedCell.putAll(cells);
        oldestFamilyMarker.putAll(markers);
        return false;
    }

    /** The answers to such a read are not compared. */
    boolean misreads(Term read) {
        return read.has("reversed") && read.has("MultiRowRangeFilter");
    }

    private void add(Term write, Term part, Map<List<String>, Long> cells,
        Map<List<String>, Long> markers) {
        String row = write.words().get(0);
        if (part.is("cell") && part.bytes(1).length == 0) {
            cells.merge(List.of(row, part.text(0)),
                write.is("put") ? Stamps.parse(part.text(2)) : Long.MAX_VALUE, Math::max);
        } else if (part.is("family", "familyVersion", "row")) {
            String timestamp = part.words().get(part.words().size() - 1);
            for (Term family : part.is("row") ? schema.parts() : List.of(part)) {
                markers.merge(List.of(row, family.text(0)), Stamps.least(timestamp), Math::min);
            }
        }
    }
}
