test_store = [files('test_store.c'), memory_file_system]
foreach name : ['store_upkeep', 'store_limits', 'store_recovery', 'store_readers', 'store_member']
  unit_tests += {name: [[files(name + '_test.c'), test_store], regionstore_dep]}
  threaded_tests += name
endforeach

unit_tests += {
  'store_fence': [[files('store_fence_test.c'), test_store], regionstore_dep],
  'store_replication': [[files('store_replication_test.c'), test_store], rpc_dep],
  'store_simulation': [
    [files('simulation_test.c', 'scenario.c', 'history.c'), test_store],
    regionstore_dep,
  ],
}
threaded_tests += 'store_replication'
