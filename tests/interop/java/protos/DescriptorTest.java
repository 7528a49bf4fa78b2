package protos;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.hbase.protobuf.generated.AggregateProtos;
import org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.DescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import org.apache.hbase.thirdparty.com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.FileDescriptor;
import org.junit.Before;
import org.junit.Test;

/** Whatever Dorsal's .proto files declare, HBase's must declare alike. */
public class DescriptorTest {
    private static final String GENERATED = "org.apache.hadoop.hbase.shaded.protobuf.generated.";
    /** With the files that they import, these hold all that Dorsal speaks and stores. */
    private static final List<String> HBASE_FILES = List.of("AdminProtos", "ClientProtos",
        "FSProtos", "HFileProtos", "MasterProcedureProtos", "MasterProtos", "RPCProtos",
        "RegionServerStatusProtos", "RegistryProtos", "WALProtos", "ZooKeeperProtos");

    private final Declarations hbase = new Declarations();
    private final Declarations dorsal = new Declarations();

    @Before
    public void readDescriptors() throws IOException, ReflectiveOperationException {
        for (String file : HBASE_FILES) {
            hbase.addWithImports((FileDescriptor) Class.forName(GENERATED + file)
                .getMethod("getDescriptor").invoke(null));
        }
        // The endpoints' messages are generated for the protobuf that is not shaded.
        for (var file : List.of(AggregateProtos.getDescriptor(),
            MultiRowMutationProtos.getDescriptor())) {
            hbase.add(FileDescriptorProto.parseFrom(file.toProto().toByteArray()));
        }
        Path ours = Path.of(System.getProperty("interop.descriptors"));
        FileDescriptorSet.parseFrom(Files.readAllBytes(ours)).getFileList().forEach(dorsal::add);
    }

    @Test
    public void messagesFieldsAndEnumsAreHBases() {
        List<String> differences = new ArrayList<>();
        dorsal.byName.forEach((name, ours) -> {
            String theirs = hbase.byName.get(name);
            if (!isDorsalsOwn(name) && !ours.equals(theirs)) {
                differences.add(name + " is '" + ours + "', but in HBase '" + theirs + "'");
            }
        });

        assertTrue(dorsal.byName.containsKey("Get.row"));
        assertEquals(List.of(), differences);
    }

    @Test
    public void dorsalsOwnFieldsTakeNumbersThatHBaseLeavesFree() {
        dorsal.fieldsByNumber.forEach((number, name) -> {
            if (isDorsalsOwn(name)) {
                assertNull(name + " collides", hbase.fieldsByNumber.get(number));
                assertNull(name + " collides", hbase.byName.get(name));
            }
        });
    }

    private static boolean isDorsalsOwn(String name) {
        return name.matches("Dorsal.*|(WALKey|WALHeader|SnapshotRegionManifest)\\.dorsal_.*");
    }

    /** Everything that some files declare, as text, by its dotted name without the package. */
    private static final class Declarations {
        private final Map<String, String> byName = new TreeMap<>();
        private final Map<String, String> fieldsByNumber = new TreeMap<>();

        void addWithImports(FileDescriptor file) {
            add(file.toProto());
            file.getDependencies().forEach(this::addWithImports);
        }

        void add(FileDescriptorProto file) {
            file.getMessageTypeList().forEach(message -> addMessage("", message));
            file.getEnumTypeList().forEach(type -> addEnum("", type));
        }

        private void addMessage(String scope, DescriptorProto message) {
            String name = scope + message.getName();
            byName.put(name, "message");
            for (FieldDescriptorProto field : message.getFieldList()) {
                byName.put(name + "." + field.getName(), describe(field));
                fieldsByNumber.put(name + "#" + field.getNumber(), name + "." + field.getName());
            }
            message.getNestedTypeList().forEach(nested -> addMessage(name + ".", nested));
            message.getEnumTypeList().forEach(type -> addEnum(name + ".", type));
        }

        /** Without a declared default, a field takes its enum's first value. */
        private void addEnum(String scope, EnumDescriptorProto type) {
            String name = scope + type.getName();
            byName.put(name, "enum from " + type.getValue(0).getName());
            type.getValueList().forEach(
                value -> byName.put(name + "." + value.getName(), "= " + value.getNumber()));
        }

        private static String describe(FieldDescriptorProto field) {
            return String.format("%s %s %s = %d, default %s, packed %b", field.getLabel(),
                field.getType(), field.getTypeName().replaceFirst("^(\\.hbase)?\\.pb\\.", ""),
                field.getNumber(), field.hasDefaultValue() ? field.getDefaultValue() : "none",
                field.getOptions().getPacked());
        }
    }
}
