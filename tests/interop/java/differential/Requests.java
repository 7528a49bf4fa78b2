package differential;

import java.io.IOException;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Durability;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.io.TimeRange;

/** Turns terms into the requests of HBase's client. An action's first word is its row. */
final class Requests {
    private Requests() {
    }

    static boolean isMutation(Term term) {
        return term.is("put", "delete", "increment", "append");
    }

    static boolean isAction(Term term) {
        return isMutation(term) || term.is("get", "mutations", "check");
    }

    static Row action(Term term) throws IOException {
        return switch (term.name()) {
            case "get" -> get(term);
            case "check" -> check(term);
            case "mutations" -> rowMutations(term);
            default -> mutation(term);
        };
    }

    static Scan scan(Term term) throws IOException {
        Scan scan = new Scan();
        for (Term part : term.parts()) {
            switch (part.name()) {
                case "from", "after" -> scan.withStartRow(part.bytes(0), part.is("from"));
                case "before", "through" -> scan.withStopRow(part.bytes(0), part.is("through"));
                case "raw" -> scan.setRaw(true);
                case "reversed" -> scan.setReversed(true);
                case "limit" -> scan.setLimit(part.integer(0));
                case "batch" -> scan.setBatch(part.integer(0));
                case "caching" -> scan.setCaching(part.integer(0));
                case "bytes" -> scan.setMaxResultSize(part.integer(0));
                case "partials" -> scan.setAllowPartialResults(true);
                case "cursors" -> scan.setNeedCursorResult(true);
                case "metrics" -> scan.setScanMetricsEnabled(true);
                case "uncached" -> scan.setCacheBlocks(false);
                case "readType" -> scan.setReadType(Scan.ReadType.valueOf(part.text(0)));
                case "family" -> scan.addFamily(part.bytes(0));
                case "column" -> scan.addColumn(part.bytes(0), part.bytes(1));
                case "versions" -> scan.readVersions(part.integer(0));
                case "time" -> scan.setTimeRange(time(part, 0), time(part, 1));
                case "familyTime" ->
                    scan.setColumnFamilyTimeRange(part.bytes(0), time(part, 1), time(part, 2));
                case "familyLimit" -> scan.setMaxResultsPerColumnFamily(part.integer(0));
                case "familyOffset" -> scan.setRowOffsetPerColumnFamily(part.integer(0));
                case "onDemand" -> scan.setLoadColumnFamiliesOnDemand(true);
                default -> scan.setFilter(Filters.of(part));
            }
        }
        return scan;
    }

    private static Get get(Term term) throws IOException {
        Get get = new Get(term.bytes(0));
        for (Term part : term.parts()) {
            switch (part.name()) {
                case "exists" -> get.setCheckExistenceOnly(true);
                case "family" -> get.addFamily(part.bytes(0));
                case "column" -> get.addColumn(part.bytes(0), part.bytes(1));
                case "versions" -> get.readVersions(part.integer(0));
                case "time" -> get.setTimeRange(time(part, 0), time(part, 1));
                case "familyTime" ->
                    get.setColumnFamilyTimeRange(part.bytes(0), time(part, 1), time(part, 2));
                case "familyLimit" -> get.setMaxResultsPerColumnFamily(part.integer(0));
                case "familyOffset" -> get.setRowOffsetPerColumnFamily(part.integer(0));
                case "onDemand" -> get.setLoadColumnFamiliesOnDemand(true);
                default -> get.setFilter(Filters.of(part));
            }
        }
        return get;
    }

    /** The condition comes first, and what it guards last. */
    private static CheckAndMutate check(Term term) throws IOException {
        CheckAndMutate.Builder check = CheckAndMutate.newBuilder(term.bytes(0));
        for (Term part : term.parts().subList(0, term.parts().size() - 1)) {
            switch (part.name()) {
                case "if" -> check.ifMatches(part.bytes(0), part.bytes(1),
                    Filters.operator(part, 2), part.bytes(3));
                case "time" -> check.timeRange(TimeRange.between(time(part, 0), time(part, 1)));
                default -> check.ifMatches(Filters.of(part));
            }
        }
        Term guarded = term.parts().get(term.parts().size() - 1);
        return switch (guarded.name()) {
            case "put" -> check.build((Put) mutation(guarded));
            case "delete" -> check.build((Delete) mutation(guarded));
            case "increment" -> check.build((Increment) mutation(guarded));
            case "append" -> check.build((Append) mutation(guarded));
            case "mutations" -> check.build(rowMutations(guarded));
            default -> throw guarded.unknown();
        };
    }

    private static RowMutations rowMutations(Term term) throws IOException {
        RowMutations mutations = new RowMutations(term.bytes(0));
        for (Term part : term.parts()) {
            mutations.add(mutation(part));
        }
        return mutations;
    }

    private static Mutation mutation(Term term) throws IOException {
        byte[] row = term.bytes(0);
        Mutation mutation = switch (term.name()) {
            case "put" -> new Put(row);
            case "delete" -> new Delete(row);
            case "increment" -> new Increment(row);
            case "append" -> new Append(row);
            default -> throw term.unknown();
        };
        for (Term part : term.parts()) {
            if (part.is("durability")) {
                mutation.setDurability(Durability.valueOf(part.text(0)));
            } else if (part.is("ttl")) {
                mutation.setTTL(Long.parseLong(part.text(0)));
            } else if (mutation instanceof Delete delete) {
                addMarker(delete, part);
            } else if (mutation instanceof Put put) {
                put.add(cell(row, part));
            } else if (mutation instanceof Increment increment) {
                switch (part.name()) {
                    case "time" -> increment.setTimeRange(time(part, 0), time(part, 1));
                    case "noResults" -> increment.setReturnResults(false);
                    default -> increment.add(cell(row, part));
                }
            } else if (mutation instanceof Append append) {
                switch (part.name()) {
                    case "time" -> append.setTimeRange(time(part, 0), time(part, 1));
                    case "noResults" -> append.setReturnResults(false);
                    default -> append.add(cell(row, part));
                }
            }
        }
        if (mutation.isEmpty() && !term.has("row")) {
            throw new IllegalArgumentException(term + " changes nothing");
        }
        return mutation;
    }

    private static void addMarker(Delete delete, Term marker) {
        switch (marker.name()) {
            case "row" -> delete.setTimestamp(time(marker, 0));
            case "family" -> delete.addFamily(marker.bytes(0), time(marker, 1));
            case "familyVersion" -> delete.addFamilyVersion(marker.bytes(0), time(marker, 1));
            case "column" -> delete.addColumns(marker.bytes(0), marker.bytes(1), time(marker, 2));
            case "version" -> delete.addColumn(marker.bytes(0), marker.bytes(1), time(marker, 2));
            default -> throw marker.unknown();
        }
    }

    private static KeyValue cell(byte[] row, Term cell) {
        if (!cell.is("cell")) {
            throw cell.unknown();
        }
        return new KeyValue(row, cell.bytes(0), cell.bytes(1), time(cell, 2), cell.bytes(3));
    }

    private static long time(Term term, int place) {
        return Stamps.parse(term.words().get(place));
    }
}
