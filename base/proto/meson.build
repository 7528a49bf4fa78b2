proto_files = files(
  'admin.proto',
  'bulk_load.proto',
  'client.proto',
  'cluster.proto',
  'endpoints.proto',
  'files.proto',
  'hand_over.proto',
  'hbase.proto',
  'hfile.proto',
  'master.proto',
  'membership.proto',
  'operation.proto',
  'quota.proto',
  'registry.proto',
  'replication.proto',
  'rpc.proto',
  'shipping.proto',
  'wal.proto',
)

protoc = find_program('protoc-c')
proto_sources = []
proto_headers = []
foreach proto : proto_files
  generated = custom_target(
    input: proto,
    output: ['@BASENAME@.pb-c.c', '@BASENAME@.pb-c.h'],
    depend_files: proto_files,
    command: [protoc, '--proto_path=@SOURCE_ROOT@', '--c_out=@BUILD_ROOT@', '@INPUT@'],
  )
  proto_sources += generated[0]
  proto_headers += generated[1]
endforeach
