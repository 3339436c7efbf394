#include "store/rocksdb_options.h"

#include "base/invariant.h"
#include "base/macros.h"

/* Inserting at random keys into a memtable is the store's main cost, and it is mostly cache misses.
 * So memtables are small, and are merged into each file to keep compaction rare. */
#define MEMTABLE_BYTES     (8 * MIB)
#define MEMTABLES_PER_FILE 2

/* These bound the store's memory. The cache is also charged for the files' indexes and filters. */
#define MEMTABLES_MAX 6
#define CACHE_BYTES   (64 * MIB)

/* Few shards: there are at most two readers, and a large file's filter must fit in one. */
#define CACHE_SHARD_BITS 2

/* Random keys overlap the whole of the next level, so new files are gathered before they join it.
 * The other two counts leave room for a rush, during which compaction gets little time. */
#define NEW_FILES_TO_COMPACT 8
#define NEW_FILES_TO_SLOW    32
#define NEW_FILES_TO_STOP    48

/* One flush and two compactions. While one of those is long, the other can merge new files with
 * each other, which keeps their count from slowing commits. */
#define BACKGROUND_JOBS 3

#define FILE_BYTES     (16 * MIB)
#define OPEN_FILES_MAX 512

/* A RocksDB built with assertions, as Debian's 7.8 is, aborts if it cannot write to its file LOG,
 * and its C API has no way to do without one. So it writes there only as it opens. */
#define INFO_LOG_HEADER_ONLY 5

/* For those that have no setter in the C API. */
static void set_by_name(rocksdb_options_t *options, const char *setting)
{
    char *failure = NULL;

    rocksdb_get_options_from_string(options, setting, options, &failure);
    INVARIANT(failure == NULL);
}

static void set_memtables(rocksdb_options_t *options)
{
    /* Rows are committed in key order, so each insert's search can start where the last ended. */
    set_by_name(options, "memtable_insert_with_hint_prefix_extractor=fixed:1");
    rocksdb_options_set_write_buffer_size(options, MEMTABLE_BYTES);
    rocksdb_options_set_min_write_buffer_number_to_merge(options, MEMTABLES_PER_FILE);
    rocksdb_options_set_max_write_buffer_number(options, MEMTABLES_MAX);
    rocksdb_options_set_allow_concurrent_memtable_write(options, false);
    rocksdb_options_set_memtable_whole_key_filtering(options, true);
    rocksdb_options_set_memtable_prefix_bloom_size_ratio(options, 0.02);
}

static void set_compaction(rocksdb_options_t *options)
{
    rocksdb_env_t *process = rocksdb_create_default_env();

    /* Nice 19: it takes the processor time that requests and deadlines leave. */
    rocksdb_env_lower_thread_pool_cpu_priority(process);
    rocksdb_env_destroy(process);

    rocksdb_options_set_max_background_jobs(options, BACKGROUND_JOBS);
    rocksdb_options_set_level0_file_num_compaction_trigger(options, NEW_FILES_TO_COMPACT);
    rocksdb_options_set_level0_slowdown_writes_trigger(options, NEW_FILES_TO_SLOW);
    rocksdb_options_set_level0_stop_writes_trigger(options, NEW_FILES_TO_STOP);
    rocksdb_options_set_level_compaction_dynamic_level_bytes(options, true);
    rocksdb_options_set_target_file_size_base(options, FILE_BYTES);

    /* Background work goes to disk in small steps, or a commit's sync would wait behind it. */
    rocksdb_options_set_bytes_per_sync(options, MIB);
    rocksdb_options_set_avoid_unnecessary_blocking_io(options, true);
}

static void set_tables(rocksdb_options_t *options)
{
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_lru_cache_options_t *cache_options = rocksdb_lru_cache_options_create();

    rocksdb_lru_cache_options_set_capacity(cache_options, CACHE_BYTES);
    rocksdb_lru_cache_options_set_num_shard_bits(cache_options, CACHE_SHARD_BITS);
    rocksdb_cache_t *cache = rocksdb_cache_create_lru_opts(cache_options);
    rocksdb_block_based_options_set_block_cache(table, cache);
    rocksdb_block_based_options_set_cache_index_and_filter_blocks(table, true);
    rocksdb_block_based_options_set_pin_l0_filter_and_index_blocks_in_cache(table, true);

    /* Most lookups are for a new order's id, which is not there. */
    rocksdb_block_based_options_set_filter_policy(table,
                                                  rocksdb_filterpolicy_create_bloom_full(10));
    rocksdb_block_based_options_set_format_version(table, 5);
    rocksdb_options_set_block_based_table_factory(options, table);
    rocksdb_options_set_compression(options, rocksdb_lz4_compression);
    rocksdb_options_set_max_open_files(options, OPEN_FILES_MAX);

    rocksdb_cache_destroy(cache);
    rocksdb_lru_cache_options_destroy(cache_options);
    rocksdb_block_based_options_destroy(table);
}

static void set_logs(rocksdb_options_t *options)
{
    /* A torn last write was never acknowledged. Damage anywhere else in the log must stop the
     * start, where RocksDB's default would drop all that follows it in silence. */
    rocksdb_options_set_wal_recovery_mode(options,
                                          rocksdb_tolerate_corrupted_tail_records_recovery);

    /* Or a log that is missing or cut short would be skipped, if a later one is there. This costs a
     * sync of the manifest for each log, not for each commit. */
    set_by_name(options, "track_and_verify_wals_in_manifest=true");

    rocksdb_options_set_info_log_level(options, INFO_LOG_HEADER_ONLY);
    rocksdb_options_set_keep_log_file_num(options, 2);
    rocksdb_options_set_max_manifest_file_size(options, 16 * MIB);
    rocksdb_options_set_stats_dump_period_sec(options, 0);
}

rocksdb_options_t *rocks_options_new(void)
{
    rocksdb_options_t *options = rocksdb_options_create();

    set_memtables(options);
    set_compaction(options);
    set_tables(options);
    set_logs(options);
    return options;
}
