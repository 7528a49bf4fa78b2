import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;

/** YCSB's operations on HBase's client: a record is a row, and its fields are columns of f. */
public class YcsbBinding extends DB {
    private interface Operation {
        Status on(Table table) throws IOException;
    }

    @Override
    public Status read(String name, String key, Set<String> fields,
        Map<String, ByteIterator> record) {
        Get get = new Get(Bytes.toBytes(key));
        if (fields != null) {
            fields.forEach(field -> get.addColumn(ToolCase.F, Bytes.toBytes(field)));
        }
        return perform(name, table -> {
            record.putAll(recordOf(table.get(get)));
            return record.isEmpty() ? Status.NOT_FOUND : Status.OK;
        });
    }

    /** YCSB verifies no scan, so this checks the order, and that each value names its row. */
    @Override
    public Status scan(String name, String firstKey, int count, Set<String> fields,
        Vector<HashMap<String, ByteIterator>> records) {
        Scan scan = new Scan().withStartRow(Bytes.toBytes(firstKey)).setLimit(count);
        if (fields != null) {
            fields.forEach(field -> scan.addColumn(ToolCase.F, Bytes.toBytes(field)));
        }
        return perform(name, table -> {
            String previous = null;
            try (ResultScanner rows = table.getScanner(scan)) {
                for (Result row = rows.next(); row != null; row = rows.next()) {
                    String key = Bytes.toString(row.getRow());
                    if (!(previous == null ? key.equals(firstKey) : key.compareTo(previous) > 0)
                        || !Bytes.toString(row.value()).startsWith(key + ":")) {
                        return Status.UNEXPECTED_STATE;
                    }
                    records.add(recordOf(row));
                    previous = key;
                }
            }
            return records.isEmpty() ? Status.NOT_FOUND : Status.OK;
        });
    }

    @Override
    public Status update(String name, String key, Map<String, ByteIterator> values) {
        Put put = new Put(Bytes.toBytes(key));
        values.forEach((field, value) ->
            put.addColumn(ToolCase.F, Bytes.toBytes(field), value.toArray()));
        return perform(name, table -> {
            table.put(put);
            return Status.OK;
        });
    }

    @Override
    public Status insert(String name, String key, Map<String, ByteIterator> values) {
        return update(name, key, values);
    }

    @Override
    public Status delete(String name, String key) {
        return perform(name, table -> {
            table.delete(new Delete(Bytes.toBytes(key)));
            return Status.OK;
        });
    }

    private static Status perform(String name, Operation operation) {
        try (Table table = ToolCase.table(name)) {
            return operation.on(table);
        } catch (IOException e) {
            e.printStackTrace();
            return Status.ERROR;
        }
    }

    private static HashMap<String, ByteIterator> recordOf(Result row) {
        HashMap<String, ByteIterator> record = new HashMap<>();
        if (!row.isEmpty()) {
            row.getFamilyMap(ToolCase.F).forEach((field, value) ->
                record.put(Bytes.toString(field), new ByteArrayByteIterator(value)));
        }
        return record;
    }
}
