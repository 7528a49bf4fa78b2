package support;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.RequestConverter;
import org.apache.hadoop.hbase.shaded.protobuf.generated.ClientProtos.ClientService;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos.RegionSpecifier;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos.RegionSpecifier.RegionSpecifierType;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos.ConnectionHeader;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos.RequestHeader;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos.ResponseHeader;
import org.apache.hadoop.hbase.shaded.protobuf.generated.RPCProtos.UserInformation;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.hbase.thirdparty.com.google.protobuf.BlockingRpcChannel;
import org.apache.hbase.thirdparty.com.google.protobuf.Descriptors.MethodDescriptor;
import org.apache.hbase.thirdparty.com.google.protobuf.Message;
import org.apache.hbase.thirdparty.com.google.protobuf.RpcController;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;

/**
 * A bare connection under HBase's generated stubs, for replies that the client would hide or
 * retry. It names no codec, so cells travel inside the protobuf messages.
 */
public final class Wire implements BlockingRpcChannel, Closeable {
    private static final byte[] PREAMBLE = {'H', 'B', 'a', 's', 0, 0x50};
    private static final int PATIENCE_MS = 20_000;

    private final Socket socket;
    private final DataInputStream in;
    private int nextCallId;
    private int callTimeoutMs;

    /** Connects and sends nothing. */
    public Wire(int port) throws IOException {
        socket = new Socket(Server.HOST, port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(PATIENCE_MS);
        in = new DataInputStream(socket.getInputStream());
    }

    public static Wire to(String service, int port) throws IOException {
        return to(service, port, "interop");
    }

    public static Wire to(String service, int port, String user) throws IOException {
        Wire wire = new Wire(port);
        wire.write(PREAMBLE);
        wire.write(frame(ConnectionHeader.newBuilder().setServiceName(service)
            .setUserInfo(UserInformation.newBuilder().setEffectiveUser(user))
            .setVersionInfo(ProtobufUtil.getVersionInfo()).build().toByteArray()));
        return wire;
    }

    public static Wire toRegions() throws IOException {
        return to("ClientService", Server.PORT);
    }

    /** Names the region that holds a row. */
    public static RegionSpecifier region(TableName table, byte[] row) throws IOException {
        return RequestConverter.buildRegionSpecifier(RegionSpecifierType.REGION_NAME,
            Api.BLOCKING.shared().locate(table, row).getRegion().getRegionName());
    }

    public ClientService.BlockingInterface stub() {
        return ClientService.newBlockingStub(this);
    }

    /** The timeout that later calls declare (0 for none), and how long we really wait. */
    public void setTimeouts(int declaredMs, int patienceMs) throws IOException {
        callTimeoutMs = declaredMs;
        socket.setSoTimeout(patienceMs);
    }

    @Override
    public Message callBlockingMethod(MethodDescriptor method, RpcController controller,
        Message request, Message replyType) throws ServiceException {
        try {
            int callId = nextCallId;
            write(encode(method.getName(), request));
            Message.Builder reply = replyType.newBuilderForType();
            assertEquals(callId, receive(reply));
            return reply.build();
        } catch (IOException failure) {
            throw new ServiceException(failure);
        }
    }

    /** The frame of a call. Call ids count up from 0. */
    public byte[] encode(String method, Message request) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        RequestHeader.newBuilder().setCallId(nextCallId++).setMethodName(method)
            .setRequestParam(true).setTimeout(callTimeoutMs).build().writeDelimitedTo(body);
        request.writeDelimitedTo(body);
        return frame(body.toByteArray());
    }

    public void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    /** Reads one reply and returns its call id, or throws the exception that it holds. */
    public int receive(Message.Builder reply) throws IOException {
        InputStream body = new ByteArrayInputStream(in.readNBytes(in.readInt()));
        ResponseHeader header = ResponseHeader.parseDelimitedFrom(body);
        if (header.hasException()) {
            throw new RemoteException(header.getException().getExceptionClassName(),
                header.getException().getStackTrace()).unwrapRemoteException();
        }
        assertTrue("the reply has no message", reply.mergeDelimitedFrom(body));
        assertEquals("bytes follow the message", 0, body.available());
        return header.getCallId();
    }

    public void assertClosedByServer() throws IOException {
        assertEquals(-1, in.read());
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private static byte[] frame(byte[] body) {
        return Bytes.add(Bytes.toBytes(body.length), body);
    }
}
