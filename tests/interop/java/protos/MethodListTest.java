package protos;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.FileDescriptor;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.MethodDescriptor;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.ServiceDescriptor;
import org.apache.hbase.thirdparty.com.google.protobuf.Empty;
import org.apache.hbase.thirdparty.com.google.protobuf.Int32Value;
import org.junit.Test;
import support.Bounded;
import support.Server;
import support.Wire;

/** The table of methods in docs/compatibility.md, against HBase's jar and a running dorsald. */
public class MethodListTest extends Bounded {
    @Test
    public void pageSaysOfEveryMethodWhetherItIsServed() throws Exception {
        Map<String, String> rows = new TreeMap<>();
        for (ServiceDescriptor service : hbasesServices()) {
            TreeSet<String> served = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
            TreeSet<String> refused = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
            for (MethodDescriptor method : service.getMethods()) {
                (isServed(method) ? served : refused).add(method.getName());
            }
            rows.put(service.getName(), String.format("| `%s` | %s | %s |", service.getName(),
                String.join(", ", served), String.join(", ", refused)));
        }

        String table = String.join("\n", rows.values());
        String page = Files.readString(Path.of(System.getProperty("interop.page")));
        boolean isCurrent = page.contains("|---|\n" + table + "\n\n");
        if (!isCurrent) {
            System.out.println(table);
        }
        assertTrue("the page's table should be the one just printed", isCurrent);
    }

    /** The request ends inside a number, so a method that is served does nothing but say so. */
    private static boolean isServed(MethodDescriptor method) throws IOException {
        try (Wire wire = Wire.to(method.getService().getName(), Server.PORT)) {
            byte[] call = wire.encode(method.getName(), Int32Value.of(1));
            call[call.length - 1] = (byte) 0x80;
            wire.write(call);
            String error = assertThrows(IOException.class, () -> wire.receive(Empty.newBuilder()))
                .getMessage();
            boolean isServed = error.contains("malformed");
            assertEquals(method.getFullName() + ": " + error, !isServed,
                error.matches("(?s).*" + method.getService().getName() + ".* not implemented.*"));
            return isServed;
        }
    }

    private static List<ServiceDescriptor> hbasesServices() throws Exception {
        List<ServiceDescriptor> services = new ArrayList<>();
        try (JarFile jar = new JarFile(new File(
            ClientProtos.class.getProtectionDomain().getCodeSource().getLocation().toURI()))) {
            for (JarEntry entry : jar.stream().toList()) {
                String name = entry.getName().replace('/', '.');
                if (name.matches(ClientProtos.class.getPackageName() + "\\.\\w+Protos\\.class")) {
                    services.addAll(((FileDescriptor) Class.forName(name.replace(".class", ""))
                        .getMethod("getDescriptor").invoke(null)).getServices());
                }
            }
        }
        return services;
    }
}
