# Sets ROCKSDB to what to link. As a shared library, RocksDB calls the dynamic loader for its
# thread-local counters at every comparison of two keys, which costs a tenth of the engine's time.
option(LAPSE_STATIC_ROCKSDB "Link RocksDB into the binary, which is faster" ON)

find_package(RocksDB CONFIG REQUIRED)
if(LAPSE_STATIC_ROCKSDB AND NOT LAPSE_SANITIZE)
  set(ROCKSDB RocksDB::rocksdb stdc++ m)
else()
  set(ROCKSDB RocksDB::rocksdb-shared)
endif()
