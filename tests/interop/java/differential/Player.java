package differential;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.CheckAndMutateResult;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Increment;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException;
import org.apache.hadoop.hbase.client.Row;
import org.apache.hadoop.hbase.client.RowMutations;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.metrics.ScanMetrics;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hbase.thirdparty.com.google.common.util.concurrent.ThreadFactoryBuilder;

/** Plays a case's steps on one server, and puts into words all that must agree in each answer. */
final class Player {
    private static final String METRICS = "(scanned ";
    private static final int RESULTS_MAX = 100_000;
    private static final int PATIENCE_SECONDS = 60;
    /** A client waits for ever on a scan that only sends heartbeats. */
    private static final ScheduledExecutorService ALARMS = Executors.newScheduledThreadPool(1,
        new ThreadFactoryBuilder().setDaemon(true).build());

    private final CaseTable upkeep;
    private final Table table;
    private final UnaryOperator<Term> rewriting;
    private final Stamps stamps = new Stamps();

    Player(Side side, Term schema) throws IOException {
        upkeep = new CaseTable(side.connection(), schema);
        table = upkeep.table;
        rewriting = side.rewriting();
    }

    static boolean isRead(Term step) {
        return RandomCase.operations(step).stream().allMatch(action -> action.is("get", "scan"));
    }

    static String withoutMetrics(String answer) {
        int metrics = answer.lastIndexOf(METRICS);
        return metrics < 0 ? answer : answer.substring(0, metrics);
    }

    static boolean isUpkeep(Term step) {
        return step.is("flush", "flushOnly", "compact", "split");
    }

    /** Whether the step means something, and HBase's client accepts it. */
    static boolean canSend(Term step) {
        try {
            for (Term operation : RandomCase.operations(step)) {
                if (operation.is("scan")) {
                    Requests.scan(operation);
                } else if (!isUpkeep(operation)) {
                    Requests.action(operation);
                }
            }
            return true;
        } catch (IOException | RuntimeException malformed) {
            return false;
        }
    }

    /** Gives an answer for each of the step's operations. */
    List<String> play(Term step) throws IOException {
        Object outcome = "";
        switch (step.name()) {
            case "flush" -> upkeep.flush(step.bytes(0));
            case "flushOnly" -> upkeep.flushOnly(step.bytes(0));
            case "compact" -> upkeep.compact(step.bytes(0));
            case "split" -> upkeep.split(step.bytes(0));
            default -> outcome = call(rewriting.apply(step));
        }
        return outcome instanceof Object[] each ? Arrays.stream(each).map(this::show).toList()
            : Collections.nCopies(RandomCase.operations(step).size(), show(outcome));
    }

    private Object call(Term step) throws IOException {
        Callable<Object> call = prepare(step);
        Future<?> alarm =
            ALARMS.schedule(Thread.currentThread()::interrupt, PATIENCE_SECONDS, TimeUnit.SECONDS);
        try {
            return Stamps.mayBeStamped(step) ? stamps.inOwnInterval(call) : call.call();
        } catch (Exception failure) {
            if (alarm.isDone()) {
                System.out.println("no answer to " + step);
                Thread.interrupted();
                return "hangs";
            }
            return failure;
        } finally {
            alarm.cancel(false);
        }
    }

    private Callable<Object> prepare(Term step) throws IOException {
        if (step.is("scan")) {
            Scan scan = Requests.scan(step);
            return () -> scan(scan);
        }
        List<Row> actions = new ArrayList<>();
        for (Term action : RandomCase.operations(step)) {
            actions.add(Requests.action(action));
        }
        return step.is("batch") ? () -> batch(actions) : () -> send(actions.get(0));
    }

    private Object send(Row action) throws IOException {
        if (action instanceof Get get) {
            return table.get(get);
        } else if (action instanceof Increment increment) {
            return table.increment(increment);
        } else if (action instanceof Append append) {
            return table.append(append);
        } else if (action instanceof CheckAndMutate check) {
            return table.checkAndMutate(check);
        } else if (action instanceof RowMutations mutations) {
            return table.mutateRow(mutations);
        } else if (action instanceof Put put) {
            table.put(put);
        } else {
            table.delete((Delete) action);
        }
        return Result.EMPTY_RESULT;
    }

    private Object[] batch(List<Row> actions) throws IOException, InterruptedException {
        Object[] outcomes = new Object[actions.size()];
        try {
            table.batch(actions, outcomes);
        } catch (RetriesExhaustedWithDetailsException amongTheOutcomes) {
            return outcomes;
        }
        return outcomes;
    }

    /** Where a server cuts partial results, and when it sends a cursor, is its own affair. */
    private String scan(Scan scan) throws IOException {
        StringBuilder text = new StringBuilder();
        try (ResultScanner scanner = table.getScanner(scan)) {
            byte[] previousRow = null;
            int count = 0;
            for (Result result = scanner.next(); result != null; result = scanner.next()) {
                if (++count > RESULTS_MAX) {
                    return "endless";
                }
                if (!result.isCursor()) {
                    append(text, result, scan.getAllowPartialResults()
                        && Bytes.equals(previousRow, result.getRow()));
                    previousRow = result.getRow();
                }
            }
            ScanMetrics metrics = scanner.getScanMetrics();
            if (metrics != null) {
                text.append(METRICS).append(metrics.countOfRowsScanned).append(", filtered ")
                    .append(metrics.countOfRowsFiltered).append(')');
            }
        }
        return text.toString().trim();
    }

    private String show(Object outcome) {
        if (outcome instanceof CheckAndMutateResult check) {
            return check.isSuccess() + " " + show(check.getResult());
        } else if (outcome instanceof Result result) {
            return result.getExists() != null ? "exists " + result.getExists()
                : append(new StringBuilder(), result, false).toString().trim();
        } else if (outcome instanceof Throwable failure) {
            if (classOf(failure).matches("java\\.net\\..*|.*(FailedServer|ConnectionClosed).*")) {
                throw new IllegalStateException("the server has gone", failure);
            }
            return "throws " + classOf(failure);
        }
        return String.valueOf(outcome);
    }

    /** The class that the server named, however the client wrapped it. */
    private static String classOf(Throwable failure) {
        if (failure instanceof RemoteException remote) {
            return remote.getClassName();
        } else if (failure instanceof RetriesExhaustedWithDetailsException several) {
            return classOf(several.getCause(0));
        }
        return failure.getCause() == null ? failure.getClass().getName()
            : classOf(failure.getCause());
    }

    private StringBuilder append(StringBuilder text, Result result, boolean continuesRow) {
        if (result.isEmpty()) {
            return text;
        }
        if (continuesRow) {
            text.setCharAt(text.length() - 1, ' ');
        } else {
            text.append(' ').append(Term.word(result.getRow())).append('[');
        }
        for (Cell cell : result.rawCells()) {
            Term.escape(text, cell.getFamilyArray(), cell.getFamilyOffset(), cell.getFamilyLength())
                .append(':');
            Term.escape(text, cell.getQualifierArray(), cell.getQualifierOffset(),
                cell.getQualifierLength()).append('@').append(stamps.show(cell.getTimestamp()))
                .append(cell.getType() == Cell.Type.Put ? "=" : "/" + cell.getType());
            Term.escape(text, cell.getValueArray(), cell.getValueOffset(), cell.getValueLength())
                .append(' ');
        }
        text.setCharAt(text.length() - 1, ']');
        return text;
    }
}
